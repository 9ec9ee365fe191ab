/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/hdr/resampler_dsp.h"

#include "image/rows.h"

static void horizontal(int16_t *out, const int16_t *row, const ResampleAxis *axis, int depth)
{
    for (int x = 0; x < axis->size; x++) {
        const int16_t *in = row + axis->positions[x];
        int sum = resample_bias(axis->offset, depth);

        for (int i = 0; i < axis->pairs; i++)
            sum += resample_pair(axis->weights[i * axis->stride + x], in[2 * i], in[2 * i + 1]);
        out[x] = (int16_t)resample_result(sum, depth);
    }
}

static void vertical(int16_t *out, const int16_t *const *rows, const ResampleAxis *axis, int y,
                     int depth, int width)
{
    for (int x = 0; x < width; x++) {
        int sum = resample_bias(axis->offset, depth);

        for (int i = 0; i < axis->pairs; i++)
            sum += resample_pair(axis->weights[i * axis->stride + y], rows[2 * i][x],
                                 rows[2 * i + 1][x]);
        out[x] = (int16_t)resample_result(sum, depth);
    }
}

static void store(uint16_t *out, const int16_t *row, int width)
{
    for (int x = 0; x < width; x++)
        out[x] = uncentred(row[x]);
}

const ResamplerDsp fovea_resampler_dsp_c = { horizontal, vertical, store };
