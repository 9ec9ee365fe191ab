/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A vector of columns is summed down the strip, and columns past the block are masked afterwards.
 * A lane holds two pixels or one cell of 2x2, so the filters are dot products of pairs.
 */
#include "metrics/xpsnr/xpsnr_dsp.h"
#include "simd/simd.h"

enum {
    MAX_SHALLOW_DEPTH = 10, /* a lane holds the squared errors of a block's strip */
};

ALWAYS_INLINE vdot zero_dot(void)
{
    return v_dot_start(v_splat(0));
}

/* Keeps the lanes whose first pixel is among the first `count`. */
ALWAYS_INLINE vu32 keep_pairs(vu32 a, int count)
{
    return v_keep(v_first_lanes((count + 1) >> 1), a);
}

ALWAYS_INLINE vu16 first_words(int count)
{
    return (vu16)((vi16)(v_lane_index() * 0x20002 + 0x10000) < (int16_t)count);
}

ALWAYS_INLINE uint64_t shallow_error(const int16_t *const *a, const int16_t *const *b,
                                     XpsnrSpan span, int rows, int shift)
{
    vu32 sum = v_splat(0);

    for (int x = span.begin; x < span.end; x += WORDS) {
        const vu32 mask = (vu32)first_words(span.end - x);

        for (int y = 0; y < rows; y++) {
            const vu32 difference =
                (vu32)(((vi16)v_load(a[y] + x) >> shift) - ((vi16)v_load(b[y] + x) >> shift));

            sum += v_dot_end(v_dot_add(zero_dot(), difference, difference & mask));
        }
    }
    return v_sum_u32(sum) << 2 * shift;
}

/* A difference has 17 bits. Its magnitude is squared as two bytes. */
ALWAYS_INLINE uint64_t deep_error(const int16_t *const *a, const int16_t *const *b, XpsnrSpan span,
                                  int rows)
{
    vdot highs = zero_dot(), mixed = highs, lows = highs;

    for (int x = span.begin; x < span.end; x += WORDS) {
        const vu16 mask = first_words(span.end - x);

        for (int y = 0; y < rows; y++) {
            const vu32 first = v_load(a[y] + x), second = v_load(b[y] + x);
            const vu16 magnitude =
                ((vu16)v_max_i16(first, second) - (vu16)v_min_i16(first, second)) & mask;
            const vu32 high = (vu32)(magnitude >> 8), low = (vu32)(magnitude & 255);

            highs = v_dot_add(highs, high, high);
            mixed = v_dot_add(mixed, high, low);
            lows = v_dot_add(lows, low, low);
        }
    }
    return (v_sum_u32(v_dot_end(highs)) << 16) + (v_sum_u32(v_dot_end(mixed)) << 9) +
           v_sum_u32(v_dot_end(lows));
}

static void error(uint64_t *sums, const int16_t *const *reference, const int16_t *const *distorted,
                  const XpsnrStrip *given)
{
    const XpsnrStrip strip = *given;

    for (int b = 0; b * strip.block < strip.width; b++) {
        const XpsnrSpan span = xpsnr_block(b, strip.block, strip.width);

        sums[b] += strip.depth <= MAX_SHALLOW_DEPTH
                       ? shallow_error(reference, distorted, span, strip.rows, 16 - strip.depth)
                       : deep_error(reference, distorted, span, strip.rows);
    }
}

ALWAYS_INLINE int tap_of(int cell, int row, int column)
{
    return column < 0 ? 0 : xpsnr_high_pass[cell - 1][row][column];
}

/* The filter at the first pixel of each lane, or with an `offset` of 1 at the second. */
ALWAYS_INLINE vu32 high_pass(const int16_t *const *rows, int x, int cell, int offset)
{
    vdot dot = zero_dot();

    UNROLL
    for (int i = 0; i < 3 * cell; i++) {
        UNROLL
        for (int j = 0; j < 2 * cell + 2; j += 2)
            dot = v_dot_add(
                dot, v_load(rows[i] + x + j - cell),
                v_splat_pair(tap_of(cell, i, j - offset), tap_of(cell, i, j + 1 - offset)));
    }
    return v_abs_i32(v_dot_end(dot));
}

ALWAYS_INLINE void spatial_with(XpsnrActivity *sums, const int16_t *const *rows, XpsnrStrip strip,
                                int cell)
{
    for (int b = 0; b * strip.block < strip.width; b++) {
        const XpsnrSpan span =
            xpsnr_inside(xpsnr_block(b, strip.block, strip.width), cell, strip.width);
        vu32 sum = v_splat(0);

        for (int x = span.begin; x < span.end; x += WORDS) {
            vu32 first = v_splat(0), second = first;

            for (int y = 0; y < strip.rows; y += cell) {
                first += high_pass(rows + y, x, cell, 0);
                if (cell == 1)
                    second += high_pass(rows + y, x, cell, 1);
            }
            sum += keep_pairs(first, span.end - x) + keep_pairs(second, span.end - x - 1);
        }
        sums[b].spatial += v_sum_u32(sum);
    }
}

static void spatial(XpsnrActivity *sums, const int16_t *const *rows, const XpsnrStrip *strip)
{
    if (strip->cell == 1)
        spatial_with(sums, rows, *strip, 1);
    else
        spatial_with(sums, rows, *strip, 2);
}

/* `first` and `second` say which pixels of a lane count. */
ALWAYS_INLINE vu32 difference(const int16_t *const *const *frames, int x, int y, int cell,
                              int order, int first, int second)
{
    vdot dot = zero_dot();

    UNROLL
    for (int t = 0; t < order + 1; t++) {
        const int weight = xpsnr_differences[order - 1][t];

        UNROLL
        for (int i = 0; i < cell; i++)
            dot = v_dot_add(dot, v_load(frames[t][y + i] + x),
                            v_splat_pair(first * weight, second * weight));
    }
    return v_abs_i32(v_dot_end(dot));
}

ALWAYS_INLINE void temporal_with(XpsnrActivity *sums, const int16_t *const *const *frames,
                                 XpsnrStrip strip, int cell, int order)
{
    for (int b = 0; b * strip.block < strip.width; b++) {
        const XpsnrSpan span = xpsnr_block(b, strip.block, strip.width);
        vu32 sum = v_splat(0);

        for (int x = span.begin; x < span.end; x += WORDS) {
            vu32 first = v_splat(0), second = first;

            for (int y = 0; y < strip.rows; y += cell) {
                first += difference(frames, x, y, cell, order, 1, cell == 2);
                if (cell == 1)
                    second += difference(frames, x, y, cell, order, 0, 1);
            }
            sum += keep_pairs(first, span.end - x) + keep_pairs(second, span.end - x - 1);
        }
        sums[b].temporal += v_sum_u32(sum);
    }
}

static void temporal(XpsnrActivity *sums, const int16_t *const *const *frames,
                     const XpsnrStrip *strip)
{
    if (strip->cell == 1 && strip->order == 1)
        temporal_with(sums, frames, *strip, 1, 1);
    else if (strip->cell == 1)
        temporal_with(sums, frames, *strip, 1, 2);
    else if (strip->order == 1)
        temporal_with(sums, frames, *strip, 2, 1);
    else
        temporal_with(sums, frames, *strip, 2, 2);
}

const XpsnrDsp SIMD_NAME(fovea_xpsnr_dsp) = { error, spatial, temporal };
