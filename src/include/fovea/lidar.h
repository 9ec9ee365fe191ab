/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * LiDAR-camera calibration: finds the pose that maximises the mutual information between a camera's
 * depth maps and a LiDAR's scans.
 *
 * A context has FOVEA_LIDAR_SLOTS slots, each of which can hold a frame: a depth map and the scan
 * taken with it. Store frames with fovea_lidar_set_frame(), then score or fit a list of slots.
 * Results are bit-exact across CPU levels and thread counts.
 *
 * Thread safety: use a context from one thread at a time. Different contexts are independent.
 * Functions that take no context may be called from any thread.
 */
#ifndef FOVEA_LIDAR_H
#define FOVEA_LIDAR_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/cloud.h>
#include <fovea/device.h>
#include <fovea/output.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_LIDAR_SLOTS 65
#define FOVEA_LEAST_PAIRS 64 /* a frame with fewer depth pairs has no score */

typedef struct FoveaLidar FoveaLidar;

/*
 * Maps a point p from the LiDAR's frame to the camera's: rotation * p + translation, in metres. The
 * camera's axes are x right, y down and z forward.
 */
typedef struct FoveaPose {
    double rotation[3][3], translation[3];
} FoveaPose;

typedef enum FoveaCameraModel {
    FOVEA_CAMERA_PINHOLE,       /* uses k1 to k6, p1 and p2, as OpenCV does */
    FOVEA_CAMERA_DOUBLE_SPHERE, /* uses xi and alpha */
    FOVEA_CAMERA_MEI,           /* uses xi, k1, k2, p1 and p2 */
    FOVEA_CAMERA_FISHEYE,       /* uses k1 to k4, as cv::fisheye does */
} FoveaCameraModel;

/* A camera's intrinsics, and optionally the LiDAR's pose. */
typedef struct FoveaLidarCalibration {
    size_t struct_size;
    FoveaCameraModel model;
    int width, height; /* 0 if the file does not give them */
    double fx, fy, cx, cy;
    double xi, alpha, k1, k2, p1, p2;
    int has_pose;
    FoveaPose pose;
    /* The camera to read from a KITTI file, from 0 to 3. Any other file sets it to -1. */
    int kitti_camera;
    double k3, k4, k5, k6;
    /* The camera to read from the files of rig.h, from 0. Any other file sets it to -1. */
    int rig_camera;
} FoveaLidarCalibration;

#define FOVEA_LIDAR_CALIBRATION_INIT .struct_size = sizeof(FoveaLidarCalibration)

/* The two quantities whose mutual information is measured. */
typedef enum FoveaObjective {
    FOVEA_OBJECTIVE_METRIC,  /* the map's inverse depth, and the point's 1 / z */
    FOVEA_OBJECTIVE_CLASSIC, /* the map's value, and the point's distance from the LiDAR */
    /*
     * The rank of the value in its map, and the point's 1 / z. A map can then be depth or inverse
     * depth, each with a scale and offset of its own.
     */
    FOVEA_OBJECTIVE_RELATIVE,
} FoveaObjective;

typedef struct FoveaLidarParams {
    size_t struct_size;
    /* Must have the size of the depth maps, and a pose to start from. */
    const FoveaLidarCalibration *calibration;
    FoveaObjective objective;
    /*
     * The range of values that the histogram covers. Zeros mean 4 m and 80 m, but with the
     * classic objective two zeros mean the range found in the frames. With the relative objective
     * the range applies only to the points.
     */
    double min_depth, max_depth;
    int threads; /* 0 means one for each core; at most 64 are used */
    FoveaCpuLevel cpu;
    const FoveaDevice *device; /* NULL selects the CPU */
    int profile;               /* time the stages, for fovea_lidar_log_profile() */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaLidarParams;

#define FOVEA_LIDAR_PARAMS_INIT .struct_size = sizeof(FoveaLidarParams)

/* The settings that a context uses, with the defaults resolved. */
typedef struct FoveaLidarInfo {
    int threads;
    FoveaCpuLevel cpu;
    FoveaBackend backend;
    const char *device; /* the GPU's name; NULL on the CPU */
} FoveaLidarInfo;

/*
 * Counts are sums over the frames, and each is a subset of the one before. Scores are means over
 * the frames with at least FOVEA_LEAST_PAIRS pairs, or NaN if there are none.
 */
typedef struct FoveaLidarScore {
    int64_t projected; /* points that project into the picture */
    int64_t winners;   /* points that are the nearest in their pixel */
    int64_t pairs;     /* points whose pixel has a depth */
    int64_t binned;    /* pairs within the histogram's range */
    int64_t agreeing;  /* pairs whose two values are about equal */
    int frames;        /* frames with enough pairs */
    double mi, nmi;    /* mutual information, in nats and normalised */
} FoveaLidarScore;

typedef enum FoveaFitStatus {
    FOVEA_FIT_IMPROVED,
    FOVEA_FIT_UNCHANGED,    /* the starting pose was correct, and is the result */
    FOVEA_FIT_LOST,         /* too few points are left in the picture */
    FOVEA_FIT_CONTRADICTED, /* the held-out frames disagree with the fit */
    FOVEA_FIT_INCONSISTENT, /* the frames disagree on the pose, or do not determine it */
    FOVEA_FIT_DISTORTED, /* the camera has no lens distortion, but the maps fit better with some */
} FoveaFitStatus;

/* Rotations about the camera's x, y and z in degrees, then translations along them in metres. */
#define FOVEA_POSE_AXES 6

typedef struct FoveaLidarFit {
    FoveaFitStatus status;
    FoveaPose pose;
    double turn, shift; /* degrees and metres from the start to the best pose found */
    /*
     * The standard error on each axis, from fits to single frames. With few distinct scenes, it is
     * at least the spread of the poses that score about equally.
     */
    double uncertainty[FOVEA_POSE_AXES];
    unsigned touched_bounds;                /* a bit for each axis that hit a search limit */
    double disagreement;                    /* median degrees to a single frame's fit */
    FoveaLidarScore fitted[2], held_out[2]; /* at the start, and at the best pose found */
    int scenes;                             /* distinct scenes among the fitted frames */
    int evaluations;                        /* poses scored by the search */
} FoveaLidarFit;

/*
 * Reads a KITTI calibration file, a folder with the two files of KITTI's raw data, a JSON file from
 * fovea_lidar_write_fit(), or the files of fovea_rig_read(). Several files are joined by '|'. Set
 * `struct_size`, `kitti_camera` and `rig_camera` first, and for a ZED file `width` and `height`. On
 * failure `calibration` is unchanged. `log` may be NULL.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_IO if a file cannot be read; FOVEA_ERROR_INVALID for a bad
 * argument, a malformed file or the file of a failed fit; FOVEA_ERROR_UNSUPPORTED for a key that
 * would change the result and cannot be applied; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_lidar_read_calibration(FoveaLidarCalibration *calibration, const char *path,
                                           FoveaLogCallback log, void *log_opaque);

/* Returns the inverse of a pose, whose rotation must be orthonormal. */
FOVEA_API FoveaPose fovea_pose_inverse(const FoveaPose *pose);

/*
 * Creates a context with empty slots in *lidar, which the caller frees with fovea_lidar_close(). On
 * failure *lidar is NULL. The parameters and the calibration are copied, but `log_opaque` and any
 * GPU objects that `device` refers to must outlive the context.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID for a parameter out of range, or a calibration that lacks a
 * size or a valid pose; FOVEA_ERROR_UNSUPPORTED for an unavailable CPU level; FOVEA_ERROR_MEMORY;
 * or FOVEA_ERROR_DEVICE. If `params` is NULL or its struct_size is too small, no message is logged.
 */
FOVEA_API int fovea_lidar_open(FoveaLidar **lidar, const FoveaLidarParams *params);

/* Returns the context's settings. The context owns them, and they are valid until it is closed. */
FOVEA_API const FoveaLidarInfo *fovea_lidar_info(const FoveaLidar *lidar);

/*
 * Copies a depth map and its scan into a slot, replacing any frame there. `depths` has the
 * calibration's size, and `stride` is in bytes. Depths are measured along the optical axis; those
 * that are not positive and finite are unknown. Points that are NaN or at the origin are skipped.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID for a bad argument; or FOVEA_ERROR_MEMORY, which leaves the
 * slot empty.
 */
FOVEA_API int fovea_lidar_set_frame(FoveaLidar *lidar, int slot, const float *depths,
                                    ptrdiff_t stride, const FoveaCloud *scan);

/*
 * Scores the frames in the `count` listed slots at `pose`, or at the starting pose if that is NULL.
 * *score belongs to the context, and is valid until the next call of this function. On failure it
 * is NULL.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if `count` is not from 1 to FOVEA_LIDAR_SLOTS or a slot
 * holds no frame; FOVEA_ERROR_MEMORY; or FOVEA_ERROR_DEVICE.
 */
FOVEA_API int fovea_lidar_score(FoveaLidar *lidar, const int *slots, int count,
                                const FoveaPose *pose, const FoveaLidarScore **score);

/*
 * Checks for drift by fitting only the rotation to the `count` listed slots. Sets *degrees to the
 * angle from the starting pose, or to NaN if the frames hold too little information.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if `count` is not from 1 to FOVEA_LIDAR_SLOTS or a slot
 * holds no frame; FOVEA_ERROR_MEMORY; or FOVEA_ERROR_DEVICE.
 */
FOVEA_API int fovea_lidar_drift(FoveaLidar *lidar, const int *slots, int count, double *degrees);

/*
 * Fits the pose to the `count` listed slots. The last `held_out` of them, which must be fewer than
 * `count`, are used only to validate the result. A fit that fails is not an error: check its
 * `status`. The context's starting pose does not change.
 *
 * *fit belongs to the context, and is valid until the next call of this function. On error it is
 * NULL.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if `count` or `held_out` is out of range or a slot holds no
 * frame; FOVEA_ERROR_MEMORY; or FOVEA_ERROR_DEVICE.
 */
FOVEA_API int fovea_lidar_solve(FoveaLidar *lidar, const int *slots, int count, int held_out,
                                const FoveaLidarFit **fit);

/*
 * Returns a static string: "improved", "unchanged", "lost", "contradicted", "inconsistent" or
 * "distorted". Returns NULL for any other value.
 */
FOVEA_API const char *fovea_fit_status_name(FoveaFitStatus status);

/*
 * Writes a fit and the context's calibration to `path` as JSON, by the rules of output.h. A failed
 * fit (neither improved nor unchanged) does not replace an earlier pose file: the call then
 * logs a warning and succeeds.
 *
 * Returns FOVEA_OK, or an error of fovea_output_open() or fovea_output_commit().
 */
FOVEA_API int fovea_lidar_write_fit(const FoveaLidar *lidar, const FoveaLidarFit *fit,
                                    const char *path);

/*
 * Like fovea_lidar_write_fit(), but writes to an output of type FOVEA_OUTPUT_POSE that the caller
 * opened before the fit. It frees the output and sets *output to NULL, even on failure.
 *
 * Returns FOVEA_OK, FOVEA_ERROR_MEMORY, or an error of fovea_output_commit().
 */
FOVEA_API int fovea_lidar_commit_fit(const FoveaLidar *lidar, const FoveaLidarFit *fit,
                                     FoveaOutput **output);

/*
 * Draws a slot's depth map in dim colours, overlaid with its scan at the starting pose. Points that
 * disagree with the depth map are white, unless the objective is relative. `rgb` receives packed
 * 8-bit RGB of the calibration's size, and `stride` is in bytes.
 *
 * Returns FOVEA_OK, or FOVEA_ERROR_INVALID if the slot holds no frame.
 */
FOVEA_API int fovea_lidar_draw(FoveaLidar *lidar, int slot, uint8_t *rgb, ptrdiff_t stride);

/* The same, but draws only the scan, over the photograph that `rgb` already holds. */
FOVEA_API int fovea_lidar_draw_points(FoveaLidar *lidar, int slot, uint8_t *rgb, ptrdiff_t stride);

/* Logs a table of the time spent in each stage, at FOVEA_LOG_INFO, if `profile` was set. */
FOVEA_API void fovea_lidar_log_profile(const FoveaLidar *lidar);

/* Frees the context and sets *lidar to NULL. Does nothing if it is NULL already. */
FOVEA_API void fovea_lidar_close(FoveaLidar **lidar);

#ifdef __cplusplus
}
#endif

#endif
