/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Arithmetic on one number, or on a vector of them. A kernel that is written over these names is
 * plain C in a _dsp.c file and vector code in a _simd.c file. Floating-point results then agree
 * bit for bit, since every lane goes through the same correctly rounded steps.
 *
 * GPU kernels take the same names from shaders/common/lanes.h, so a _math.h file serves them too.
 *
 * lf32 and li32 have C's operators. A loop advances by LANES, and may run past its last column.
 */
#ifndef FOVEA_SIMD_LANES_H
#define FOVEA_SIMD_LANES_H

#if defined(SIMD_avx2) || defined(SIMD_avxvnni) || defined(SIMD_avx512) ||                         \
    defined(SIMD_avx512bw) || defined(SIMD_neon)
#include "simd/lanes_vector.h"
#else
#include "simd/lanes_scalar.h"
#endif

ALWAYS_INLINE lf32 l_load(const float *source)
{
    lf32 a;
    memcpy(&a, source, sizeof(a));
    return a;
}

ALWAYS_INLINE void l_store(float *target, lf32 a)
{
    memcpy(target, &a, sizeof(a));
}

ALWAYS_INLINE li32 l_load_i32(const int32_t *source)
{
    li32 a;
    memcpy(&a, source, sizeof(a));
    return a;
}

ALWAYS_INLINE void l_store_i32(int32_t *target, li32 a)
{
    memcpy(target, &a, sizeof(a));
}

ALWAYS_INLINE void l_add_to(float *target, lf32 a)
{
    l_store(target, l_load(target) + a);
}

ALWAYS_INLINE lf32 l_splat(float value)
{
    return value - (lf32){ 0 };
}

ALWAYS_INLINE li32 l_bits(lf32 a)
{
    li32 bits;
    memcpy(&bits, &a, sizeof(a));
    return bits;
}

ALWAYS_INLINE lf32 l_from_bits(li32 bits)
{
    lf32 a;
    memcpy(&a, &bits, sizeof(a));
    return a;
}

ALWAYS_INLINE lf32 l_abs(lf32 a)
{
    return l_from_bits(l_bits(a) & INT32_MAX);
}

/* `a`, negated where the sign bit of `sign` is set. */
ALWAYS_INLINE lf32 l_times_sign(lf32 a, lf32 sign)
{
    return l_from_bits(l_bits(a) ^ (l_bits(sign) & INT32_MIN));
}

ALWAYS_INLINE lf32 l_at_least(lf32 a, float bound)
{
    return l_max(a, l_splat(bound));
}

/* These two are exact for equal arguments, unlike a GPU's division and square root. */
ALWAYS_INLINE lf32 l_ratio(lf32 a, lf32 b)
{
    return a / b;
}

ALWAYS_INLINE lf32 l_geometric_mean(lf32 a, lf32 b)
{
    return l_sqrt(a * b);
}

/* a * factor + b, and a * factor + term, with one rounding. */
ALWAYS_INLINE lf32 l_scale_add(lf32 a, float factor, lf32 b)
{
    return l_fma(a, l_splat(factor), b);
}

ALWAYS_INLINE lf32 l_linear(lf32 a, float factor, float term)
{
    return l_fma(a, l_splat(factor), l_splat(term));
}

/* terms[i] is the coefficient of x^i. */
ALWAYS_INLINE lf32 l_polynomial(lf32 x, const float *terms, int count)
{
    lf32 sum = l_splat(terms[count - 1]);

    UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = l_fma(sum, x, l_splat(terms[i]));
    return sum;
}

/* Returns the dot product of three inputs and weights, plus an offset. */
ALWAYS_INLINE lf32 l_mix(const lf32 *in, const float *weights, float offset)
{
    return l_scale_add(in[2], weights[2],
                       l_scale_add(in[1], weights[1], l_linear(in[0], weights[0], offset)));
}

#endif
