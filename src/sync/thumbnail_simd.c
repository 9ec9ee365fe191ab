/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "simd/simd.h"
#include "sync/thumbnail_dsp.h"

/* A dot product with (weight, 0) is cheaper than a 32-bit multiply. */
static void add_row(int32_t *sums, const int16_t *row, int weight, int width)
{
    const vu32 weights = v_splat_pair(weight, 0);

    for (int x = 0; x < width; x += LANES)
        v_store(sums + x, v_dot_end(v_dot_add(v_dot_start(v_load(sums + x)), v_widen_words(row + x),
                                              weights)));
}

const ThumbnailDsp SIMD_NAME(fovea_thumbnail_dsp) = { add_row };
