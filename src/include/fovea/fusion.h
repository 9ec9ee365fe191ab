/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Fuses the depth maps of a scene into one point cloud, a view at a time. A pixel becomes a point
 * unless an earlier view has put one within a pixel of it, on the same surface, or more
 * neighbours see through it than agree with it. Its depth is averaged with those that agree.
 *
 * Points are written as they are made. Memory holds a byte for each pixel of one map, and a small
 * index of the earlier points, which are kept in a scratch file.
 *
 * Thread safety: use a fusion and its FoveaMultiview from one thread at a time.
 */
#ifndef FOVEA_FUSION_H
#define FOVEA_FUSION_H

#include <fovea/multiview.h>
#include <fovea/ply.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FoveaFusion FoveaFusion;

typedef struct FoveaFusionParams {
    size_t struct_size;
    FoveaMultiview *multiview; /* gives the cameras, the threads and the log */
    FILE *cloud;               /* receives the points; the caller writes the PLY header */
    int ply_flags;
    FILE *scratch; /* empty, and open for reading and writing; it grows by 16 bytes a point */
} FoveaFusionParams;

#define FOVEA_FUSION_PARAMS_INIT .struct_size = sizeof(FoveaFusionParams)

/*
 * Creates a fusion in *fusion, which the caller frees with fovea_fusion_close(). On failure *fusion
 * is NULL. The context and the files in `params` must outlive it.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID, with no message, if a parameter is missing; or
 * FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_fusion_open(FoveaFusion **fusion, const FoveaFusionParams *params);

/*
 * Adds a view. `map` has been through fovea_multiview_confirm(), and `others` is as for that
 * function. `rgb` is the view's picture, as from fovea_multiview_picture(). No view need be loaded.
 *
 * Returns the number of points written; FOVEA_ERROR_INVALID if the view does not exist or a buffer
 * is NULL; FOVEA_ERROR_IO if the scratch file fails; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_fusion_add(FoveaFusion *fusion, int view, const FoveaDepthMap *map,
                               const uint8_t *rgb, const float *const *others);

/* Frees the fusion and sets *fusion to NULL. Does nothing if it is NULL already. */
FOVEA_API void fovea_fusion_close(FoveaFusion **fusion);

#ifdef __cplusplus
}
#endif

#endif
