/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/signature_dsp.h"

static void sum_cells(int32_t *sums, const int16_t *upper, const int16_t *lower, int width)
{
    for (int cell = 0; cell < SIGNATURE_COLUMNS; cell++) {
        sums[cell] = 0;
        for (int x = signature_edge(cell, width); x < signature_edge(cell + 1, width); x++)
            sums[cell] += upper[x] + lower[x];
    }
}

static uint64_t energy(const int16_t *a, const int16_t *b, int count)
{
    uint64_t sum = 0;

    for (int x = 0; x < count; x++) {
        const int64_t difference =
            (a[x] >> SIGNATURE_DROPPED_BITS) - (b[x] >> SIGNATURE_DROPPED_BITS);
        sum += difference * difference;
    }
    return sum;
}

static int32_t dot(const int16_t *a, const int16_t *b, int count)
{
    int32_t sum = 0;

    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

const SignatureDsp fovea_signature_dsp_c = { sum_cells, energy, dot };
