/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * ADM's kernels for scale 0, with one position in each 16-bit word. Where they need 32 bits, the
 * even and the odd positions take a vector each. Part of adm_simd.c.
 */
#ifndef FOVEA_METRICS_ADM_ADM_SCALE0_SIMD_H
#define FOVEA_METRICS_ADM_ADM_SCALE0_SIMD_H

#include <math.h>

#include "metrics/adm/adm_common_simd.h"
#include "metrics/adm/adm_wavelet_simd.h"

ALWAYS_INLINE vu32 splat_word(int value)
{
    return v_splat_pair(value, value);
}

ALWAYS_INLINE vu32 add_words(vu32 a, vu32 b)
{
    return (vu32)((vu16)a + (vu16)b);
}

ALWAYS_INLINE vu32 subtract_words(vu32 a, vu32 b)
{
    return (vu32)((vu16)a - (vu16)b);
}

ALWAYS_INLINE vu32 dot_words(vu32 a, vu32 b)
{
    return v_dot_end(v_dot_add(v_dot_start(v_splat(0)), a, b));
}

ALWAYS_INLINE vu32 widen(vu32 words, int is_odd)
{
    return v_shift_right_i32(is_odd ? words : words << 16, 16);
}

/* All ones at the positions within the range. Only a row's first and last vectors have others. */
ALWAYS_INLINE vu32 words_inside(int x, AdmRange range)
{
    if (__builtin_expect(x >= range.begin && x + WORDS <= range.end, 1))
        return v_splat(UINT32_MAX);
    const vi16 at = (vi16)(v_lane_index() * 0x20002 + 0x10000) + (int16_t)x;

    return (vu32)((at >= (int16_t)range.begin) & (at < (int16_t)range.end));
}

/*
 * Returns all ones where the details are aligned. The test is |cross| <= tan(1 degree) * dot, from
 * exact products. The roundings of adm_is_aligned() add up to 2^-22, but act on 1 - cos^2, so they
 * can move that tangent by 2^-11.3 of itself. Positions within 2^-11 get the exact test.
 */
ALWAYS_INLINE vu32 find_aligned16(const AdmDetail16 *reference, const AdmDetail16 *distorted, int x)
{
    const float tangent = (float)sqrt(1 / ADM_COS2_LIMIT - 1), margin = 0x1p-11F;
    const vu32 rh = v_load(reference->band[ADM_H] + x), rv = v_load(reference->band[ADM_V] + x);
    const vu32 dh = v_load(distorted->band[ADM_H] + x), dv = v_load(distorted->band[ADM_V] + x);
    const vu32 minus_dh = subtract_words(v_splat(0), dh);
    vu32 leads[2];
    vf32 closeness = v_splat_f32(0);

    UNROLL
    for (int odd = 0; odd < 2; odd++) {
        const vu32 own = odd ? v_high_halves(rh, rv) : v_low_halves(rh, rv);
        const vf32 dot =
            v_i32_to_f32(dot_words(own, odd ? v_high_halves(dh, dv) : v_low_halves(dh, dv)));
        const vf32 cross = v_i32_to_f32(v_abs_i32(
            dot_words(own, odd ? v_high_halves(dv, minus_dh) : v_low_halves(dv, minus_dh))));
        const vf32 lead = v_fma_f32(dot, v_splat_f32(tangent), -cross);

        leads[odd] = (vu32)lead;
        closeness = (vf32)((vu32)closeness | (vu32)v_fma_f32(cross, v_splat_f32(-margin),
                                                             (vf32)((vu32)lead & INT32_MAX)));
    }
    if (__builtin_expect(!v_any_bits((vu32)closeness, ~(uint32_t)INT32_MAX), 1))
        return ~(vu32)((vi16)v_high_halves(leads[0], leads[1]) >> 15);

    int16_t exact[WORDS];
    for (int i = 0; i < WORDS; i++)
        exact[i] = (int16_t)-ADM_IS_ALIGNED_AT(reference, distorted, x + i);
    return v_load(exact);
}

/* Only thin white lines on black, and their like, have such large details. */
static __attribute__((noinline)) void restore_large(vu32 *restored, const AdmDetail16 *reference,
                                                    const AdmDetail16 *distorted, int x,
                                                    uint32_t limit)
{
    const vu32 aligned = find_aligned16(reference, distorted, x);

    for (int b = 0; b < ADM_BANDS; b++) {
        vu32 halves[2];

        for (int odd = 0; odd < 2; odd++) {
            const vu32 own = widen(v_load(distorted->band[b] + x), odd), mask = widen(aligned, odd);
            const vu32 plain = restore(widen(v_load(reference->band[b] + x), odd), own, mask);

            halves[odd] = apply_gain_limit(plain, own, mask, limit);
        }
        restored[b] = v_low_halves(halves[0], halves[1]);
    }
}

/*
 * Below SMALL_REFERENCE, the restored detail is the distorted one, limited to lie between 0 and the
 * reference. Where they are aligned, the reference counts `limit` times.
 */
ALWAYS_INLINE void restore16(vu32 *restored, const AdmDetail16 *reference,
                             const AdmDetail16 *distorted, int x, int with_gain, int limit)
{
    const vu32 zero = v_splat(0);
    vu32 bounds[ADM_BANDS], magnitudes = zero, gain = zero, cap = zero;

    UNROLL
    for (int b = 0; b < ADM_BANDS; b++) {
        bounds[b] = v_load(reference->band[b] + x);
        magnitudes |= v_abs_i16(bounds[b]);
    }
    if (__builtin_expect(v_any_bits(magnitudes, (uint16_t)-SMALL_REFERENCE * 0x10001U), 0)) {
        vu32 large[ADM_BANDS];

        restore_large(large, reference, distorted, x, limit);
        memcpy(restored, large, sizeof(large));
        return;
    }
    if (with_gain) {
        const vu32 aligned = find_aligned16(reference, distorted, x);

        gain = (splat_word(limit - 1) & aligned) + splat_word(1);
        /* Times the limit, the cap still exceeds any detail. */
        cap = v_min_u16(splat_word(INT16_MAX / limit) | ~aligned, splat_word(INT16_MAX));
    }
    UNROLL
    for (int b = 0; b < ADM_BANDS; b++) {
        const vu32 own = v_load(distorted->band[b] + x);
        vu32 bound = bounds[b];

        if (with_gain)
            bound = (vu32)((vu16)v_max_i16(v_min_i16(bound, cap), subtract_words(zero, cap)) *
                           (vu16)gain);
        restored[b] = v_max_i16(v_min_i16(bound, own), v_min_i16(v_max_i16(bound, own), zero));
    }
}

/* adm_weigh()'s weighted masker, as a magnitude. A factor has 16 bits, and no sign. */
ALWAYS_INLINE vu32 masker_size(vu32 part, int factor, int band)
{
    if (band != ADM_D)
        return v_abs_i16(add_words(v_mul_round_i16(part, splat_word(factor - 0x8000)), part));

    /* Its bias makes the product round up to 16 bits, so the negated product rounds down. */
    const vu32 negated = subtract_words(v_splat(0), part);
    const vu32 high = add_words(v_mulhi_i16(negated, splat_word(factor)),
                                negated & splat_word(-(factor >= 0x8000)));
    return v_abs_i16(v_round_shift_i16(high, 1));
}

/* By how much a multiple of 2^-12 exceeds `whole`, as a factor for v_mul_round_i16(). */
#define FRACTION_OF(multiple, whole)                                                               \
    splat_word(((multiple) - ((whole) << ADM_SCALE0_FRACTION_BITS))                                \
               << (15 - ADM_SCALE0_FRACTION_BITS))

ALWAYS_INLINE void store_part(const AdmWeighted16 *out, const vu32 *signal, const vu32 *masker,
                              const int32_t *factors, int x)
{
    vu32 sizes = v_splat(0), thirtieths = sizes, fifteenths = sizes;

    UNROLL
    for (int b = 0; b < ADM_BANDS; b++) {
        const vu32 size = masker_size(masker[b], factors[b], b);

        sizes = add_words(sizes, size);
        thirtieths =
            add_words(thirtieths, v_mul_round_i16(size, FRACTION_OF(ADM_SCALE0_THIRTIETH, 1)));
        fifteenths =
            add_words(fifteenths, v_mul_round_i16(size, FRACTION_OF(ADM_SCALE0_FIFTEENTH, 2)));
        v_store(out->signal.band[b] + x, v_abs_i16(signal[b]));
    }
    v_store(out->spread + x, add_words(sizes, thirtieths));
    v_store(out->centre + x, add_words(sizes, subtract_words(fifteenths, thirtieths)));
}

ALWAYS_INLINE void weigh16_with(const AdmWeighted16 *given, const AdmDetail16 *reference_rows,
                                const AdmDetail16 *distorted_rows, AdmWeights w, AdmRange range,
                                int with_gain)
{
    const AdmWeighted16 out[ADM_PARTS] = { given[0], given[w.parts - 1] };
    const AdmDetail16 reference = *reference_rows, distorted = *distorted_rows;

    FOR_WORD_VECTORS (x, range) {
        vu32 restored[ADM_BANDS], additive[ADM_BANDS];

        restore16(restored, &reference, &distorted, x, with_gain, (int)w.gain_limit);
        UNROLL
        for (int b = 0; b < ADM_BANDS; b++)
            additive[b] = subtract_words(v_load(distorted.band[b] + x), restored[b]);
        store_part(&out[ADM_RESTORED], restored, additive, w.factor, x);
        if (w.parts > ADM_ADDITIVE)
            store_part(&out[ADM_ADDITIVE], additive, restored, w.factor, x);
    }
}

static void weigh16(const AdmWeighted16 *out, const AdmDetail16 *reference,
                    const AdmDetail16 *distorted, const AdmWeights *w, AdmRange range)
{
    if (w->gain_limit != (int)w->gain_limit) /* no published model has such a limit */
        fovea_adm_dsp_c.weigh16(out, reference, distorted, w, range);
    else if (w->gain_limit > 1)
        weigh16_with(out, reference, distorted, *w, range, 1);
    else
        weigh16_with(out, reference, distorted, *w, range, 0);
}

/* The spreads of three rows, for the even and the odd columns. */
typedef struct ColumnSums {
    vu32 even, odd;
} ColumnSums;

ALWAYS_INLINE ColumnSums sum_columns(const AdmWeighted16 *rows, int x)
{
    const vu32 a = v_load(rows[0].spread + x), b = v_load(rows[1].spread + x);
    const vu32 c = v_load(rows[2].spread + x), odd = (a >> 16) + (b >> 16) + (c >> 16);

    return (ColumnSums){ a + b + c - (odd << 16), odd };
}

/* Lists one band's excess over the thresholds of the even and the odd columns. */
ALWAYS_INLINE size_t list_excess16(uint32_t *values, size_t count, vu32 signal, int factor,
                                   const vu32 *thresholds, int band)
{
    const int shift = adm_scale0_threshold_shift[band];
    const vu32 low = (vu32)((vu16)signal * (uint16_t)factor);
    const vu32 high = v_mulhi_u16(signal, splat_word(factor));

    UNROLL
    for (int odd = 0; odd < 2; odd++) {
        /* Only the diagonal band's shift can overflow. No signal reaches the limit. */
        const vu32 threshold = band == ADM_D
                                   ? v_min_u32(thresholds[odd], v_splat(INT32_MAX >> shift))
                                   : thresholds[odd];

        count = list_excess(values, count, odd ? v_high_halves(low, high) : v_low_halves(low, high),
                            threshold << shift);
    }
    return count;
}

static void masked_energy16(uint64_t *sums, const AdmWeighted16 *const *given,
                            const int32_t *given_factors, const AdmCube *cubes, AdmRange range)
{
    const AdmWeighted16 rows[] = { *given[0], *given[1], *given[2] };
    const int32_t factors[] = { given_factors[0], given_factors[1], given_factors[2] };
    int x = ALIGN_DOWN(range.begin, WORDS);
    ColumnSums before = sum_columns(rows, x - WORDS), here = sum_columns(rows, x);
    Excess excess;

    memset(sums, 0, ADM_BANDS * sizeof(*sums));
    while (x < range.end) {
        size_t counts[ADM_BANDS] = { 0 };

        for (const int end = MIN(x + EXCESS_COLUMNS, range.end); x < end; x += WORDS) {
            const ColumnSums after = sum_columns(rows, x + WORDS);
            const vu32 both = here.even + here.odd, centre = v_load(rows[1].centre + x);
            const vu32 inside = words_inside(x, range);
            const vu32 thresholds[2] = {
                both + v_previous_lanes(before.odd, here.odd) + (centre & UINT16_MAX),
                both + v_next_lanes(here.even, after.even) + (centre >> 16),
            };

            UNROLL
            for (int b = 0; b < ADM_BANDS; b++)
                counts[b] = list_excess16(excess.values[b], counts[b],
                                          v_load(rows[1].signal.band[b] + x) & inside, factors[b],
                                          thresholds, b);
            before = here;
            here = after;
        }
        add_cubes(sums, &excess, counts, cubes);
    }
}

/* A sum of signed lanes. It can overflow them, but the sum of their high words cannot. */
typedef struct WideSum {
    vu32 wrapped, high;
} WideSum;

ALWAYS_INLINE void add_wide(WideSum *sum, vu32 a)
{
    sum->wrapped += a;
    sum->high += v_shift_right_i32(a, 16);
}

ALWAYS_INLINE vu64 wide_total(WideSum sum)
{
    const vu32 low = sum.wrapped - (sum.high << 16);

    return ((vu64)low & UINT32_MAX) + ((vu64)low >> 32) +
           v_part_mul_i(v_part(sum.high, 0), v_part(v_splat(0x10000), 0)) +
           v_part_mul_i(v_part(sum.high, 1), v_part(v_splat(0x10000), 0));
}

/* A square is 2^15 times its rounded high part, plus a signed rest. Both fit in a word. */
static void energy16(uint64_t *sums, const AdmDetail16 *detail, AdmRange range)
{
    WideSum high[ADM_BANDS] = { { { 0 }, { 0 } } }, low[ADM_BANDS] = { { { 0 }, { 0 } } };

    FOR_WORD_VECTORS (x, range) {
        const vu32 inside = words_inside(x, range);

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            const vu32 size = v_abs_i16(v_load(detail->band[b] + x)) & inside;
            const vi16 rest = (vi16)((vu16)size * (vu16)size << 1) >> 1;

            add_wide(&high[b], dot_words(v_mul_round_i16(size, size), size));
            add_wide(&low[b], dot_words((vu32)rest, size));
        }
    }
    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = v_sum_u64((wide_total(high[b]) << 15) + wide_total(low[b]));
}

#endif
