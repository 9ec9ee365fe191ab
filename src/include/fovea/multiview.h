/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Multi-view stereo: a depth map for each view of a scene, computed from its neighbouring views.
 * Open a context, load a view and the neighbours in its plan, solve it, and unload the views that
 * are no longer needed. A `view` argument is an index into the scene.
 *
 * Maps show the view with its lens distortion removed. Depth is measured along the optical axis, in
 * the scene's units. Results are bit-exact across CPU levels and thread counts.
 *
 * Thread safety: use a context from one thread at a time. Different contexts are independent. They
 * may share a scene.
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
    const FoveaScene *scene; /* must outlive the context */
    FoveaPreset preset;
    int downscale;               /* divides the photographs' width and height; 0 means 1 */
    int neighbours;              /* the most to use for each view; 0 means the preset's number */
    double min_depth, max_depth; /* the search range; 0 takes an end from the sparse points */
    int tile;                    /* the tile size of the plane sweep, in map pixels; 0 means 1024 */
    int threads;                 /* 0 means one for each core; at most 64 are used */
    FoveaCpuLevel cpu;
    const FoveaDevice *device; /* NULL selects the CPU */
    int profile;               /* time the stages, for fovea_multiview_log_profile() */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaMultiviewParams;

#define FOVEA_MULTIVIEW_PARAMS_INIT .struct_size = sizeof(FoveaMultiviewParams)

/* The settings that a context uses, with the defaults resolved. */
typedef struct FoveaMultiviewInfo {
    int threads;
    FoveaCpuLevel cpu;
    FoveaBackend backend;
    const char *device; /* the GPU's name; NULL on the CPU */
    int downscale;
    double min_depth, max_depth; /* the medians of the plans' ranges */
} FoveaMultiviewInfo;

/* How one view will be solved. */
typedef struct FoveaViewPlan {
    FoveaCamera camera; /* of the view's maps: downscaled, with no distortion */
    /* NULL, or why the view cannot be solved, in words that follow its name: "has no pose". */
    const char *fault;
    int neighbour_count, neighbours[FOVEA_MAX_NEIGHBOURS];
    double min_depth, max_depth; /* the search range */
    int planes;                  /* of the plane sweep, evenly spaced in inverse depth */
} FoveaViewPlan;

/* Two buffers that the caller owns, each with a float per pixel of the plan's camera, unpadded. */
typedef struct FoveaDepthMap {
    float *depth;      /* NaN where unknown */
    float *similarity; /* the neighbours' RMS correlation with the view, from 0 to 1 */
} FoveaDepthMap;

/*
 * A depth with at most this similarity is a guess: it was interpolated from the pixels around it.
 */
#define FOVEA_GUESSED_SIMILARITY 0.1F

typedef enum FoveaMultiviewOutput {
    FOVEA_MULTIVIEW_DEPTH,
    FOVEA_MULTIVIEW_RANGE, /* the distance from the camera */
    FOVEA_MULTIVIEW_SIMILARITY,
    FOVEA_MULTIVIEW_CONFIDENCE,    /* the similarity, but 0 where the depth is a guess or unknown */
    FOVEA_MULTIVIEW_COLOR,         /* packed 8-bit RGB, over the depth range in the info */
    FOVEA_MULTIVIEW_NORMAL,        /* three float planes: world x, y and z, facing the camera */
    FOVEA_MULTIVIEW_CAMERA_NORMAL, /* the same, in the camera's frame */
} FoveaMultiviewOutput;

/*
 * Selects an output, and describes the caller's buffers, which have the size of the plan's camera.
 */
typedef struct FoveaMultiviewDrawing {
    size_t struct_size;
    FoveaMultiviewOutput output;
    double scale;        /* as in FoveaStereoDrawing; colours and normals ignore it */
    void *data[3];       /* only normals use more than the first */
    ptrdiff_t stride[3]; /* in bytes */
} FoveaMultiviewDrawing;

#define FOVEA_MULTIVIEW_DRAWING_INIT .struct_size = sizeof(FoveaMultiviewDrawing)

/*
 * Creates a solver in *multiview and plans every view. The caller frees it with
 * fovea_multiview_close(). On failure *multiview is NULL. The parameters are copied, but the scene,
 * `log_opaque` and any GPU objects that `device` refers to must outlive the context.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID for a parameter out of range, or if no view can be solved;
 * FOVEA_ERROR_UNSUPPORTED if a map would be under 16 pixels on a side or over 64 million pixels, or
 * for an unavailable CPU level; FOVEA_ERROR_MEMORY; or FOVEA_ERROR_DEVICE. If `params` is NULL or
 * its struct_size is too small, no message is logged.
 */
FOVEA_API int fovea_multiview_open(FoveaMultiview **multiview, const FoveaMultiviewParams *params);

/* Returns the context's settings. The context owns them, and they are valid until it is closed. */
FOVEA_API const FoveaMultiviewInfo *fovea_multiview_info(const FoveaMultiview *multiview);

/*
 * Returns a view's plan, or NULL if there is no such view. The context owns the plan, which is
 * valid until the context is closed.
 */
FOVEA_API const FoveaViewPlan *fovea_multiview_plan(const FoveaMultiview *multiview, int view);

/*
 * Loads a view's photograph, replacing any that was loaded for it. `photo` must be gray or RGB, in
 * host memory, and of the size that the scene gives, before any downscaling: see
 * fovea_scene_resize_view(). It is not used after the call returns.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if the view does not exist or has no pose, or the picture
 * is unsuitable; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_multiview_load(FoveaMultiview *multiview, int view, const FoveaPicture *photo);

/* Frees a view's photograph. Does nothing if the view is not loaded or does not exist. */
FOVEA_API void fovea_multiview_unload(FoveaMultiview *multiview, int view);

/*
 * Returns a view's photograph, undistorted and downscaled like its maps, as packed 8-bit RGB with
 * no padding; or NULL if it is not loaded. The context owns the pixels, which are valid until the
 * view is unloaded or loaded again.
 */
FOVEA_API const uint8_t *fovea_multiview_picture(const FoveaMultiview *multiview, int view);

/*
 * Computes a view's depths and similarities into `map`. The view and the neighbours in its plan
 * must be loaded. If the plan has a fault, nothing need be loaded and every depth is set to NaN.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if the view does not exist, a buffer is NULL, a view is not
 * loaded, or this map and those of most views contradict their sparse points; FOVEA_ERROR_MEMORY;
 * or FOVEA_ERROR_DEVICE.
 */
FOVEA_API int fovea_multiview_solve(FoveaMultiview *multiview, int view, const FoveaDepthMap *map);

/*
 * Sets to NaN the depths of a solved map where `mask` is 0. The mask is of the photograph, with its
 * lens distortion, at any size of the same shape. It must be gray or RGB, and in host memory. An
 * RGB pixel is 0 if all its samples are.
 *
 * Returns FOVEA_OK, or FOVEA_ERROR_INVALID if the view does not exist or has no pose, a buffer is
 * NULL, or the mask is unsuitable.
 */
FOVEA_API int fovea_multiview_mask(FoveaMultiview *multiview, int view, const FoveaDepthMap *map,
                                   const FoveaPicture *mask);

/*
 * Checks a solved map for geometric consistency, in place. It sets to NaN the guesses, and every
 * depth that fewer than two neighbours confirm to within 1% (one, if the view has only one).
 * `others` holds the solved depth buffers of the plan's neighbours, in the plan's order. No view
 * need be loaded.
 *
 * Returns FOVEA_OK, or FOVEA_ERROR_INVALID if the view does not exist, a buffer is NULL, or this
 * map and those of most views contradict their sparse points.
 */
FOVEA_API int fovea_multiview_confirm(FoveaMultiview *multiview, int view, const FoveaDepthMap *map,
                                      const float *const *others);

/* Unrelated photographs confirm up to 3% of each other's depths by chance. */
#define FOVEA_MIN_CONFIRMED_SHARE 0.05

/*
 * Call it once this context has solved all views. Returns FOVEA_ERROR_INVALID if no view that it
 * has sampled had that share of its depths confirmed, as with wrong poses; otherwise FOVEA_OK.
 */
FOVEA_API int fovea_multiview_check_agreement(const FoveaMultiview *multiview);

/*
 * Sets *valid to the fraction of a map's pixels that are neither unknown nor guesses, and *range to
 * the range of their depths, which is all NaN if there are none. The percentiles are taken from a
 * sample of at most 16384 depths.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if the view does not exist or a buffer of the map is NULL;
 * or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_multiview_measure(FoveaMultiview *multiview, int view, const FoveaDepthMap *map,
                                      double *valid, FoveaRange *range);

/*
 * Converts a solved map to the output that `drawing` selects.
 *
 * Returns the number of pixels whose value does not fit in a 16-bit sample and was written as 0; or
 * FOVEA_ERROR_INVALID if the view does not exist, or the map or the drawing is invalid.
 */
FOVEA_API int fovea_multiview_draw(FoveaMultiview *multiview, int view, const FoveaDepthMap *map,
                                   const FoveaMultiviewDrawing *drawing);

/* Logs a table of the time spent in each stage, at FOVEA_LOG_INFO, if `profile` was set. */
FOVEA_API void fovea_multiview_log_profile(const FoveaMultiview *multiview);

/* Frees the context and sets *multiview to NULL. Does nothing if it is NULL already. */
FOVEA_API void fovea_multiview_close(FoveaMultiview **multiview);

#ifdef __cplusplus
}
#endif

#endif
