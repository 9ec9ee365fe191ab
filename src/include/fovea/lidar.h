/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The pose between a LiDAR and a camera, by the mutual information of their depths.
 *
 * A context has slots, each of which holds a frame: a depth map and its scan. Every CPU level and
 * thread count gives the same bits. Use a context from one thread at a time.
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
#define FOVEA_LEAST_PAIRS 64 /* a frame with fewer has no score */

typedef struct FoveaLidar FoveaLidar;

/* From the LiDAR to the camera, whose x is right, y down and z ahead: R p + t, in metres. */
typedef struct FoveaPose {
    double rotation[3][3], translation[3];
} FoveaPose;

typedef enum FoveaCameraModel {
    FOVEA_CAMERA_PINHOLE,
    FOVEA_CAMERA_DOUBLE_SPHERE, /* with xi and alpha */
    FOVEA_CAMERA_MEI,           /* with xi, k1, k2, p1 and p2 */
} FoveaCameraModel;

typedef struct FoveaLidarCalibration {
    size_t struct_size;
    FoveaCameraModel model;
    int width, height; /* 0 if a file does not say */
    double fx, fy, cx, cy;
    double xi, alpha, k1, k2, p1, p2;
    int has_pose;
    FoveaPose pose;
    /* From 0 to 3: the one that is wanted of a KITTI file. It is -1 after another file. */
    int kitti_camera;
} FoveaLidarCalibration;

#define FOVEA_LIDAR_CALIBRATION_INIT .struct_size = sizeof(FoveaLidarCalibration)

typedef enum FoveaObjective {
    FOVEA_OBJECTIVE_METRIC,  /* 1 / depth against 1 / z */
    FOVEA_OBJECTIVE_CLASSIC, /* the map's value against the distance from the LiDAR */
} FoveaObjective;

typedef struct FoveaLidarParams {
    size_t struct_size;
    /* With the depth maps' size, and the pose to start from. */
    const FoveaLidarCalibration *calibration;
    FoveaObjective objective;
    /* The values that count. Zeros mean 4 and 80 m; or with the classic objective, the frames' own
     * span. */
    double min_depth, max_depth;
    int threads; /* 0 means one for each core */
    FoveaCpuLevel cpu;
    const FoveaDevice *device; /* NULL is the CPU */
    int profile;               /* time the stages, for fovea_lidar_log_profile() */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaLidarParams;

#define FOVEA_LIDAR_PARAMS_INIT .struct_size = sizeof(FoveaLidarParams)

/* What a context has settled on. Valid until it is closed. */
typedef struct FoveaLidarInfo {
    int threads;
    FoveaCpuLevel cpu;
    FoveaBackend backend;
    const char *device; /* the GPU's name; NULL on the CPU */
} FoveaLidarInfo;

/* Counts are summed over frames. Scores are the mean over those with enough pairs, or NaN. */
typedef struct FoveaLidarScore {
    int64_t projected; /* points in the picture */
    int64_t winners;   /* of those, the nearest in their pixel */
    int64_t pairs;     /* of those, with a depth there */
    int64_t binned;    /* of those, within the values that count */
    int64_t agreeing;  /* of those, with about the same value on both sides */
    int frames;        /* that have enough pairs */
    double mi, nmi;
} FoveaLidarScore;

typedef enum FoveaFitStatus {
    FOVEA_FIT_IMPROVED,
    FOVEA_FIT_UNCHANGED,    /* the start was right, and is the result */
    FOVEA_FIT_LOST,         /* too few points are left in the picture */
    FOVEA_FIT_CONTRADICTED, /* by the frames that were held out */
    FOVEA_FIT_INCONSISTENT, /* the frames do not agree on the pose, or none singles it out */
} FoveaFitStatus;

/* Turns about the camera's x, y and z in degrees, and then shifts along them in metres. */
#define FOVEA_POSE_AXES 6

typedef struct FoveaLidarFit {
    FoveaFitStatus status;
    FoveaPose pose;
    double turn, shift; /* from the start to the best pose found, in degrees and metres */
    /* Standard errors by the frames' own fits; and with few scenes, at least the spread of poses
     * that score alike. */
    double uncertainty[FOVEA_POSE_AXES];
    unsigned touched_bounds;                /* a bit for each axis */
    double disagreement;                    /* the median turn from the fit to a frame's own */
    FoveaLidarScore fitted[2], held_out[2]; /* at the start, and at the best pose found */
    int scenes;                             /* fitted frames that differ from each other */
    int evaluations;
} FoveaLidarFit;

/*
 * Reads one of KITTI's layouts (a folder, for the raw data's two files), or what
 * fovea_lidar_write_fit() has written. struct_size and kitti_camera must be set.
 */
FOVEA_API int fovea_lidar_read_calibration(FoveaLidarCalibration *calibration, const char *path,
                                           FoveaLogCallback log, void *log_opaque);

FOVEA_API FoveaPose fovea_pose_inverse(const FoveaPose *pose);

/* Nothing in `params` is kept. */
FOVEA_API int fovea_lidar_open(FoveaLidar **lidar, const FoveaLidarParams *params);

FOVEA_API const FoveaLidarInfo *fovea_lidar_info(const FoveaLidar *lidar);

/* Takes a copy. Depths are along the optical axis, with NaN or 0 for unknown; the stride is in
 * bytes. */
FOVEA_API int fovea_lidar_set_frame(FoveaLidar *lidar, int slot, const float *depths,
                                    ptrdiff_t stride, const FoveaCloud *scan);

/* Results here and below are valid until the next call. A NULL pose is the start. */
FOVEA_API int fovea_lidar_score(FoveaLidar *lidar, const int *slots, int count,
                                const FoveaPose *pose, const FoveaLidarScore **score);

/* How many degrees these frames would turn the starting pose; NaN if they tell too little. */
FOVEA_API int fovea_lidar_drift(FoveaLidar *lidar, const int *slots, int count, double *degrees);

/* The last `held_out` of the slots take no part in the search. A failed fit is no error: see its
 * status. */
FOVEA_API int fovea_lidar_solve(FoveaLidar *lidar, const int *slots, int count, int held_out,
                                const FoveaLidarFit **fit);

/* "improved", "unchanged", "lost", "contradicted" or "inconsistent". */
FOVEA_API const char *fovea_fit_status_name(FoveaFitStatus status);

/* As JSON, by the rules of output.h. A fit that has failed does not replace an earlier pose. */
FOVEA_API int fovea_lidar_write_fit(const FoveaLidar *lidar, const FoveaLidarFit *fit,
                                    const char *path);

/* The same into an output that was opened before the work. It frees that, and clears the pointer.
 */
FOVEA_API int fovea_lidar_commit_fit(const FoveaLidar *lidar, const FoveaLidarFit *fit,
                                     FoveaOutput **output);

/* Bytes of R, G and B: a frame's depths in dim colours, and over them its points at the start.
 * Those that the depths belie are white. */
FOVEA_API int fovea_lidar_draw(FoveaLidar *lidar, int slot, uint8_t *rgb, ptrdiff_t stride);

/* Sends a table of the stages' times to the log callback, if `profile` was set. */
FOVEA_API void fovea_lidar_log_profile(const FoveaLidar *lidar);

/* Frees the context and clears the pointer. */
FOVEA_API void fovea_lidar_close(FoveaLidar **lidar);

#ifdef __cplusplus
}
#endif

#endif
