/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Point clouds from KITTI's and nuScenes' .bin, PCD and PLY files. */
#ifndef FOVEA_CLOUD_H
#define FOVEA_CLOUD_H

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_POINTS 20000000

typedef struct FoveaCloud {
    float (*points)[3];
    int count;
} FoveaCloud;

/* Gives every point that the file has, be it NaN. The format is told by the content. */
FOVEA_API int fovea_cloud_read(FoveaCloud *cloud, const char *path, FoveaLogCallback log,
                               void *log_opaque);
FOVEA_API void fovea_cloud_free(FoveaCloud *cloud);

#ifdef __cplusplus
}
#endif

#endif
