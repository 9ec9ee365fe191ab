/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads point clouds from PCD and PLY files, and from KITTI's and nuScenes' .bin files.
 *
 * Thread safety: these functions may run on several threads at once, for different clouds.
 */
#ifndef FOVEA_CLOUD_H
#define FOVEA_CLOUD_H

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_POINTS 20000000

/* A LiDAR scan. The caller may also fill one in with points of its own. */
typedef struct FoveaCloud {
    float (*points)[3]; /* x, y and z */
    int count;
} FoveaCloud;

/*
 * Reads the file at `path` into `cloud`, whose previous contents are overwritten and not freed.
 * Every point is returned, including NaN ones. PCD and PLY are detected from the content, and any
 * other file must be named *.bin. `log` may be NULL.
 *
 * The caller frees the result with fovea_cloud_free(). On failure the cloud is empty.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_IO if the file cannot be read; FOVEA_ERROR_INVALID if it is
 * malformed or truncated; FOVEA_ERROR_UNSUPPORTED if it has more than FOVEA_MAX_POINTS points, is
 * larger than 2000 MiB, or is compressed and this build lacks liblzf; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_cloud_read(FoveaCloud *cloud, const char *path, FoveaLogCallback log,
                               void *log_opaque);

/* Frees the points from fovea_cloud_read() and empties the cloud, which may be empty already. */
FOVEA_API void fovea_cloud_free(FoveaCloud *cloud);

#ifdef __cplusplus
}
#endif

#endif
