/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads calibrated views and their sparse points from a COLMAP model, an AliceVision .sfm file or
 * nerfstudio's transforms.json.
 *
 * Thread safety: only fovea_scene_resize_view() changes an open scene. Otherwise any number of
 * threads may read it until it is closed.
 */
#ifndef FOVEA_SCENE_H
#define FOVEA_SCENE_H

#include <stdint.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_VIEWS 20000

typedef struct FoveaScene FoveaScene;

typedef enum FoveaSceneFormat {
    FOVEA_SCENE_COLMAP,
    FOVEA_SCENE_ALICEVISION,
    FOVEA_SCENE_NERFSTUDIO,
    FOVEA_SCENE_RIG, /* from fovea_scene_from_rig() */
} FoveaSceneFormat;

/*
 * A pinhole camera, in pixels. Its axes are x right, y down and z forward. Pixel centres are at
 * integer coordinates.
 */
typedef struct FoveaCamera {
    int width, height;
    double fx, fy, cx, cy;
    double rotation[3][3], translation[3]; /* from the world to the camera */
} FoveaCamera;

/* Lens distortion, in OpenCV's standard or fisheye model. All zeros means no distortion. */
typedef struct FoveaLens {
    int is_fisheye;
    double radial[6], tangential[2];
} FoveaLens;

typedef struct FoveaSceneView {
    const char *name;      /* the photograph's path in the scene, with '/' between folders */
    const char *file_name; /* the last component of `name` */
    uint32_t id;           /* as in the scene file */
    int has_pose;          /* if 0, only the camera's width and height are set */
    FoveaCamera camera;
    FoveaLens lens;
    int point_count;
    const int *points;     /* indices of the points that this view observes */
    const char *mask_path; /* NULL, or the file that the scene names for fovea_multiview_mask() */
} FoveaSceneView;

typedef struct FoveaScenePoint {
    double position[3];
    int view_count;
    const int *views; /* indices of the views that observe this point */
} FoveaScenePoint;

/*
 * Reads a scene into *scene, which the caller frees with fovea_scene_close(). On failure *scene is
 * NULL. `log` may be NULL, and is used only during this call.
 *
 * `path` is an .sfm file, a transforms.json or its folder, or a folder with a text or binary COLMAP
 * model. The model may also be in the subfolder 0, sparse or sparse/0.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_IO if a file is missing or cannot be read; FOVEA_ERROR_INVALID if
 * it is malformed, or has no views or more than FOVEA_MAX_VIEWS; FOVEA_ERROR_UNSUPPORTED for an
 * unsupported camera model, camera rig, file version or file size; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_scene_open(FoveaScene **scene, const char *path, FoveaLogCallback log,
                               void *log_opaque);

FOVEA_API FoveaSceneFormat fovea_scene_format(const FoveaScene *scene);

/*
 * Scales a view's camera for a photograph that was resized after calibration. Call it before the
 * scene is given to fovea_multiview_open().
 *
 * Returns FOVEA_OK, or FOVEA_ERROR_INVALID if the view does not exist or has no pose, or the size
 * has another shape. The view is then unchanged. Nothing is logged.
 */
FOVEA_API int fovea_scene_resize_view(FoveaScene *scene, int index, int width, int height);

/*
 * Returns a view, or NULL if `index` is out of range. Views are sorted by file name. The scene owns
 * the view, which is valid until the scene is closed.
 */
FOVEA_API const FoveaSceneView *fovea_scene_view(const FoveaScene *scene, int index);

/*
 * Returns a sparse point, or NULL if `index` is out of range. The scene owns the point, which is
 * valid until the scene is closed.
 */
FOVEA_API const FoveaScenePoint *fovea_scene_point(const FoveaScene *scene, int index);

/* Returns the number of views, which is at least 1. */
FOVEA_API int fovea_scene_view_count(const FoveaScene *scene);

#define FOVEA_NO_VIEW       (-1)
#define FOVEA_SEVERAL_VIEWS (-2)

/*
 * Finds the view that has the same file name as `path`. If several do, it picks the one whose full
 * name shares the longest ending with `path`.
 *
 * Returns the view's index, FOVEA_NO_VIEW, or FOVEA_SEVERAL_VIEWS for a tie. Nothing is logged.
 */
FOVEA_API int fovea_scene_find(const FoveaScene *scene, const char *path);

/* Frees the scene and sets *scene to NULL. Does nothing if it is NULL already. */
FOVEA_API void fovea_scene_close(FoveaScene **scene);

#ifdef __cplusplus
}
#endif

#endif
