/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Lets a quality context upscale a rendition as it reads it, with the same bits on the CPU and on
 * a GPU. The CPU scales only the rows that a metric needs, and never stores the scaled picture.
 *
 * You supply the weights. The arithmetic is that of libswscale with accurate_rnd and bitexact: rows
 * are scaled first, to 15 bits, and then columns, to the context's bit depth.
 *
 * Thread safety: a scaler does not change after it is opened, so contexts can share it.
 */
#ifndef FOVEA_SCALER_H
#define FOVEA_SCALER_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_MAX_SCALER_DEPTH 14

/* The sum of one output's weights. */
#define FOVEA_SCALER_HORIZONTAL_ONE 16384
#define FOVEA_SCALER_VERTICAL_ONE   4096

typedef struct FoveaScaler FoveaScaler;

/* One axis of one plane. Output i is the sum of weights[i * taps + k] * input[positions[i] + k]. */
typedef struct FoveaScalerAxis {
    int input_size, size;
    int taps;
    const int *positions; /* a tap may lie outside the input if its weight is 0 */
    const int16_t *weights;
} FoveaScalerAxis;

typedef struct FoveaScalerParams {
    size_t struct_size;
    FoveaScalerAxis horizontal[2], vertical[2]; /* for luma, then for both chroma planes */
    FoveaLogCallback log;
    void *log_opaque;
} FoveaScalerParams;

#define FOVEA_SCALER_PARAMS_INIT .struct_size = sizeof(FoveaScalerParams)

/*
 * Creates a scaler for FoveaQualityFrame.scalers, which you free with fovea_scaler_close().
 *
 * @return FOVEA_OK, or:
 * - FOVEA_ERROR_INVALID for a bad size, a tap outside the input, or weights with the wrong sum;
 * - FOVEA_ERROR_UNSUPPORTED for downscaling, or for weights that span more than 8 inputs or whose
 *   magnitudes add up to more than twice their sum. Scale such pictures yourself;
 * - FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_scaler_open(FoveaScaler **scaler, const FoveaScalerParams *params);

FOVEA_API void fovea_scaler_close(FoveaScaler **scaler);

#ifdef __cplusplus
}
#endif

#endif
