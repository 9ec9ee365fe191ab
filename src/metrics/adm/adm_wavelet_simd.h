/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ADM's wavelet transform. Part of adm_simd.c. */
#ifndef FOVEA_METRICS_ADM_ADM_WAVELET_SIMD_H
#define FOVEA_METRICS_ADM_ADM_WAVELET_SIMD_H

#include "image/rows.h"
#include "metrics/adm/adm_dsp.h"
#include "simd/simd.h"

#define FOR_WORD_VECTORS(x, range)                                                                 \
    for (int(x) = ALIGN_DOWN((range).begin, WORDS); (x) < (range).end; (x) += WORDS)

/* The four inputs come as two pairs of signed words. */
ALWAYS_INLINE vu32 wavelet(int is_high, vu32 first, vu32 second, uint32_t start)
{
    const int *taps = adm_wavelet[is_high];
    const vdot dot = v_dot_add(v_dot_start(v_splat(start)), first, v_splat_pair(taps[0], taps[1]));

    return v_dot_end(v_dot_add(dot, second, v_splat_pair(taps[2], taps[3])));
}

/* Both filters down a column of words. sums[0] gets the even columns, and sums[1] the odd ones. */
ALWAYS_INLINE void filter_columns(vu32 sums[2][2], const int16_t *const *rows, int x,
                                  uint32_t start)
{
    const vu32 a = v_load(rows[0] + x), b = v_load(rows[1] + x);
    const vu32 c = v_load(rows[2] + x), d = v_load(rows[3] + x);

    UNROLL
    for (int is_high = 0; is_high < 2; is_high++) {
        sums[0][is_high] = wavelet(is_high, v_low_halves(a, b), v_low_halves(c, d), start);
        sums[1][is_high] = wavelet(is_high, v_high_halves(a, b), v_high_halves(c, d), start);
    }
}

/* `bands` is 2, or 1 for the low-pass filter alone. */
ALWAYS_INLINE void picture_vertical_with(int16_t *low, int16_t *high, const int16_t *const *rows,
                                         AdmRange range, int bands)
{
    const uint32_t half = 1 << (ADM_PICTURE_SHIFT - 1);
    const int16_t *const in[] = { rows[0], rows[1], rows[2], rows[3] };
    int16_t *const out[2] = { low, high };

    for (int x = ALIGN_DOWN(range.begin + ROW_MARGIN, WORDS) - ROW_MARGIN; x < range.end;
         x += WORDS) {
        vu32 sums[2][2];

        filter_columns(sums, in, x, half);
        UNROLL
        for (int i = 0; i < bands; i++)
            v_store(out[i] + x, v_high_halves(sums[0][i], sums[1][i]));
    }
}

static void picture_vertical(int16_t *low, int16_t *high, const int16_t *const *rows,
                             AdmRange range)
{
    if (high)
        picture_vertical_with(low, high, rows, range, 2);
    else
        picture_vertical_with(low, high, rows, range, 1);
}

/* Both filters along a row of words, for LANES outputs from x on. */
ALWAYS_INLINE void filter_row(vu32 *sums, const int16_t *row, ptrdiff_t x, uint32_t start)
{
    const vu32 first = v_load(row + 2 * x - 1), second = v_load(row + 2 * x + 1);

    sums[0] = wavelet(0, first, second, start);
    sums[1] = wavelet(1, first, second, start);
}

ALWAYS_INLINE void picture_horizontal_with(int16_t *approx, const AdmDetail16 *detail,
                                           const int16_t *low, const int16_t *high, AdmRange range,
                                           int bands)
{
    const uint32_t half = 1 << (ADM_PICTURE_SHIFT - 1);
    const int16_t *const in[2] = { low, high };
    int16_t *const out[2][2] = { { approx, detail->band[ADM_V] },
                                 { detail->band[ADM_H], detail->band[ADM_D] } };

    FOR_WORD_VECTORS (x, range) {
        UNROLL
        for (int i = 0; i < bands; i++) {
            vu32 left[2], right[2];

            filter_row(left, in[i], x, half);
            filter_row(right, in[i], x + LANES, half);
            v_store(out[i][0] + x, v_odd_words(left[0], right[0]));
            if (bands == 2)
                v_store(out[i][1] + x, v_odd_words(left[1], right[1]));
        }
    }
}

static void picture_horizontal(int16_t *approx, const AdmDetail16 *detail, const int16_t *low,
                               const int16_t *high, AdmRange range)
{
    if (high)
        picture_horizontal_with(approx, detail, low, high, range, 2);
    else
        picture_horizontal_with(approx, detail, low, high, range, 1);
}

/* Sums of split values have 48 bits. Only the sum of the low words takes part in the rounding. */
ALWAYS_INLINE vu32 join_sums(vu32 high, vu32 low, int shift)
{
    return (high << (16 - shift)) + v_shift_right_i32(low, shift);
}

/* Sums start 2^15 high, so that their high words are rounded. Flipping restores the low words. */
ALWAYS_INLINE void band_vertical_with(const AdmSplit *given, const AdmSplit *rows, int shift,
                                      AdmRange range)
{
    const AdmSplit out[2] = { given[0], given[1] };
    const int16_t *const low[] = { rows[0].low, rows[1].low, rows[2].low, rows[3].low };
    const int16_t *const high[] = { rows[0].high, rows[1].high, rows[2].high, rows[3].high };

    FOR_WORD_VECTORS (x, range) {
        vu32 sums[2][2], high_sums[2][2];

        filter_columns(sums, low, x, 0x8000);
        if (shift)
            filter_columns(high_sums, high, x, 0x8000);
        UNROLL
        for (int i = 0; i < 2; i++) {
            const vu32 even = shift ? join_sums(high_sums[0][i], sums[0][i], 16) : sums[0][i];
            const vu32 odd = shift ? join_sums(high_sums[1][i], sums[1][i], 16) : sums[1][i];

            v_store(out[i].high + x, v_high_halves(even, odd));
            v_store(out[i].low + x, v_flip_words(v_low_halves(even, odd)));
        }
    }
}

static void band_vertical(const AdmSplit *filtered, const AdmSplit *rows, int shift, AdmRange range)
{
    if (shift)
        band_vertical_with(filtered, rows, 16, range);
    else
        band_vertical_with(filtered, rows, 0, range);
}

ALWAYS_INLINE void filter_split_row(vu32 *out, AdmSplit row, int x, int shift)
{
    vu32 low[2], high[2];

    filter_row(low, row.low, x, 1U << (shift - 1));
    filter_row(high, row.high, x, 0);
    out[0] = join_sums(high[0], low[0], shift);
    out[1] = join_sums(high[1], low[1], shift);
}

ALWAYS_INLINE void band_horizontal_with(AdmSplit approx, AdmDetail out, AdmSplit low, AdmSplit high,
                                        int shift, AdmRange range)
{
    FOR_WORD_VECTORS (x, range) {
        vu32 from_low[2][2], from_high[2];

        UNROLL
        for (int h = 0; h < 2; h++) {
            const int at = x + h * LANES;

            filter_split_row(from_low[h], low, at, shift);
            v_store(out.band[ADM_V] + at, from_low[h][1]);
            filter_split_row(from_high, high, at, shift);
            v_store(out.band[ADM_H] + at, from_high[0]);
            v_store(out.band[ADM_D] + at, from_high[1]);
        }
        v_store(approx.low + x, v_even_words(from_low[0][0], from_low[1][0]));
        v_store(approx.high + x, v_odd_words(from_low[0][0] + 0x8000, from_low[1][0] + 0x8000));
    }
}

static void band_horizontal(const AdmSplit *approx, const AdmDetail *detail,
                            const AdmSplit *filtered, int shift, AdmRange range)
{
    if (shift == 15)
        band_horizontal_with(*approx, *detail, filtered[0], filtered[1], 15, range);
    else
        band_horizontal_with(*approx, *detail, filtered[0], filtered[1], 16, range);
}

#endif
