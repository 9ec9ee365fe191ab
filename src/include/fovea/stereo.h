/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Disparity and depth from a stereo pair, rectified or from a calibrated rig. Open a context, match
 * a pair with fovea_stereo_match(), then get each map that you need with fovea_stereo_draw().
 *
 * A disparity is a point's x in the left view minus its x in the right view, in pixels. Maps are
 * aligned with the left view. Results are bit-exact across CPU levels, thread counts and back ends.
 *
 * Thread safety: use a context from one thread at a time. Different contexts are independent.
 * Functions that take no context may be called from any thread.
 */
#ifndef FOVEA_STEREO_H
#define FOVEA_STEREO_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/common.h>
#include <fovea/device.h>
#include <fovea/picture.h>
#include <fovea/rig.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_DISPARITIES 1024

typedef struct FoveaStereo FoveaStereo;

typedef enum FoveaPreset {
    FOVEA_PRESET_BALANCED,
    FOVEA_PRESET_FAST,
    FOVEA_PRESET_ACCURATE,
} FoveaPreset;

/* How two views are packed into one picture, which is twice as wide or as high as a view. */
typedef enum FoveaPacking {
    FOVEA_PACKING_NONE,
    FOVEA_PACKING_LEFT_RIGHT,
    FOVEA_PACKING_RIGHT_LEFT,
    FOVEA_PACKING_LEFT_ON_TOP,
    FOVEA_PACKING_RIGHT_ON_TOP,
} FoveaPacking;

/* The picture that the maps of a raw rig are aligned with. Both have the size of a view. */
typedef enum FoveaStereoView {
    FOVEA_STEREO_VIEW_CAMERA,    /* the left camera's own, with depth along its axis */
    FOVEA_STEREO_VIEW_RECTIFIED, /* FoveaStereoInfo.rectified */
} FoveaStereoView;

typedef struct FoveaStereoParams {
    size_t struct_size;
    int width, height; /* of one view */
    FoveaPacking packing;
    int min_disparity, disparities; /* the search range; 0 disparities finds it in the pictures */
    FoveaPreset preset;
    int leaves_holes; /* leave unmatched pixels unknown, instead of filling them in */
    double temporal;  /* strength of temporal smoothing in static areas, from 0 (off) to 1 */
    int max_memory;   /* a limit in MB, checked for each range; 0 means 4000 */
    int threads;      /* 0 means one for each core; at most 64 are used */
    FoveaCpuLevel cpu;
    const FoveaDevice *device; /* NULL selects the CPU */
    int profile;               /* time the stages, for fovea_stereo_log_profile() */
    FoveaLogCallback log;
    void *log_opaque;
    /* With 0 disparities, the search starts at min_disparity if this or min_disparity is not 0. */
    int has_min_disparity;
    double pixel_aspect; /* a pixel's width over its height; 0 means 1 */
    /*
     * Optional: the calibration, whose first two cameras must have the size of a view. See
     * fovea_stereo_fit_rig(). Unless it is rectified already, the views are rectified with it.
     */
    const FoveaRig *rig;
    double baseline; /* in metres; if positive, it replaces that of `rig` */
    FoveaStereoView view;
} FoveaStereoParams;

#define FOVEA_STEREO_PARAMS_INIT .struct_size = sizeof(FoveaStereoParams)

/* The calibration of a stereo camera: depth = focal * baseline / (disparity + doffs). */
typedef struct FoveaStereoRig {
    size_t struct_size;
    double focal, doffs; /* in pixels; doffs is the right principal point's x minus the left's */
    double baseline;     /* in metres */
    int width, height;   /* of the calibrated pictures, or 0 if unknown */
    int first_camera;    /* the left camera of a KITTI pair, 0 or 2; -1 for other files */
} FoveaStereoRig;

#define FOVEA_STEREO_RIG_INIT .struct_size = sizeof(FoveaStereoRig)

/* The settings that a context uses, with the defaults resolved. */
typedef struct FoveaStereoInfo {
    int threads;
    FoveaCpuLevel cpu;
    FoveaBackend backend;
    const char *device; /* the GPU's name; NULL on the CPU */
    int64_t memory;     /* the estimated need, in bytes, for the latest search range */
    /* With FoveaStereoParams.rig, the rectified pair. The baseline is 0 if it has no unit. */
    FoveaStereoRig rig;
    FoveaCamera rectified; /* its left camera, posed in the frame of the rig's left camera */
} FoveaStereoInfo;

/* Statistics of one pair. A value that could not be measured is NaN. */
typedef struct FoveaStereoMeasures {
    double valid;           /* the fraction of the picture that was matched, not filled in */
    FoveaRange disparity;   /* over that fraction */
    double vertical_offset; /* how far the right view is shifted down, in pixels, at the centre */
    double swapped;         /* 1 if the left and right views seem swapped, otherwise 0 */
    double outside;         /* the fraction of the scene outside the search range */
    double vertical_error;  /* the 80th percentile of the absolute vertical offset */
    int is_blank;           /* each view is one flat shade; always 0 for GPU pictures */
    double roll;            /* how far the right view is rotated clockwise, in degrees */
    double zoom;            /* how much larger the right view is, in percent */
    int min_disparity, disparities; /* the range that was searched */
    int is_too_narrow;              /* `outside` is more than false matches can explain */
} FoveaStereoMeasures;

typedef enum FoveaStereoOutput {
    FOVEA_STEREO_DISPARITY,
    FOVEA_STEREO_DEPTH,      /* in metres; needs a rig */
    FOVEA_STEREO_CONFIDENCE, /* from 0 (unmatched) to 1 */
    FOVEA_STEREO_COLOR,      /* a packed 8-bit RGB visualisation; black where unknown */
    /*
     * Three floats for each pixel of the left picture as it was given: x, y and z in metres in that
     * camera's frame, or NaNs if it was not matched. Needs FoveaStereoParams.rig.
     */
    FOVEA_STEREO_POINTS,
} FoveaStereoOutput;

/* Selects a map, and describes the caller's buffer for it, which has the size of one view. */
typedef struct FoveaStereoDrawing {
    size_t struct_size;
    FoveaStereoOutput output;
    /*
     * 0 gives floats, with NaN for unknown. A positive scale gives 16-bit unsigned integers of
     * value * scale, with 0 for unknown. Colours and points do not use it.
     */
    double scale;
    const FoveaStereoRig *rig; /* ignored if the context has a rig */
    /* The disparities at the ends of the palette. NaN or equal values mean the search's ends. */
    double color_min, color_max;
    void *data;
    ptrdiff_t stride; /* in bytes */
} FoveaStereoDrawing;

#define FOVEA_STEREO_DRAWING_INIT .struct_size = sizeof(FoveaStereoDrawing)

/*
 * Creates a matcher in *stereo, which the caller frees with fovea_stereo_close(). On failure
 * *stereo is NULL. The parameters are copied, but `log_opaque` and any GPU objects that `device`
 * refers to must outlive the context.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID for a parameter out of range, an unusable rig, or a search
 * wider than a view; FOVEA_ERROR_UNSUPPORTED for a width or height outside 8 to FOVEA_MAX_SIDE, or
 * an unavailable CPU level; FOVEA_ERROR_MEMORY, also if the job needs more than `max_memory`; or
 * FOVEA_ERROR_DEVICE. If `params` is NULL or its struct_size is too small, no message is logged.
 */
FOVEA_API int fovea_stereo_open(FoveaStereo **stereo, const FoveaStereoParams *params);

/* Returns the context's settings. The context owns them, and they are valid until it is closed. */
FOVEA_API const FoveaStereoInfo *fovea_stereo_info(const FoveaStereo *stereo);

/*
 * Matches a pair, and keeps the result for fovea_stereo_draw(). The pictures may have any layout
 * and bit depth, and are not used after the call returns. With a packing, `left` holds both views
 * and `right` is ignored. The right view is corrected for vertical offset, roll, zoom and exposure.
 * Those corrections and an automatic range are held over a shot, so pass pairs in display order.
 *
 * *measures belongs to the context and is valid until the next match. On failure it is NULL, and
 * there is no result to draw.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID for a missing or invalid picture, or one of the wrong size;
 * FOVEA_ERROR_MEMORY, also if an automatic range needs more than `max_memory`; or
 * FOVEA_ERROR_DEVICE.
 */
FOVEA_API int fovea_stereo_match(FoveaStereo *stereo, const FoveaPicture *left,
                                 const FoveaPicture *right, const FoveaStereoMeasures **measures);

/*
 * Returns the range of depths, in metres, over the valid pixels of the last successful match.
 * Points at or beyond infinity are left out. If no points remain, every member is NaN. `rig` is
 * ignored if the context has one.
 */
FOVEA_API FoveaRange fovea_stereo_depth_range(const FoveaStereo *stereo, const FoveaStereoRig *rig);

/*
 * Writes a map of the last match to `drawing->data`. It may be called several times for one match.
 *
 * Returns the number of pixels whose value does not fit in a 16-bit sample and was written as 0; or
 * FOVEA_ERROR_INVALID if the drawing is invalid or there is no result to draw.
 */
FOVEA_API int fovea_stereo_draw(FoveaStereo *stereo, const FoveaStereoDrawing *drawing);

/* Logs a table of the time spent in each stage, at FOVEA_LOG_INFO, if `profile` was set. */
FOVEA_API void fovea_stereo_log_profile(const FoveaStereo *stereo);

/* Frees the context and sets *stereo to NULL. Does nothing if it is NULL already. */
FOVEA_API void fovea_stereo_close(FoveaStereo **stereo);

/*
 * Reads a KITTI or Middlebury calibration file into `rig`, whose struct_size must be set. A KITTI
 * file can describe a gray pair (cameras 0 and 1) and a colour pair (2 and 3). Set
 * `rig->first_camera` to 0 or 2 to choose between them; a file with only one pair gives that pair.
 * On failure `rig` is unchanged. `log` may be NULL.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_IO if the file cannot be read; FOVEA_ERROR_INVALID for a bad
 * argument or a malformed file; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_stereo_read_rig(FoveaStereoRig *rig, const char *path, FoveaLogCallback log,
                                    void *log_opaque);

/*
 * Adapts a rig from fovea_rig_read() to views of `width` x `height`, which may be scaled copies of
 * the calibrated pictures. A rectified rig also allows views that were cropped a little. A KITTI
 * file without a size gets that of the recording that has its focal length. `log` may be NULL.
 *
 * Returns FOVEA_OK, or FOVEA_ERROR_INVALID if the calibration is not for such views. The rig may
 * then have been changed.
 */
FOVEA_API int fovea_stereo_fit_rig(FoveaRig *rig, int width, int height, FoveaLogCallback log,
                                   void *log_opaque);

/* Converts a disparity to a depth in metres. Returns NaN for a point at or beyond infinity. */
FOVEA_API double fovea_stereo_depth(const FoveaStereoRig *rig, double disparity);

#ifdef __cplusplus
}
#endif

#endif
