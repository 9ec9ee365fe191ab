/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When upscaling, the inputs of a vector's outputs fit in one vector, so a permute gathers them. */
#include <fovea/scaler.h>

#include "image/rows_dsp.h"
#include "image/scaler_dsp.h"
#include "simd/simd.h"

ALWAYS_INLINE void horizontal_with(uint32_t *out, const uint32_t *above, const uint32_t *inputs,
                                   ScalerAxis axis, int pairs)
{
    for (int x = 0; x < axis.size; x += LANES) {
        const int first = axis.positions[x];
        const vu32 index = v_load(axis.positions + x) - first;
        vdot dot = v_dot_start(v_splat(SAMPLE_CENTRE * FOVEA_SCALER_HORIZONTAL_ONE));

        UNROLL
        for (int i = 0; i < SCALER_MAX_PAIRS; i++)
            if (i < pairs)
                dot = v_dot_add(dot, v_permute(v_load(inputs + first + 2 * i), index),
                                v_load(axis.weights[i] + x));
        const vu32 sum = v_min_i32(v_dot_end(dot), v_splat(INT16_MAX << SCALER_ROW_SHIFT));

        v_store(out + x, v_high_halves(v_load(above + x), sum << (16 - SCALER_ROW_SHIFT)));
    }
}

static void horizontal(uint32_t *out, const uint32_t *above, const int16_t *row, uint32_t *scratch,
                       const ScalerAxis *axis)
{
    const int count = axis->input_size;

    for (int x = 0; x < count; x += LANES)
        v_store(scratch + x, v_low_halves(v_widen_words(row + x), v_widen_words(row + x + 1)));
    if (axis->pairs == 2) /* bicubic */
        horizontal_with(out, above, scratch, *axis, 2);
    else
        horizontal_with(out, above, scratch, *axis, axis->pairs);
}

ALWAYS_INLINE void vertical_with(int16_t *out, const uint32_t *const *given,
                                 const uint32_t *weights, int pairs, int depth, int width)
{
    const int unit = 1 << (16 - depth);
    const vu32 start = v_splat((unit / 2 - SAMPLE_CENTRE) * (1 << SCALER_COLUMN_SHIFT));
    const uint32_t *rows[SCALER_MAX_PAIRS];
    vu32 factors[SCALER_MAX_PAIRS];

    UNROLL
    for (int i = 0; i < SCALER_MAX_PAIRS; i++) {
        rows[i] = given[MIN(i, pairs - 1)];
        factors[i] = v_splat(weights[MIN(i, pairs - 1)]);
    }
    /* The last vector overlaps the one before. */
    for (int next = 0; next < width; next += WORDS) {
        const int x = MIN(next, width - WORDS);
        vu32 halves[2];

        UNROLL
        for (int h = 0; h < 2; h++) {
            vdot dot = v_dot_start(start);

            UNROLL
            for (int i = 0; i < SCALER_MAX_PAIRS; i++)
                if (i < pairs)
                    dot = v_dot_add(dot, v_load(rows[i] + x + h * LANES), factors[i]);
            halves[h] = v_shift_right_i32(v_dot_end(dot), SCALER_COLUMN_SHIFT);
        }
        v_store(out + x, v_pack_saturate_i16(halves[0], halves[1]) & v_splat_pair(-unit, -unit));
    }
}

static void vertical(int16_t *out, const uint32_t *const *rows, const uint32_t *weights, int pairs,
                     int depth, int width)
{
    if (width < WORDS)
        fovea_scaler_dsp_c.vertical(out, rows, weights, pairs, depth, width);
    else if (pairs == 2)
        vertical_with(out, rows, weights, 2, depth, width);
    else
        vertical_with(out, rows, weights, pairs, depth, width);
}

const ScalerDsp SIMD_NAME(fovea_scaler_dsp) = { horizontal, vertical };
