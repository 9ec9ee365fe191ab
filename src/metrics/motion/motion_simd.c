/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Motion's kernel in vector code.
 *
 * A difference of two samples has 17 bits. Nearly always it fits in 16, being less than half the
 * range, and one plane of words is enough. A tile where it does not is done again with two planes.
 */
#include "image/window_simd.h"
#include "metrics/motion/motion_dsp.h"

enum {
    ROWS = MOTION_STRIP_ROWS,
    INPUT_PAIRS = MOTION_INPUT_ROWS / 2,
    TILE_COLUMNS = 640,
    TILE_STRIDE = TILE_COLUMNS + 2 * ROW_MARGIN + WORDS,
};

/* Rows blurred down the columns, from ROW_MARGIN columns left of the tile. */
typedef struct WordPlane {
    vu32 rows[ROWS][TILE_STRIDE / WORDS];
} WordPlane;

typedef struct Span {
    const int16_t *const *earlier, *const *later;
    int x, columns, rows;
} Span;

ALWAYS_INLINE int vectors_vertical(Span span)
{
    return (ROW_MARGIN + ALIGN_UP(span.columns, WORDS) + MOTION_RADIUS + WORDS - 1) / WORDS;
}

ALWAYS_INLINE void load_column(vu32 *out, const int16_t *const *rows, int x)
{
    UNROLL
    for (int y = 0; y < MOTION_INPUT_ROWS; y++)
        out[y] = v_load(rows[y] + x - ROW_MARGIN);
}

/* sums[0] gets the even columns and sums[1] the odd ones. */
ALWAYS_INLINE void filter_vertical(const vu32 *rows, uint32_t start, vu32 sums[2][ROWS])
{
    UNROLL
    for (int odd = 0; odd < 2; odd++) {
        vu32 pairs[INPUT_PAIRS];
        UNROLL
        for (int i = 0; i < INPUT_PAIRS; i++)
            pairs[i] = odd ? v_high_halves(rows[2 * i], rows[2 * i + 1])
                           : v_low_halves(rows[2 * i], rows[2 * i + 1]);
        window_filter(&motion_window, pairs + MOTION_RADIUS / 2, ROWS / 2, start, sums[odd]);
    }
}

/* Returns whether every difference fitted in 16 bits. */
ALWAYS_INLINE int narrow_vertical(WordPlane *out, Span span)
{
    vu32 overflow = { 0 };

    for (int v = 0; v < vectors_vertical(span); v++) {
        vu32 rows[MOTION_INPUT_ROWS], later[MOTION_INPUT_ROWS], sums[2][ROWS];

        load_column(rows, span.earlier, span.x + v * WORDS);
        load_column(later, span.later, span.x + v * WORDS);
        UNROLL
        for (int y = 0; y < MOTION_INPUT_ROWS; y++) {
            const vu32 saturated = v_sub_saturate_i16(rows[y], later[y]);
            rows[y] = (vu32)((vu16)rows[y] - (vu16)later[y]);
            overflow |= rows[y] ^ saturated;
        }
        filter_vertical(rows, WINDOW_HALF, sums);
        UNROLL
        for (int y = 0; y < ROWS; y++)
            out->rows[y][v] = v_high_halves(sums[0][y], sums[1][y]);
    }
    return !v_any_bits(overflow, UINT32_MAX);
}

/* Blurs each picture alone and subtracts the sums. The result is 2 * halves + bits. */
ALWAYS_INLINE void wide_vertical(WordPlane *halves, WordPlane *bits, Span span)
{
    for (int v = 0; v < vectors_vertical(span); v++) {
        vu32 rows[MOTION_INPUT_ROWS], earlier[2][ROWS], later[2][ROWS];

        load_column(rows, span.earlier, span.x + v * WORDS);
        filter_vertical(rows, WINDOW_HALF, earlier);
        load_column(rows, span.later, span.x + v * WORDS);
        filter_vertical(rows, 0, later);
        UNROLL
        for (int y = 0; y < ROWS; y++) {
            vu32 half[2];
            UNROLL
            for (int odd = 0; odd < 2; odd++) {
                /* Half of a 33-bit difference, rounded down, without leaving 32 bits. */
                const vu32 a = earlier[odd][y], b = later[odd][y];
                half[odd] = v_shift_right_i32(a ^ b, 1) - (~a & b);
            }
            halves->rows[y][v] = v_high_halves(half[0], half[1]);
            bits->rows[y][v] = (vu32)((vu16)v_low_halves(half[0], half[1]) >> 15);
        }
    }
}

ALWAYS_INLINE void filter_horizontal(const WordPlane *plane, int y, int x, uint32_t start,
                                     vu32 *sums)
{
    const int16_t *centre = (const int16_t *)plane->rows[y] + ROW_MARGIN + x;
    const vu32 pairs[] = { v_load(centre - 2), v_load(centre), v_load(centre + 2) };

    window_filter(&motion_window, pairs + 1, 1, start, sums);
}

/* If `bits` is NULL, `words` holds the complete values. */
ALWAYS_INLINE uint64_t sum_horizontal(const WordPlane *words, const WordPlane *bits, Span span)
{
    vu64 total = { 0 };

    for (int x = 0; x < span.columns; x += WORDS) {
        vu32 magnitudes[2] = { { 0 }, { 0 } };

        for (int y = 0; y < span.rows; y++) {
            vu32 sums[2], bit_sums[2];
            filter_horizontal(words, y, x, bits ? 0 : WINDOW_HALF, sums);
            if (bits)
                filter_horizontal(bits, y, x, WINDOW_HALF, bit_sums);
            UNROLL
            for (int odd = 0; odd < 2; odd++)
                magnitudes[odd] += v_abs_i32(
                    bits ? v_shift_right_i32(sums[odd] + (bit_sums[odd] >> 1), WINDOW_BITS - 1)
                         : v_shift_right_i32(sums[odd], WINDOW_BITS));
        }
        const int left = span.columns - x;
        const vu64 both = (vu64)(v_keep(v_first_lanes((left + 1) / 2), magnitudes[0]) +
                                 v_keep(v_first_lanes(left / 2), magnitudes[1]));
        total += (both & UINT32_MAX) + (both >> 32);
    }
    return v_sum_u64(total);
}

static uint64_t difference(const int16_t *const *earlier, const int16_t *const *later, int width,
                           int height)
{
    uint64_t sum = 0;

    for (int x = 0; x < width; x += TILE_COLUMNS) {
        const Span span = { earlier, later, x, MIN(width - x, TILE_COLUMNS), height };
        WordPlane words, bits;

        if (narrow_vertical(&words, span)) {
            sum += sum_horizontal(&words, NULL, span);
        } else {
            wide_vertical(&words, &bits, span);
            sum += sum_horizontal(&words, &bits, span);
        }
    }
    return sum;
}

const MotionDsp SIMD_NAME(fovea_motion_dsp) = { difference };
