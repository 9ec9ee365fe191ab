/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the spheres that were detected in a scene's views as AliceVision's JSON. */
#ifndef FOVEA_SPHERES_H
#define FOVEA_SPHERES_H

#include <fovea/infer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Use it from one thread at a time. */
typedef struct FoveaSphereFile FoveaSphereFile;

typedef enum FoveaSphereFormat {
    FOVEA_SPHERES_VIEWS,  /* a list for each view id, with centres measured from the picture's */
    FOVEA_SPHERES_SHAPES, /* one circle with an observation for each view id */
} FoveaSphereFormat;

/*
 * Opens the file by the rules of output.h. `log` may be NULL.
 *
 * Returns FOVEA_OK, FOVEA_ERROR_MEMORY or an error of fovea_output_open().
 */
FOVEA_API int fovea_sphere_file_open(FoveaSphereFile **file, const char *path,
                                     FoveaSphereFormat format, FoveaLogCallback log,
                                     void *log_opaque);

/*
 * Adds the sphere of a view of `width` x `height`. AliceVision uses one for each view.
 *
 * Returns FOVEA_OK; FOVEA_ERROR_INVALID if that view has one already; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_sphere_file_add(FoveaSphereFile *file, uint32_t view_id, int width, int height,
                                    const FoveaDetection *sphere);

/* As fovea_output_commit() and fovea_output_discard(). */
FOVEA_API int fovea_sphere_file_commit(FoveaSphereFile **file);
FOVEA_API void fovea_sphere_file_discard(FoveaSphereFile **file);

#ifdef __cplusplus
}
#endif

#endif
