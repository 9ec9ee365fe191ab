/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The upscaler's kernels. A lane holds two signed words, the first in its low half. Kernels may
 * read and write SCALER_SLACK entries past the end of any array.
 */
#ifndef FOVEA_IMAGE_SCALER_DSP_H
#define FOVEA_IMAGE_SCALER_DSP_H

#include <stdint.h>

#include "base/cpu.h"

enum {
    SCALER_MAX_PAIRS = 4, /* of taps */
    SCALER_SLACK = 64,
    SCALER_ROW_SHIFT = 15,    /* takes a row's sums to 15 bits */
    SCALER_COLUMN_SHIFT = 11, /* takes a column's sums to 16 bits */
};

typedef struct ScalerAxis {
    int input_size, size;
    int pairs;
    int32_t *positions; /* of each first tap. From one output to the next they rise by 0 or 1 */
    uint32_t *weights[SCALER_MAX_PAIRS]; /* [pair][output] */
} ScalerAxis;

typedef struct ScalerDsp {
    /*
     * Scales a row of rows.h. Each lane of `out` gets the second word of the lane in `above`, and
     * then the result. `scratch` has a lane for each input.
     */
    void (*horizontal)(uint32_t *out, const uint32_t *above, const int16_t *row, uint32_t *scratch,
                       const ScalerAxis *axis);

    /*
     * Weights `pairs` of those rows, and rounds to a row of rows.h with this depth. Unlike other
     * kernels here, it writes exactly `width` samples.
     */
    void (*vertical)(int16_t *out, const uint32_t *const *rows, const uint32_t *weights, int pairs,
                     int depth, int width);
} ScalerDsp;

DECLARE_DSP(ScalerDsp, fovea_scaler_dsp);

#endif
