/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scales pictures as they are imported. */
#ifndef FOVEA_GPU_SCALE_H
#define FOVEA_GPU_SCALE_H

#include <fovea/scaler.h>

#include "gpu/gpu.h"

typedef struct GpuScalerAxis {
    GpuBuffer table;   /* see ScaleArgs */
    int64_t scaler_id; /* of the FoveaScaler that it is from, or 0 */
    int input_size, size, pairs;
} GpuScalerAxis;

/* Keeps the tables of one input while its size stays the same. Initialise it to zero. */
typedef struct GpuScaler {
    GpuScalerAxis horizontal[2], vertical[2]; /* luma, then chroma */
    GpuBuffer rows;
} GpuScaler;

/*
 * Like fovea_gpu_import(), for planes of another size, which are rounded to `depth` bits. With
 * `weights`, the result has the CPU's bits. Without, the filter is bicubic.
 */
void fovea_gpu_import_scaled(Gpu *gpu, GpuScaler *scaler, const GpuPlane *planes, int count,
                             const FoveaPicture *picture, const FoveaScaler *weights, int depth);

#endif
