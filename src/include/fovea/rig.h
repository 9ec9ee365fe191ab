/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads the calibration of a camera, or of a rig of several, from the files of OpenCV, ROS, Kalibr,
 * EuRoC, ZED, KITTI and Middlebury.
 *
 * Thread safety: these functions may be called from any thread.
 */
#ifndef FOVEA_RIG_H
#define FOVEA_RIG_H

#include <stddef.h>

#include <fovea/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_RIG_CAMERAS 16

typedef struct FoveaRig {
    size_t struct_size;
    int camera_count; /* at least 1; in a stereo pair, the left camera is the first */
    /*
     * A camera's width and height are 0 if the files do not give them. Its pose maps a point from
     * the first camera's frame to its own, so the first pose is the identity, and the second
     * camera of a stereo pair has a negative x translation.
     */
    FoveaCamera cameras[FOVEA_MAX_RIG_CAMERAS];
    FoveaLens lenses[FOVEA_MAX_RIG_CAMERAS];
    int has_poses; /* if 0, the files give only intrinsics, and every pose is the identity */
    /*
     * Translations are in metres, unless this is set: OpenCV's files state no unit, and this
     * baseline is too long to be in metres. Depths then need a baseline from elsewhere.
     */
    int lacks_unit;
    int is_rectified; /* the files describe rectified pictures, as KITTI's and Middlebury's do */
    int kitti_camera; /* KITTI's number for the first camera; -1 for other files */
} FoveaRig;

#define FOVEA_RIG_INIT .struct_size = sizeof(FoveaRig)

typedef struct FoveaRigParams {
    size_t struct_size;
    const char *paths; /* one file, or several joined by '|', with the left camera's first */
    /*
     * The size of one camera's pictures, which selects among the resolutions in a ZED file. With
     * zeros, the largest is read. No camera is rescaled: see fovea_camera_resize().
     */
    int width, height;
    int kitti_camera; /* the KITTI pair to prefer, by its left camera: 0 or 2 */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaRigParams;

#define FOVEA_RIG_PARAMS_INIT .struct_size = sizeof(FoveaRigParams)

/*
 * Reads a calibration. Set `rig->struct_size` first. On failure `rig` is unchanged.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_IO if a file cannot be read; FOVEA_ERROR_INVALID for a bad argument
 * or a malformed or ambiguous file; FOVEA_ERROR_UNSUPPORTED for a lens model or a key that would
 * change the result and cannot be applied; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_rig_read(FoveaRig *rig, const FoveaRigParams *params);

/*
 * Adapts a camera to pictures of `width` x `height`. If it was calibrated at another size of the
 * same shape, its intrinsics are scaled. If its size is unknown, it takes this one, provided that
 * its principal point fits. On failure `camera` is unchanged. `log` may be NULL.
 *
 * Returns FOVEA_OK, or FOVEA_ERROR_INVALID if the calibration is not for such pictures.
 */
FOVEA_API int fovea_camera_resize(FoveaCamera *camera, int width, int height, FoveaLogCallback log,
                                  void *log_opaque);

/*
 * Makes a scene with a view for each camera, in order, and no points. The cameras must have sizes.
 * The caller frees *scene with fovea_scene_close(). On failure it is NULL. `log` may be NULL.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if the rig lacks poses or sizes; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_scene_from_rig(FoveaScene **scene, const FoveaRig *rig, FoveaLogCallback log,
                                   void *log_opaque);

#ifdef __cplusplus
}
#endif

#endif
