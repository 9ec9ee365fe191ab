/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ADM's wavelet transform. Part of adm_simd.c. */
#ifndef FOVEA_METRICS_ADM_ADM_WAVELET_SIMD_H
#define FOVEA_METRICS_ADM_ADM_WAVELET_SIMD_H

#include "image/rows.h"
#include "metrics/adm/adm_dsp.h"
#include "simd/simd.h"

/* The four inputs come as two pairs of signed words. */
ALWAYS_INLINE vu32 wavelet(int is_high, vu32 first, vu32 second, uint32_t start)
{
    const int *taps = adm_wavelet[is_high];
    const vdot dot = v_dot_add(v_dot_start(v_splat(start)), first, v_splat_pair(taps[0], taps[1]));

    return v_dot_end(v_dot_add(dot, second, v_splat_pair(taps[2], taps[3])));
}

static void picture_vertical(int16_t *low, int16_t *high, const int16_t *const *rows,
                             AdmRange range)
{
    const uint32_t half = 1 << (ADM_PICTURE_SHIFT - 1);
    const int16_t *r0 = rows[0], *r1 = rows[1], *r2 = rows[2], *r3 = rows[3];
    int16_t *const out[2] = { low, high };

    for (int x = ALIGN_DOWN(range.begin + ROW_MARGIN, WORDS) - ROW_MARGIN; x < range.end;
         x += WORDS) {
        const vu32 a = v_load(r0 + x), b = v_load(r1 + x), c = v_load(r2 + x), d = v_load(r3 + x);
        UNROLL
        for (int is_high = 0; is_high < 2; is_high++) {
            const vu32 even = wavelet(is_high, v_low_halves(a, b), v_low_halves(c, d), half);
            const vu32 odd = wavelet(is_high, v_high_halves(a, b), v_high_halves(c, d), half);
            v_store(out[is_high] + x, v_high_halves(even, odd));
        }
    }
}

static void picture_horizontal(int32_t *approx, const AdmDetail *detail, const int16_t *low,
                               const int16_t *high, AdmRange range)
{
    const uint32_t half = 1 << (ADM_PICTURE_SHIFT - 1);
    const int16_t *const in[2] = { low, high };
    int32_t *const out[2][2] = { { approx, detail->band[ADM_V] },
                                 { detail->band[ADM_H], detail->band[ADM_D] } };

    for (ptrdiff_t x = ALIGN_DOWN(range.begin, LANES); x < range.end; x += LANES) {
        UNROLL
        for (int i = 0; i < 2; i++) {
            const vu32 first = v_load(in[i] + 2 * x - 1), second = v_load(in[i] + 2 * x + 1);
            UNROLL
            for (int is_high = 0; is_high < 2; is_high++)
                v_store(
                    out[i][is_high] + x,
                    v_shift_right_i32(wavelet(is_high, first, second, half), ADM_PICTURE_SHIFT));
        }
    }
}

/*
 * Both filters on 32-bit inputs, whose sums have 48 bits. Each input is 65536 times one signed word
 * plus another. Only the sum of the low words takes part in the rounding.
 */
ALWAYS_INLINE void wavelet_wide(int32_t *low_out, int32_t *high_out, const vu32 *in, int shift)
{
    int32_t *const out[2] = { low_out, high_out };
    vu32 low[2], high[2];

    UNROLL
    for (int i = 0; i < 2; i++) {
        low[i] = v_low_halves(in[2 * i], in[2 * i + 1]);
        high[i] = v_high_halves(in[2 * i] + 0x8000, in[2 * i + 1] + 0x8000);
    }
    UNROLL
    for (int is_high = 0; is_high < 2; is_high++) {
        const vu32 low_sum = wavelet(is_high, low[0], low[1], (1U << shift) >> 1);
        const vu32 high_sum = wavelet(is_high, high[0], high[1], 0);
        v_store(out[is_high], (high_sum << (16 - shift)) + v_shift_right_i32(low_sum, shift));
    }
}

static void band_vertical(int32_t *low, int32_t *high, const int32_t *const *rows, int shift,
                          AdmRange range)
{
    const int32_t *r0 = rows[0], *r1 = rows[1], *r2 = rows[2], *r3 = rows[3];

    /* Only the approximation band of scale 0 has no shift, and it fits in 16 bits. */
    for (int x = ALIGN_DOWN(range.begin, LANES); !shift && x < range.end; x += LANES) {
        const vu32 first = v_low_halves(v_load(r0 + x), v_load(r1 + x));
        const vu32 second = v_low_halves(v_load(r2 + x), v_load(r3 + x));
        v_store(low + x, wavelet(0, first, second, 0));
        v_store(high + x, wavelet(1, first, second, 0));
    }
    for (int x = ALIGN_DOWN(range.begin, LANES); shift && x < range.end; x += LANES) {
        const vu32 in[] = { v_load(r0 + x), v_load(r1 + x), v_load(r2 + x), v_load(r3 + x) };
        wavelet_wide(low + x, high + x, in, shift);
    }
}

ALWAYS_INLINE void wide_horizontal(int32_t *low_out, int32_t *high_out, const int32_t *centre,
                                   int shift)
{
    vu32 in[ADM_TAPS];

    UNROLL
    for (int i = 0; i < ADM_TAPS; i += 2) {
        const vu32 left = v_load(centre + i - 1), right = v_load(centre + i - 1 + LANES);
        in[i] = v_even_lanes(left, right);
        in[i + 1] = v_odd_lanes(left, right);
    }
    wavelet_wide(low_out, high_out, in, shift);
}

static void band_horizontal(int32_t *approx, const AdmDetail *detail, const int32_t *low,
                            const int32_t *high, int shift, AdmRange range)
{
    const AdmDetail out = *detail;

    for (ptrdiff_t x = ALIGN_DOWN(range.begin, LANES); x < range.end; x += LANES) {
        wide_horizontal(approx + x, out.band[ADM_V] + x, low + 2 * x, shift);
        wide_horizontal(out.band[ADM_H] + x, out.band[ADM_D] + x, high + 2 * x, shift);
    }
}

#endif
