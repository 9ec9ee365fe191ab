/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * ADM's kernels in vector code, one position in each 32-bit lane.
 *
 * Kernels copy the structs that they are given: a store through a row could otherwise change them,
 * as far as the compiler knows.
 */
#include "metrics/adm/adm_dsp.h"
#include "metrics/adm/adm_wavelet_simd.h"
#include "simd/simd.h"

#define FOR_VECTORS(x, range)                                                                      \
    for (int(x) = ALIGN_DOWN((range).begin, LANES); (x) < (range).end; (x) += LANES)

/* Only a row's first and last vectors have lanes outside. */
ALWAYS_INLINE vu32 replace_outside(vu32 a, uint32_t replacement, int x, AdmRange range)
{
    if (__builtin_expect(x >= range.begin && x + LANES <= range.end, 1))
        return a;
    return v_select(v_first_lanes(range.end - x) & ~v_first_lanes(range.begin - x), a,
                    v_splat(replacement));
}

/* ---- Matching ---- */

/* `value`, limited to lie between 0 and `bound`, which may have either sign. */
ALWAYS_INLINE vu32 between_zero_and(vu32 bound, vu32 value)
{
    const vu32 zero = v_splat(0);
    return v_min_i32(v_max_i32(value, v_min_i32(bound, zero)), v_max_i32(bound, zero));
}

/*
 * Below this magnitude the errors of the ratio, times the reference, stay under half a unit. The
 * restored value is then exactly the distorted one, limited by the reference.
 */
enum {
    SMALL_REFERENCE = 1 << (ADM_RATIO_BITS - 1)
};

/* adm_restore() for any magnitude, limited to the distorted value where aligned. */
ALWAYS_INLINE vu32 restore(vu32 reference, vu32 distorted, vu32 aligned)
{
    enum {
        ONE = 1 << ADM_RATIO_BITS,
        FLOAT_BIAS = 127,
        FLOAT_MANTISSA_BITS = 23,
    };
    const vu32 magnitude = v_abs_i32(reference);
    /* If the float rounds up to a power of two, one more bit is dropped, to the same effect. */
    const vu32 exponent = (vu32)v_i32_to_f32(magnitude) >> FLOAT_MANTISSA_BITS;
    const vu32 dropped = v_max_i32(exponent - (FLOAT_BIAS + ADM_RATIO_BITS - 1), v_splat(0));
    const vu32 leading = v_max_i32((((magnitude << 1) >> dropped) + 1) >> 1, v_splat(1));

    /* A float quotient is the right one or one too many, which leaves a negative remainder. */
    vu32 reciprocal = v_f32_to_i32((float)(ONE * ONE) / v_i32_to_f32(leading));
    reciprocal += v_shift_right_i32(ONE * ONE - reciprocal * leading, 31);

    /* The distorted value, signed like the reference and clamped where the ratio is certainly 1. */
    const vu32 sign = v_shift_right_i32(reference, 31);
    const vu32 toward = v_max_i32((distorted ^ sign) - sign, v_splat(0));
    const vu32 scaled = v_min_u32(toward, v_splat(ONE) << dropped) << (16 - dropped);
    const vu32 ratio = v_mul_shift_u32(reciprocal << 1, scaled, UINT64_C(1) << 31, 32);
    const vu32 large = v_mul_round_i32(v_min_i32(ratio, v_splat(ONE)), reference, ADM_RATIO_BITS);
    const vu32 bound = toward | ~aligned;
    const vu32 kept = v_select(v_less_i32(magnitude, v_splat(SMALL_REFERENCE)),
                               v_min_u32(magnitude, toward), v_min_u32(v_abs_i32(large), bound));

    return (kept ^ sign) - sign;
}

/*
 * The direction test in single precision. Returns the lanes that are too close to the limit for
 * that.
 *
 * Near the limit nothing cancels in the sums. Each side of the comparison is then off by at most
 * ten roundings of 2^-24, and each side of the exact test by two: 24 in all, and the margin is 32.
 */
ALWAYS_INLINE unsigned estimate_aligned(int32_t *aligned, const vu32 *reference,
                                        const vu32 *distorted)
{
    const float margin = 0x1p-19F;
    const vf32 rh = v_i32_to_f32(reference[ADM_H]), rv = v_i32_to_f32(reference[ADM_V]);
    const vf32 dh = v_i32_to_f32(distorted[ADM_H]), dv = v_i32_to_f32(distorted[ADM_V]);
    const vf32 dot = v_fma_f32(rh, dh, rv * dv);
    const vf32 limit =
        v_fma_f32(rh, rh, rv * rv) * v_fma_f32(dh, dh, dv * dv) * (float)ADM_COS2_LIMIT;
    const vf32 lead = v_fma_f32(dot, (vf32)((vu32)dot & INT32_MAX), -limit);

    v_store(aligned, v_select(v_less_f32(lead, v_splat_f32(0)), v_splat(0), v_splat(UINT32_MAX)));
    return v_mask_bits(v_less_f32((vf32)((vu32)lead & INT32_MAX), limit * margin));
}

ALWAYS_INLINE void find_aligned(const AdmMatch *m, const AdmDetail *reference_rows,
                                const vu32 *reference, const vu32 *distorted, int x, AdmRange range)
{
    for (unsigned ambiguous = estimate_aligned(m->aligned + x, reference, distorted); ambiguous;
         ambiguous &= ambiguous - 1) {
        const int at = x + __builtin_ctz(ambiguous);
        if (at >= range.begin && at < range.end)
            m->aligned[at] = -adm_is_aligned(reference_rows, &m->distorted, at);
    }
}

static void match(const AdmMatch *given, const AdmDetail *given_reference, int with_gain,
                  AdmRange range)
{
    const AdmMatch m = *given;
    const AdmDetail reference_rows = *given_reference;

    FOR_VECTORS (x, range) {
        vu32 reference[ADM_BANDS], distorted[ADM_BANDS], magnitudes = { 0 };

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            reference[b] = v_load(reference_rows.band[b] + x);
            distorted[b] = v_load(m.distorted.band[b] + x);
            magnitudes |= v_abs_i32(reference[b]);
        }
        /* Nearly all of scale 0. No rounding overshoots there, so the direction changes nothing. */
        if (!v_any_bits(magnitudes, -SMALL_REFERENCE)) {
            UNROLL
            for (int b = 0; b < ADM_BANDS; b++)
                v_store(m.restored.band[b] + x, between_zero_and(reference[b], distorted[b]));
            if (with_gain)
                find_aligned(&m, &reference_rows, reference, distorted, x, range);
            continue;
        }
        find_aligned(&m, &reference_rows, reference, distorted, x, range);
        UNROLL
        for (int b = 0; b < ADM_BANDS; b++)
            v_store(m.restored.band[b] + x,
                    restore(reference[b], distorted[b], v_load(m.aligned + x)));
    }
}

/* ---- Weighting ---- */

/* One part of one band, as the signal and as the masker of the other part. */
typedef struct Weighted {
    vu32 signal, thirtieth, fifteenth;
} Weighted;

/* At scale 0 every product fits in 32 bits. */
ALWAYS_INLINE Weighted weigh_scale0(vu32 part, uint32_t factor, int band)
{
    const uint32_t half = 1 << (ADM_SCALE0_FRACTION_BITS - 1);
    const vu32 product = part * factor;
    const vu32 weighted = v_abs_i32(
        v_shift_right_i32(product + adm_scale0_masker_bias[band], adm_scale0_masker_shift[band]));
    /* The weighted masker fits in a word. */
    const vu32 scaled = v_dot_end(
        v_dot_add(v_dot_start(v_splat(half / 2)), weighted, v_splat(ADM_SCALE0_THIRTIETH)));

    return (Weighted){ v_abs_i32(product), (scaled + half / 2) >> ADM_SCALE0_FRACTION_BITS,
                       scaled >> (ADM_SCALE0_FRACTION_BITS - 1) };
}

/* The caller must subtract 1 from both fractions. */
ALWAYS_INLINE Weighted weigh_coarse(vu32 part, uint32_t factor)
{
    const uint64_t half = UINT64_C(1) << 31;
    const vu32 weighted = v_abs_i32(v_mul_round_i32(part, v_splat(factor), ADM_WEIGHT_SHIFT));

    return (Weighted){ weighted, v_mul_shift_u32(weighted, v_splat(ADM_THIRTIETH), half, 32),
                       v_mul_shift_u32(weighted, v_splat(ADM_FIFTEENTH), half, 32) };
}

/*
 * apply_gain_limit() of adm_dsp.c for an integer limit. From `cap` up, the product exceeds any
 * coefficient.
 */
ALWAYS_INLINE vu32 apply_gain_limit(vu32 restored, vu32 distorted, uint32_t limit, uint32_t cap,
                                    int is_scale0)
{
    if (is_scale0)
        return between_zero_and(restored * limit, distorted);

    const vu32 sign = v_shift_right_i32(distorted, 31);
    const vu32 amplified = v_min_u32(v_abs_i32(restored), v_splat(cap)) * limit;
    return (v_min_u32(amplified, v_abs_i32(distorted)) ^ sign) - sign;
}

/* Both parts at once, since each is the other's masker. What is not stored is not computed. */
ALWAYS_INLINE void weigh_rows(const AdmWeighted *given, AdmMatch m, AdmWeights w, AdmRange range,
                              int is_scale0, int parts)
{
    const uint32_t limit = (uint32_t)w.gain_limit, cap = INT32_MAX / limit + 1;
    const AdmWeighted out[ADM_PARTS] = { given[0], given[parts - 1] };

    FOR_VECTORS (x, range) {
        vu32 thirtieths[ADM_PARTS] = { { 0 } }, fifteenths[ADM_PARTS] = { { 0 } };

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            const vu32 distorted = v_load(m.distorted.band[b] + x);
            vu32 restored = v_load(m.restored.band[b] + x);

            if (limit > 1) {
                const vu32 aligned = v_load(m.aligned + x);
                restored =
                    (apply_gain_limit(restored, distorted, limit, cap, is_scale0) & aligned) |
                    (restored & ~aligned);
            }
            UNROLL
            for (int part = 0; part < ADM_PARTS; part++) {
                const vu32 value = part == ADM_RESTORED ? restored : distorted - restored;
                const Weighted weighted = is_scale0 ? weigh_scale0(value, w.factor[b], b)
                                                    : weigh_coarse(value, w.factor[b]);

                if (part < parts)
                    v_store(out[part].signal.band[b] + x, weighted.signal);
                thirtieths[!part] += weighted.thirtieth;
                fifteenths[!part] += weighted.fifteenth;
            }
        }
        UNROLL
        for (int part = 0; part < parts; part++) {
            v_store(out[part].spread + x,
                    is_scale0 ? thirtieths[part] : thirtieths[part] - ADM_BANDS);
            v_store(out[part].centre + x, fifteenths[part] - thirtieths[part]);
        }
    }
}

static void weigh(const AdmWeighted *out, const AdmMatch *m, const AdmWeights *w, AdmRange range)
{
    if (w->gain_limit != (int)w->gain_limit) /* no published model has such a limit */
        fovea_adm_dsp_c.weigh(out, m, w, range);
    else if (w->scale == 0 && w->parts == 1)
        weigh_rows(out, *m, *w, range, 1, 1);
    else if (w->scale == 0)
        weigh_rows(out, *m, *w, range, 1, ADM_PARTS);
    else if (w->parts == 1)
        weigh_rows(out, *m, *w, range, 0, 1);
    else
        weigh_rows(out, *m, *w, range, 0, ADM_PARTS);
}

/* ---- Energies ---- */

/* The cube of 0 is 0. The shifts come as vectors, which x86 takes in one operation, not two. */
ALWAYS_INLINE vu64 cubes_of(vu32 e, AdmCube cube)
{
    const vu64 zero = { 0 };
    const uint64_t half = (UINT64_C(1) << cube.cube_shift) >> 1;
    vu64 sum = zero;

    UNROLL
    for (int i = 0; i < 2; i++) {
        const vpart part = v_part(e, i);
        const vu64 square = (v_part_mul_u(part, part) + cube.square_bias) >> cube.square_shift;
        sum += (v_part_mul_u(v_part_of_low(square), part) + half) >> cube.cube_shift;
    }
    return sum;
}

ALWAYS_INLINE vu32 spread_of_column(const AdmWeighted *rows, int x)
{
    return v_load(rows[0].spread + x) + v_load(rows[1].spread + x) + v_load(rows[2].spread + x);
}

enum {
    EXCESS_COLUMNS = 1024
};

/* By how much signals exceed their thresholds, for those that do. */
typedef struct Excess {
    _Alignas(FOVEA_ALIGNMENT) uint32_t values[ADM_BANDS][EXCESS_COLUMNS + LANES];
    size_t counts[ADM_BANDS];
} Excess;

ALWAYS_INLINE void list_excess(Excess *excess, const AdmWeighted *rows, int is_scale0, int first,
                               AdmRange range)
{
    vu32 before = spread_of_column(rows, first - LANES), here = spread_of_column(rows, first);
    size_t counts[ADM_BANDS] = { 0 };

    for (int x = first; x < MIN(first + EXCESS_COLUMNS, range.end); x += LANES) {
        const vu32 after = spread_of_column(rows, x + LANES);
        const vu32 around = v_previous_lanes(before, here) + here + v_next_lanes(here, after);
        const vu32 threshold =
            replace_outside(around + v_load(rows[1].centre + x), INT32_MAX, x, range);

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            const int shift = adm_scale0_threshold_shift[b];
            const vu32 signal = v_load(rows[1].signal.band[b] + x);
            /* No signal reaches the largest threshold that can be shifted. */
            const vu32 scaled =
                is_scale0 ? v_min_u32(threshold, v_splat(INT32_MAX >> shift)) << shift : threshold;
            const vmask shows = v_less_i32(scaled, signal);

            v_store(excess->values[b] + counts[b], v_compress(shows, signal - scaled));
            counts[b] += v_mask_count(shows);
        }
        before = here;
        here = after;
    }
    UNROLL
    for (int b = 0; b < ADM_BANDS; b++) {
        v_store(excess->values[b] + counts[b], v_splat(0));
        excess->counts[b] = counts[b];
    }
}

/* Most signals are masked, so the rest are packed together before they are cubed. */
ALWAYS_INLINE void masked_energy_rows(uint64_t *sums, const AdmWeighted *const *given,
                                      int is_scale0, const AdmCube *cubes, AdmRange range)
{
    const AdmWeighted rows[] = { *given[0], *given[1], *given[2] };
    vu64 totals[ADM_BANDS] = { { 0 } };
    Excess excess;

    for (int x = ALIGN_DOWN(range.begin, LANES); x < range.end; x += EXCESS_COLUMNS) {
        list_excess(&excess, rows, is_scale0, x, range);
        UNROLL
        for (int b = 0; b < ADM_BANDS; b++)
            for (size_t i = 0; i < excess.counts[b]; i += LANES)
                totals[b] += cubes_of(v_load(excess.values[b] + i), cubes[b]);
    }
    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = v_sum_u64(totals[b]);
}

static void masked_energy(uint64_t *sums, const AdmWeighted *const *rows, int scale,
                          const AdmCube *cubes, AdmRange range)
{
    if (scale == 0)
        masked_energy_rows(sums, rows, 1, cubes, range);
    else
        masked_energy_rows(sums, rows, 0, cubes, range);
}

ALWAYS_INLINE void energy_rows(uint64_t *sums, const AdmDetail *detail, AdmCube cube,
                               AdmRange range)
{
    vu64 totals[ADM_BANDS] = { { 0 } };

    FOR_VECTORS (x, range) {
        UNROLL
        for (int b = 0; b < ADM_BANDS; b++)
            totals[b] += cubes_of(
                replace_outside(v_abs_i32(v_load(detail->band[b] + x)), 0, x, range), cube);
    }
    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = v_sum_u64(totals[b]);
}

static void energy(uint64_t *sums, const AdmDetail *detail, const AdmCube *cube, AdmRange range)
{
    if (cube->square_bias || cube->square_shift || cube->cube_shift)
        energy_rows(sums, detail, *cube, range);
    else
        energy_rows(sums, detail, (AdmCube){ 0 }, range);
}

const AdmDsp SIMD_NAME(fovea_adm_dsp) = {
    picture_vertical,
    picture_horizontal,
    band_vertical,
    band_horizontal,
    match,
    weigh,
    masked_energy,
    energy,
};
