/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calibrated views and their sparse points, from a COLMAP model or an AliceVision .sfm file. */
#ifndef FOVEA_SCENE_H
#define FOVEA_SCENE_H

#include <stdint.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_VIEWS 20000

typedef struct FoveaScene FoveaScene;

/* Axes are x right, y down and z ahead. Whole coordinates are the centres of pixels. */
typedef struct FoveaCamera {
    int width, height;
    double fx, fy, cx, cy;
    double rotation[3][3], translation[3]; /* from the world to the camera */
} FoveaCamera;

/* OpenCV's two models. All zeros is no distortion. */
typedef struct FoveaLens {
    int is_fisheye;
    double radial[6], tangential[2];
} FoveaLens;

typedef struct FoveaSceneView {
    const char *name;      /* as the scene has it, perhaps with folders */
    const char *file_name; /* without them */
    uint32_t id;
    int has_pose; /* without one, only the camera's size is known */
    FoveaCamera camera;
    FoveaLens lens;
    int point_count;
    const int *points; /* those that it sees */
} FoveaSceneView;

typedef struct FoveaScenePoint {
    double position[3];
    int view_count;
    const int *views;
} FoveaScenePoint;

/* `path` is a folder with a COLMAP model, text or binary, or else an .sfm file. */
FOVEA_API int fovea_scene_open(FoveaScene **scene, const char *path, FoveaLogCallback log,
                               void *log_opaque);

/* Views are in the order of their file names. Both give NULL past the last. */
FOVEA_API const FoveaSceneView *fovea_scene_view(const FoveaScene *scene, int index);
FOVEA_API const FoveaScenePoint *fovea_scene_point(const FoveaScene *scene, int index);

FOVEA_API int fovea_scene_view_count(const FoveaScene *scene);

#define FOVEA_NO_VIEW       (-1)
#define FOVEA_SEVERAL_VIEWS (-2)

/* The view of a photograph, by its file name; and by its folders, if several have that name. */
FOVEA_API int fovea_scene_find(const FoveaScene *scene, const char *path);

/* Frees the scene and clears the pointer. */
FOVEA_API void fovea_scene_close(FoveaScene **scene);

#ifdef __cplusplus
}
#endif

#endif
