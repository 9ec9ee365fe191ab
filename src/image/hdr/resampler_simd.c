/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every filter is a dot product of pairs of words. The cases differ in how a lane gets its pairs.
 */
#include "image/hdr/resampler_dsp.h"
#include "simd/lanes.h"

/* Calls a function with the usual counts of pairs as constants, so that its loops unroll. */
#define WITH_PAIRS(function, pairs, ...)                                                           \
    do {                                                                                           \
        if ((pairs) == 1)                                                                          \
            function(1, __VA_ARGS__);                                                              \
        else if ((pairs) == 2)                                                                     \
            function(2, __VA_ARGS__);                                                              \
        else if ((pairs) == 6)                                                                     \
            function(6, __VA_ARGS__);                                                              \
        else                                                                                       \
            function(pairs, __VA_ARGS__);                                                          \
    } while (0)

ALWAYS_INLINE vdot start_sum(const ResampleAxis *axis, int depth)
{
    return v_dot_start(v_splat(resample_bias(axis->offset, depth)));
}

ALWAYS_INLINE vu32 end_sum(vdot dot)
{
    return v_shift_right_i32(v_dot_end(dot), RESAMPLE_WEIGHT_BITS);
}

ALWAYS_INLINE vu32 to_depth(vu32 words, int depth)
{
    return words & v_splat_pair(-(1 << (16 - depth)), -(1 << (16 - depth)));
}

ALWAYS_INLINE void broadcast_weights(vu32 *weights, const ResampleAxis *axis, int output, int pairs)
{
    for (int i = 0; i < pairs; i++)
        weights[i] = v_splat(axis->weights[i * axis->stride + output]);
}

/* A vector of outputs with the same weights, each from its own column of `rows`. */
ALWAYS_INLINE vu32 filter_columns(const int16_t *const *rows, int x, const vu32 *weights, int pairs,
                                  vdot start)
{
    vdot first = start, second = start;

    for (int i = 0; i < pairs; i++) {
        const vu32 a = v_load(rows[2 * i] + x), b = v_load(rows[2 * i + 1] + x);

        first = v_dot_add(first, v_zip_words(a, b, 0), weights[i]);
        second = v_dot_add(second, v_zip_words(a, b, 1), weights[i]);
    }
    return v_pack_zipped(end_sum(first), end_sum(second));
}

ALWAYS_INLINE void vertical_with(int pairs, int16_t *out, const int16_t *const *given,
                                 const ResampleAxis *axis, int y, int depth, int width)
{
    const vdot start = start_sum(axis, depth);
    const int16_t *rows[2 * RESAMPLE_MAX_PAIRS];
    vu32 weights[RESAMPLE_MAX_PAIRS];

    broadcast_weights(weights, axis, y, pairs);
    for (int i = 0; i < pairs; i++) {
        rows[2 * i] = given[2 * i];
        rows[2 * i + 1] = given[2 * i + 1];
    }
    for (int x = 0; x < width; x += WORDS)
        v_store(out + x, to_depth(filter_columns(rows, x, weights, pairs, start), depth));
}

static void vertical(int16_t *out, const int16_t *const *rows, const ResampleAxis *axis, int y,
                     int depth, int width)
{
    WITH_PAIRS(vertical_with, axis->pairs, out, rows, axis, y, depth, width);
}

/* When halving, the lanes of a plain load are the pairs. */
ALWAYS_INLINE void halve(int pairs, int16_t *out, const int16_t *row, const ResampleAxis *axis,
                         int depth)
{
    const vdot start = start_sum(axis, depth);
    const int16_t *in = row + axis->positions[0];
    vu32 weights[RESAMPLE_MAX_PAIRS];

    broadcast_weights(weights, axis, 0, pairs);
    for (int x = 0, size = axis->size; x < size; x += WORDS) {
        vdot first = start, second = start;

        for (int i = 0; i < pairs; i++) {
            first = v_dot_add(first, v_load(in + 2 * (x + i)), weights[i]);
            second = v_dot_add(second, v_load(in + 2 * (x + i) + WORDS), weights[i]);
        }
        v_store(out + x, to_depth(v_pack_saturate_i16(end_sum(first), end_sum(second)), depth));
    }
}

/* With a short period, all vectors have the same weights and the same pattern of inputs. */
ALWAYS_INLINE void repeat(int pairs, int16_t *out, const int16_t *row, const ResampleAxis *axis,
                          int depth)
{
    const vdot start = start_sum(axis, depth);
    const vpicks picks = v_picks(axis->positions);
    const int advance = axis->positions[LANES] - axis->positions[0];
    vu32 weights[RESAMPLE_MAX_PAIRS];

    for (int i = 0; i < pairs; i++)
        weights[i] = v_load(axis->weights + i * axis->stride);
    for (int x = 0, size = axis->size; x < size; x += WORDS, row += 2 * advance) {
        vdot first = start, second = start;

        for (int i = 0; i < pairs; i++) {
            first = v_dot_add(first, v_pick_pairs(row + 2 * i, picks), weights[i]);
            second = v_dot_add(second, v_pick_pairs(row + 2 * i + advance, picks), weights[i]);
        }
        v_store(out + x, to_depth(v_pack_saturate_i16(end_sum(first), end_sum(second)), depth));
    }
}

/* Inputs that lie too far apart for one load are gathered. */
ALWAYS_INLINE void with_tables(int pairs, int16_t *out, const int16_t *row, ResampleAxis axis,
                               int depth, int gathers)
{
    for (int x = 0; x < axis.size; x += WORDS) {
        vu32 halves[2];

        UNROLL
        for (int h = 0; h < 2; h++) {
            const int32_t *positions = axis.positions + x + h * LANES;
            const vpicks picks = v_picks(positions);
            vdot dot = start_sum(&axis, depth);

            for (int i = 0; i < pairs; i++) {
                const int16_t *in = row + 2 * i;

                dot =
                    v_dot_add(dot,
                              gathers ? (vu32)l_gather((const uint16_t *)in, l_load_i32(positions))
                                      : v_pick_pairs(in, picks),
                              v_load(axis.weights + i * axis.stride + x + h * LANES));
            }
            halves[h] = end_sum(dot);
        }
        v_store(out + x, to_depth(v_pack_saturate_i16(halves[0], halves[1]), depth));
    }
}

static void horizontal(int16_t *out, const int16_t *row, const ResampleAxis *axis, int depth)
{
    if (axis->max_step > 2)
        with_tables(axis->pairs, out, row, *axis, depth, 1);
    else if (axis->period == 1 && axis->max_step == 2)
        WITH_PAIRS(halve, axis->pairs, out, row, axis, depth);
    else if (axis->period && axis->size > WORDS)
        WITH_PAIRS(repeat, axis->pairs, out, row, axis, depth);
    else
        WITH_PAIRS(with_tables, axis->pairs, out, row, *axis, depth, 0);
}

static void store(uint16_t *out, const int16_t *row, int width)
{
    for (int x = 0; x < width; x += WORDS)
        v_store(out + x, v_flip_words(v_load(row + x)));
}

const ResamplerDsp SIMD_NAME(fovea_resampler_dsp) = { horizontal, vertical, store };
