/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Powers of positive, normal numbers, written with lanes.h. The C library's functions are slow and
 * differ between machines. The polynomials are minimax fits.
 */
#ifndef FOVEA_SIMD_POWERS_H
#define FOVEA_SIMD_POWERS_H

#include "simd/lanes.h"

enum {
    MANTISSA_BITS = 23,
    ROOT_HALF_BITS = 0x3f3504f3, /* the square root of one half */
};

/* The polynomial is within 3e-7. */
ALWAYS_INLINE lf32 l_log2(lf32 x)
{
    static const float terms[] = { 1.44269967F,  -0.721375883F, 0.480465025F, -0.35896185F,
                                   0.297262609F, -0.272698015F, 0.170634508F };
    const li32 exponent = (l_bits(x) - ROOT_HALF_BITS) >> MANTISSA_BITS;
    const lf32 excess = l_from_bits(l_bits(x) - l_shift_left(exponent, MANTISSA_BITS)) - 1;

    return l_fma(excess, l_polynomial(excess, terms, COUNT_OF(terms)), l_to_f32(exponent));
}

/* 2^(x * factor), which must be a normal number. */
ALWAYS_INLINE lf32 l_exp2_product(lf32 x, float factor)
{
    static const float terms[] = {
        1, 0.693147004F, 0.240222424F, 0.0555073358F, 0.00967151299F, 0.00132647273F
    };
    /* Adding this rounds to an integer, which ends up in the low bits of the sum. */
    const float rounder = 0x1.8p23F;
    const lf32 integer = l_linear(x, factor, rounder);
    const lf32 fraction = l_scale_add(x, factor, rounder - integer);

    return l_from_bits(l_bits(l_polynomial(fraction, terms, COUNT_OF(terms))) +
                       l_shift_left(l_bits(integer), MANTISSA_BITS));
}

/* The relative error is below 1e-6, for results from 0.001 to 1000. */
ALWAYS_INLINE lf32 l_pow(lf32 x, float power)
{
    return l_exp2_product(l_log2(x), power);
}

/* The relative error is below 3e-7. */
ALWAYS_INLINE lf32 l_cbrt(lf32 x)
{
    /* (1 - residual)^(-2/3), for a residual of at most 0.103. */
    static const float terms[] = {
        1, 0.666666746F, 0.555529952F, 0.493785948F, 0.459095299F, 0.430042386F
    };
    /* A float's bits are nearly its logarithm, so this is about x^(-1/3). */
    const lf32 inverse =
        l_from_bits(l_to_i32(l_linear(l_to_f32(l_bits(x)), -1.0F / 3, (float)0x54a1f000)));
    const lf32 guess = x * inverse * inverse;
    const lf32 residual = l_fma(-guess, inverse, l_splat(1));

    return guess * l_polynomial(residual, terms, COUNT_OF(terms));
}

#endif
