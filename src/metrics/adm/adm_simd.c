/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * ADM's kernels in vector code. This file has those of scales 1 to 3, with one position in each
 * 32-bit lane.
 *
 * Kernels copy the structs that they are given: a store through a row could otherwise change them,
 * as far as the compiler knows.
 */
#include "metrics/adm/adm_common_simd.h"
#include "metrics/adm/adm_dsp.h"
#include "metrics/adm/adm_scale0_simd.h"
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
            m->aligned[at] = -ADM_IS_ALIGNED_AT(reference_rows, &m->distorted, at);
    }
}

static void match(const AdmMatch *given, const AdmDetail *given_reference, AdmRange range)
{
    const AdmMatch m = *given;
    const AdmDetail reference_rows = *given_reference;

    FOR_VECTORS (x, range) {
        vu32 reference[ADM_BANDS], distorted[ADM_BANDS];

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            reference[b] = v_load(reference_rows.band[b] + x);
            distorted[b] = v_load(m.distorted.band[b] + x);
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

/* The caller must subtract 1 from both fractions. */
ALWAYS_INLINE Weighted weigh_coarse(vu32 part, uint32_t factor)
{
    const uint64_t half = UINT64_C(1) << 31;
    const vu32 weighted = v_abs_i32(v_mul_round_i32(part, v_splat(factor), ADM_WEIGHT_SHIFT));

    return (Weighted){ weighted, v_mul_shift_u32(weighted, v_splat(ADM_THIRTIETH), half, 32),
                       v_mul_shift_u32(weighted, v_splat(ADM_FIFTEENTH), half, 32) };
}

/* Both parts at once, since each is the other's masker. What is not stored is not computed. */
ALWAYS_INLINE void weigh_rows(const AdmWeighted *given, AdmMatch m, AdmWeights w, AdmRange range,
                              int parts)
{
    const uint32_t limit = (uint32_t)w.gain_limit;
    const AdmWeighted out[ADM_PARTS] = { given[0], given[parts - 1] };

    FOR_VECTORS (x, range) {
        vu32 thirtieths[ADM_PARTS] = { { 0 } }, fifteenths[ADM_PARTS] = { { 0 } };

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            const vu32 distorted = v_load(m.distorted.band[b] + x);
            vu32 restored = v_load(m.restored.band[b] + x);

            if (limit > 1)
                restored = apply_gain_limit(restored, distorted, v_load(m.aligned + x), limit);
            UNROLL
            for (int part = 0; part < ADM_PARTS; part++) {
                const vu32 value = part == ADM_RESTORED ? restored : distorted - restored;
                const Weighted weighted = weigh_coarse(value, w.factor[b]);

                if (part < parts)
                    v_store(out[part].signal.band[b] + x, weighted.signal);
                thirtieths[!part] += weighted.thirtieth;
                fifteenths[!part] += weighted.fifteenth;
            }
        }
        UNROLL
        for (int part = 0; part < parts; part++) {
            v_store(out[part].spread + x, thirtieths[part] - ADM_BANDS);
            v_store(out[part].centre + x, fifteenths[part] - thirtieths[part]);
        }
    }
}

static void weigh(const AdmWeighted *out, const AdmMatch *m, const AdmWeights *w, AdmRange range)
{
    if (w->gain_limit != (int)w->gain_limit) /* no published model has such a limit */
        fovea_adm_dsp_c.weigh(out, m, w, range);
    else if (w->parts == 1)
        weigh_rows(out, *m, *w, range, 1);
    else
        weigh_rows(out, *m, *w, range, ADM_PARTS);
}

/* ---- Energies ---- */

ALWAYS_INLINE vu32 spread_of_column(const AdmWeighted *rows, int x)
{
    return v_load(rows[0].spread + x) + v_load(rows[1].spread + x) + v_load(rows[2].spread + x);
}

static void masked_energy(uint64_t *sums, const AdmWeighted *const *given, const AdmCube *cubes,
                          AdmRange range)
{
    const AdmWeighted rows[] = { *given[0], *given[1], *given[2] };
    int x = ALIGN_DOWN(range.begin, LANES);
    vu32 before = spread_of_column(rows, x - LANES), here = spread_of_column(rows, x);
    Excess excess;

    memset(sums, 0, ADM_BANDS * sizeof(*sums));
    while (x < range.end) {
        size_t counts[ADM_BANDS] = { 0 };

        for (const int end = MIN(x + EXCESS_COLUMNS, range.end); x < end; x += LANES) {
            const vu32 after = spread_of_column(rows, x + LANES);
            const vu32 around = v_previous_lanes(before, here) + here + v_next_lanes(here, after);
            const vu32 threshold =
                replace_outside(around + v_load(rows[1].centre + x), INT32_MAX, x, range);

            UNROLL
            for (int b = 0; b < ADM_BANDS; b++)
                counts[b] = list_excess(excess.values[b], counts[b],
                                        v_load(rows[1].signal.band[b] + x), threshold);
            before = here;
            here = after;
        }
        add_cubes(sums, &excess, counts, cubes);
    }
}

static void energy(uint64_t *sums, const AdmDetail *detail, const AdmCube *cube, AdmRange range)
{
    vu64 totals[ADM_BANDS] = { { 0 } };

    FOR_VECTORS (x, range) {
        UNROLL
        for (int b = 0; b < ADM_BANDS; b++)
            totals[b] += cubes_of(
                replace_outside(v_abs_i32(v_load(detail->band[b] + x)), 0, x, range), *cube);
    }
    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = v_sum_u64(totals[b]);
}

const AdmDsp SIMD_NAME(fovea_adm_dsp) = ADM_DSP_TABLE;
