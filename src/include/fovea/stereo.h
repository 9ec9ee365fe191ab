/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Depth from a rectified pair of views: match a pair, then draw the map that is wanted.
 *
 * A disparity is the left view's x less the right view's, in pixels, and maps are of the left view.
 * Every CPU level, thread count and back end gives the same bits. Use a context from one thread at
 * a time.
 */
#ifndef FOVEA_STEREO_H
#define FOVEA_STEREO_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/common.h>
#include <fovea/device.h>
#include <fovea/picture.h>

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

/* Where the views are. One picture that has both is twice a view's width or height. */
typedef enum FoveaPacking {
    FOVEA_PACKING_NONE,
    FOVEA_PACKING_LEFT_RIGHT,
    FOVEA_PACKING_RIGHT_LEFT,
    FOVEA_PACKING_LEFT_ON_TOP,
    FOVEA_PACKING_RIGHT_ON_TOP,
} FoveaPacking;

typedef struct FoveaStereoParams {
    size_t struct_size;
    int width, height; /* of one view */
    FoveaPacking packing;
    int min_disparity, disparities; /* the search; 0 disparities means 128 */
    FoveaPreset preset;
    int leaves_holes; /* doubtful pixels are unknown, and not filled from their neighbours */
    double temporal;  /* from 0 to 1: how much still parts are steadied by earlier frames */
    int max_memory;   /* in MB; a job that needs more is refused. 0 means 4000 */
    int threads;      /* 0 means one for each core */
    FoveaCpuLevel cpu;
    const FoveaDevice *device; /* NULL is the CPU */
    int profile;               /* time the stages, for fovea_stereo_log_profile() */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaStereoParams;

#define FOVEA_STEREO_PARAMS_INIT .struct_size = sizeof(FoveaStereoParams)

/* What a context has settled on. Valid until it is closed. */
typedef struct FoveaStereoInfo {
    int threads;
    FoveaCpuLevel cpu;
    FoveaBackend backend;
    const char *device; /* the GPU's name; NULL on the CPU */
    int64_t memory;     /* bytes */
} FoveaStereoInfo;

/* Of one pair. What could not be measured is NaN. */
typedef struct FoveaStereoMeasures {
    double valid;           /* the share of the picture that was matched, and not filled in */
    FoveaRange disparity;   /* of that part */
    double vertical_offset; /* how many pixels lower the right view shows things */
    double swapped;         /* 1 if the views seem to be the wrong way round, or else 0 */
    double outside;         /* the share of the scene that lies outside the search */
    double vertical_error;  /* the size of the offset that a fifth of the picture exceeds */
    int is_blank;           /* both views have one shade. It is 0 for pictures on a device */
} FoveaStereoMeasures;

/* depth = focal * baseline / (disparity + doffs) */
typedef struct FoveaStereoRig {
    size_t struct_size;
    double focal, doffs; /* in pixels */
    double baseline;     /* in metres */
    int width, height;   /* of the pictures that it is for, or 0 if that is not known */
    int first_camera;    /* of a KITTI file's pair: 0 or 2. It is -1 for other files */
} FoveaStereoRig;

#define FOVEA_STEREO_RIG_INIT .struct_size = sizeof(FoveaStereoRig)

typedef enum FoveaStereoOutput {
    FOVEA_STEREO_DISPARITY,
    FOVEA_STEREO_DEPTH,      /* in metres; it needs the rig */
    FOVEA_STEREO_CONFIDENCE, /* from 0, where a pixel was not matched, to 1 */
    FOVEA_STEREO_COLOR,      /* bytes of R, G and B, to look at; black where it is unknown */
} FoveaStereoOutput;

typedef struct FoveaStereoDrawing {
    size_t struct_size;
    FoveaStereoOutput output;
    /* 0 gives floats, with NaN for unknown. Otherwise 16-bit words of value * scale, with 0 for
     * that. */
    double scale;
    const FoveaStereoRig *rig;
    double color_min, color_max; /* the disparities at the palette's ends; if equal, the search's */
    void *data;
    ptrdiff_t stride; /* in bytes */
} FoveaStereoDrawing;

#define FOVEA_STEREO_DRAWING_INIT .struct_size = sizeof(FoveaStereoDrawing)

/* Allocates all that is needed. Nothing in `params` is kept. */
FOVEA_API int fovea_stereo_open(FoveaStereo **stereo, const FoveaStereoParams *params);

FOVEA_API const FoveaStereoInfo *fovea_stereo_info(const FoveaStereo *stereo);

/*
 * The pictures may be of any layouts and depths, and are done with on return. With a packing,
 * `right` is NULL. The measures are valid until the next match.
 */
FOVEA_API int fovea_stereo_match(FoveaStereo *stereo, const FoveaPicture *left,
                                 const FoveaPicture *right, const FoveaStereoMeasures **measures);

/* Of what the last match found valid, and nearer than infinity. */
FOVEA_API FoveaRange fovea_stereo_depth_range(const FoveaStereo *stereo, const FoveaStereoRig *rig);

/* Draws the last match. Returns how many pixels had a value that words cannot hold, and got 0; or
 * an error. */
FOVEA_API int fovea_stereo_draw(FoveaStereo *stereo, const FoveaStereoDrawing *drawing);

/* Sends a table of the stages' times to the log callback, if `profile` was set. */
FOVEA_API void fovea_stereo_log_profile(const FoveaStereo *stereo);

/* Frees the context and clears the pointer. */
FOVEA_API void fovea_stereo_close(FoveaStereo **stereo);

/*
 * Reads a KITTI or Middlebury calibration into a rig whose struct_size is set. A KITTI file has a
 * gray and a colour pair of cameras: `first_camera` says which is wanted, if it has both.
 */
FOVEA_API int fovea_stereo_read_rig(FoveaStereoRig *rig, const char *path, FoveaLogCallback log,
                                    void *log_opaque);

/* NaN for a point at or beyond infinity. */
FOVEA_API double fovea_stereo_depth(const FoveaStereoRig *rig, double disparity);

#ifdef __cplusplus
}
#endif

#endif
