/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/scaler_dsp.h"

#include <fovea/scaler.h>

#include "base/util.h"
#include "image/rows_dsp.h"

static int weigh_pair(int first, int second, uint32_t weights)
{
    return first * (int16_t)weights + second * (int16_t)(weights >> 16);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the vector code writes to it
static void horizontal(uint32_t *out, const uint32_t *above, const int16_t *row, uint32_t *scratch,
                       const ScalerAxis *axis)
{
    (void)scratch;
    for (int x = 0; x < axis->size; x++) {
        const int16_t *in = row + axis->positions[x];
        int sum = SAMPLE_CENTRE * FOVEA_SCALER_HORIZONTAL_ONE;

        for (int i = 0; i < axis->pairs; i++, in += 2)
            sum += weigh_pair(in[0], in[1], axis->weights[i][x]);
        out[x] = above[x] >> 16 | (uint32_t)MIN(sum >> SCALER_ROW_SHIFT, INT16_MAX) << 16;
    }
}

static void vertical(int16_t *out, const uint32_t *const *rows, const uint32_t *weights, int pairs,
                     int depth, int width)
{
    const int unused_bits = 16 - depth, shift = SCALER_COLUMN_SHIFT + unused_bits;

    for (int x = 0; x < width; x++) {
        int sum = 1 << (shift - 1);

        for (int i = 0; i < pairs; i++)
            sum += weigh_pair((int16_t)rows[i][x], (int16_t)(rows[i][x] >> 16), weights[i]);
        out[x] =
            (int16_t)((CLAMP(sum >> shift, 0, (1 << depth) - 1) << unused_bits) - SAMPLE_CENTRE);
    }
}

const ScalerDsp fovea_scaler_dsp_c = { horizontal, vertical };
