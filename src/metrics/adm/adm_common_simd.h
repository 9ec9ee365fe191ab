/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steps that scale 0 shares with the other scales, in 32-bit lanes. Part of adm_simd.c. */
#ifndef FOVEA_METRICS_ADM_ADM_COMMON_SIMD_H
#define FOVEA_METRICS_ADM_ADM_COMMON_SIMD_H

#include "metrics/adm/adm_dsp.h"
#include "simd/simd.h"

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
 * apply_gain_limit() of adm_dsp.c for an integer limit, where aligned. From `cap` up, the product
 * exceeds any coefficient.
 */
ALWAYS_INLINE vu32 apply_gain_limit(vu32 restored, vu32 distorted, vu32 aligned, uint32_t limit)
{
    const uint32_t cap = INT32_MAX / limit + 1;
    const vu32 sign = v_shift_right_i32(distorted, 31);
    const vu32 amplified = v_min_u32(v_abs_i32(restored), v_splat(cap)) * limit;
    const vu32 limited = (v_min_u32(amplified, v_abs_i32(distorted)) ^ sign) - sign;

    return (limited & aligned) | (restored & ~aligned);
}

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

enum {
    EXCESS_COLUMNS = 1024
};

/* By how much signals exceed their thresholds. Most are masked, so the rest are packed together. */
typedef struct Excess {
    _Alignas(FOVEA_ALIGNMENT) uint32_t values[ADM_BANDS][EXCESS_COLUMNS + LANES];
} Excess;

/* Returns the list's new length. */
ALWAYS_INLINE size_t list_excess(uint32_t *values, size_t count, vu32 signal, vu32 threshold)
{
    const vmask shows = v_less_i32(threshold, signal);

    v_store(values + count, v_compress(shows, signal - threshold));
    return count + v_mask_count(shows);
}

ALWAYS_INLINE void add_cubes(uint64_t *sums, Excess *excess, const size_t *counts,
                             const AdmCube *cubes)
{
    UNROLL
    for (int b = 0; b < ADM_BANDS; b++)
        v_store(excess->values[b] + counts[b], v_splat(0));
    UNROLL
    for (int b = 0; b < ADM_BANDS; b++) {
        vu64 total = { 0 };

        for (size_t i = 0; i < counts[b]; i += LANES)
            total += cubes_of(v_load(excess->values[b] + i), cubes[b]);
        sums[b] += v_sum_u64(total);
    }
}

#endif
