/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A depth map for each view of a scene, from the views around it. Load a view and its neighbours,
 * solve it, and unload what is no longer needed.
 *
 * Maps are of the view without its lens distortion. Depth is along the optical axis, in the scene's
 * units. Every CPU level and thread count gives the same bits. Use a context from one thread at a
 * time.
 */
#ifndef FOVEA_MULTIVIEW_H
#define FOVEA_MULTIVIEW_H

#include <fovea/scene.h>
#include <fovea/stereo.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_NEIGHBOURS 16
#define FOVEA_MAX_DOWNSCALE  16
#define FOVEA_MIN_TILE       64
#define FOVEA_MAX_TILE       4096

typedef struct FoveaMultiview FoveaMultiview;

typedef struct FoveaMultiviewParams {
    size_t struct_size;
    const FoveaScene *scene; /* it must outlive the context */
    FoveaPreset preset;
    int downscale;  /* maps are so many times smaller than the photographs; 0 means 1 */
    int neighbours; /* at most; 0 leaves it to the preset */
    double min_depth, max_depth; /* of the search; 0 leaves that end to the sparse points */
    int tile;    /* the side of the part of a map that is swept at once; 0 means 1024 */
    int threads; /* 0 means one for each core */
    FoveaCpuLevel cpu;
    const FoveaDevice *device; /* NULL is the CPU */
    int profile;               /* time the stages, for fovea_multiview_log_profile() */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaMultiviewParams;

#define FOVEA_MULTIVIEW_PARAMS_INIT .struct_size = sizeof(FoveaMultiviewParams)

/* What a context has settled on. This and the plans are valid until it is closed. */
typedef struct FoveaMultiviewInfo {
    int threads;
    FoveaCpuLevel cpu;
    FoveaBackend backend;
    const char *device; /* the GPU's name; NULL on the CPU */
    int downscale;
    double min_depth, max_depth; /* the medians of the views' own */
} FoveaMultiviewInfo;

typedef struct FoveaViewPlan {
    FoveaCamera camera; /* of its maps */
    const char *fault;  /* why it can have no depth, as the end of a sentence about it; or NULL */
    int neighbour_count, neighbours[FOVEA_MAX_NEIGHBOURS];
    double min_depth, max_depth;
    int planes;
} FoveaViewPlan;

/* The caller's, with a float for each pixel of the plan's camera and no padding. */
typedef struct FoveaDepthMap {
    float *depth;      /* NaN where it is unknown */
    float *similarity; /* the neighbours' mean correlation with the view, from 0 to 1 */
} FoveaDepthMap;

/* With no more similarity than this, a depth is a guess from those around it. */
#define FOVEA_GUESSED_SIMILARITY 0.1F

typedef enum FoveaMultiviewOutput {
    FOVEA_MULTIVIEW_DEPTH,
    FOVEA_MULTIVIEW_RANGE, /* the distance from the camera */
    FOVEA_MULTIVIEW_SIMILARITY,
    FOVEA_MULTIVIEW_CONFIDENCE, /* the similarity, but 0 where the depth is a guess or unknown */
    FOVEA_MULTIVIEW_COLOR,      /* bytes of R, G and B, to look at, over the info's depths */
    FOVEA_MULTIVIEW_NORMAL, /* three planes of floats: x, y and z in the world, facing the camera */
    FOVEA_MULTIVIEW_CAMERA_NORMAL, /* the same in the camera's axes */
} FoveaMultiviewOutput;

typedef struct FoveaMultiviewDrawing {
    size_t struct_size;
    FoveaMultiviewOutput output;
    double scale; /* as in FoveaStereoDrawing; colours and normals ignore it */
    void *data[3];
    ptrdiff_t stride[3]; /* in bytes */
} FoveaMultiviewDrawing;

#define FOVEA_MULTIVIEW_DRAWING_INIT .struct_size = sizeof(FoveaMultiviewDrawing)

/* Plans every view. */
FOVEA_API int fovea_multiview_open(FoveaMultiview **multiview, const FoveaMultiviewParams *params);

FOVEA_API const FoveaMultiviewInfo *fovea_multiview_info(const FoveaMultiview *multiview);

/* NULL if the scene has no such view. */
FOVEA_API const FoveaViewPlan *fovea_multiview_plan(const FoveaMultiview *multiview, int view);

/* Takes a copy of a photograph, which is gray or RGB and on the host. */
FOVEA_API int fovea_multiview_load(FoveaMultiview *multiview, int view, const FoveaPicture *photo);
FOVEA_API void fovea_multiview_unload(FoveaMultiview *multiview, int view);

/* A loaded view as its maps show it, in bytes of R, G and B with no padding; or NULL. */
FOVEA_API const uint8_t *fovea_multiview_picture(const FoveaMultiview *multiview, int view);

/* The view and its neighbours must be loaded, unless its plan has a fault: then all is unknown. */
FOVEA_API int fovea_multiview_solve(FoveaMultiview *multiview, int view, const FoveaDepthMap *map);

/*
 * Makes unknown the guesses, and the depths that two neighbours do not confirm to 1%. `others` has
 * the solved depths of the plan's neighbours, in their order.
 */
FOVEA_API int fovea_multiview_confirm(FoveaMultiview *multiview, int view, const FoveaDepthMap *map,
                                      const float *const *others);

/* Gives the share of the pixels that are known and no guesses, and the range of their depths. */
FOVEA_API int fovea_multiview_measure(FoveaMultiview *multiview, int view, const FoveaDepthMap *map,
                                      double *valid, FoveaRange *range);

/* Returns how many pixels had a value that words cannot hold, and got 0; or an error. */
FOVEA_API int fovea_multiview_draw(FoveaMultiview *multiview, int view, const FoveaDepthMap *map,
                                   const FoveaMultiviewDrawing *drawing);

/* Sends a table of the stages' times to the log callback, if `profile` was set. */
FOVEA_API void fovea_multiview_log_profile(const FoveaMultiview *multiview);

/* Frees the context and clears the pointer. */
FOVEA_API void fovea_multiview_close(FoveaMultiview **multiview);

#ifdef __cplusplus
}
#endif

#endif
