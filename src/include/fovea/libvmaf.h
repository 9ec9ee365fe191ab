/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For front ends that stand in for libvmaf: its feature names, and its files of CAMBI's maps. */
#ifndef FOVEA_LIBVMAF_H
#define FOVEA_LIBVMAF_H

#include <stdint.h>

#include <fovea/common.h>
#include <fovea/map.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FoveaLibvmafFeature {
    const char *name;           /* libvmaf's */
    const char *metric;         /* Fovea's */
    const char *metric_options; /* those that give the metric libvmaf's defaults; or "" */
} FoveaLibvmafFeature;

/* Returns a static feature, counting from 0, or NULL past the last one. */
FOVEA_API const FoveaLibvmafFeature *fovea_libvmaf_feature(int index);

/* A folder with a file of raw 16-bit frames for each scale. Use it from one thread at a time. */
typedef struct FoveaHeatmaps FoveaHeatmaps;

/*
 * Prepares to write to a folder, which the first write creates. `log` may be NULL.
 *
 * @return FOVEA_OK or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_heatmaps_open(FoveaHeatmaps **heatmaps, const char *folder,
                                  FoveaLogCallback log, void *log_opaque);

/*
 * Writes a map of CAMBI at the place of its frame. Frames that are never written are zeros.
 *
 * @return FOVEA_OK, FOVEA_ERROR_IO or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_heatmaps_write(FoveaHeatmaps *heatmaps, const FoveaMap *map, int64_t frame);

/*
 * Closes the files, if any, and sets *heatmaps to NULL.
 *
 * @return FOVEA_OK or FOVEA_ERROR_IO.
 */
FOVEA_API int fovea_heatmaps_close(FoveaHeatmaps **heatmaps);

#ifdef __cplusplus
}
#endif

#endif
