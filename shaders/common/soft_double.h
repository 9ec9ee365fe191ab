/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Double-precision arithmetic on positive numbers, emulated with integers. libvmaf's integer
 * metrics contain a few double roundings, and many GPUs have slow doubles or none. Kernels estimate
 * first, and use this only where the estimate could round either way.
 */
#ifndef FOVEA_SHADERS_COMMON_SOFT_DOUBLE_H
#define FOVEA_SHADERS_COMMON_SOFT_DOUBLE_H

#include "shaders/common/kernel_c.h"

ENUM(SOFT_DOUBLE_BITS = 53, FLOAT_BITS = 24);

/* mantissa * 2^exponent. The mantissa has exactly SOFT_DOUBLE_BITS. */
STRUCT(SoftDouble)
{
    uint64_t mantissa;
    int exponent;
};

/* A double of at least 1, in a form that kernels can take as an argument. */
STRUCT(Factor)
{
    uint64_t mantissa;
    int exponent;
    uint32_t integer; /* rounded down */
};

/* To nearest, ties to even. `is_inexact` says that the true mantissa is a fraction larger. */
ALWAYS_INLINE SoftDouble soft_rounded(uint64_t mantissa, bool is_inexact, int exponent, int bits)
{
    const int dropped = MAX(floor_log2(mantissa) + 1 - bits, 0);
    uint64_t kept = mantissa >> dropped;

    if (dropped > 0) {
        const uint64_t remain = mantissa - (kept << dropped), tie = U64(1) << (dropped - 1);

        if (remain > tie || (remain == tie && (is_inexact || (kept & U64(1)) != U64(0))))
            kept++;
    }
    const int raised = SOFT_DOUBLE_BITS - 1 - floor_log2(kept);
    const SoftDouble result = { raised < 0 ? kept >> 1 : kept << raised,
                                exponent + dropped - raised };
    return result;
}

ALWAYS_INLINE SoftDouble soft_of(uint32_t integer)
{
    return soft_rounded(U64(integer), false, 0, SOFT_DOUBLE_BITS);
}

ALWAYS_INLINE SoftDouble soft_product(SoftDouble a, SoftDouble b)
{
    const uint64_t a_low = U64(U32(a.mantissa)), a_high = a.mantissa >> 32;
    const uint64_t b_low = U64(U32(b.mantissa)), b_high = b.mantissa >> 32;
    const uint64_t low = a_low * b_low, middle = a_high * b_low + a_low * b_high + (low >> 32);

    /* The top 64 of its 106 bits. */
    return soft_rounded((a_high * b_high << 22) + (middle >> 10),
                        (U32(middle) << 22 | U32(low)) != 0U, a.exponent + b.exponent + 42,
                        SOFT_DOUBLE_BITS);
}

ALWAYS_INLINE SoftDouble soft_quotient(SoftDouble a, SoftDouble b)
{
    const int bits = SOFT_DOUBLE_BITS + 2;
    uint64_t quotient = U64(0), remain = a.mantissa;

    for (int i = 0; i <= bits; i++) {
        const bool fits = remain >= b.mantissa;

        quotient = 2U * quotient + U64(fits);
        remain = 2U * (fits ? remain - b.mantissa : remain);
    }
    return soft_rounded(quotient, remain != U64(0), a.exponent - b.exponent - bits,
                        SOFT_DOUBLE_BITS);
}

ALWAYS_INLINE bool soft_is_less(SoftDouble a, SoftDouble b)
{
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.mantissa < b.mantissa;
}

/* `a` must be below 2^53. */
ALWAYS_INLINE uint64_t soft_floor(SoftDouble a)
{
    return a.mantissa >> MIN(-a.exponent, 63);
}

/* Returns integer - a, rounded to a double and then down; or 0 if that is negative. */
ALWAYS_INLINE uint32_t soft_floor_of_rest(uint32_t integer, SoftDouble a)
{
    const uint64_t below = soft_floor(a);

    if (below >= U64(integer))
        return 0U;
    const uint32_t above = integer - U32(below);
    const uint64_t fraction = a.mantissa - (below << MIN(-a.exponent, 63));
    /* Half the step from `above` down to the next number, as a power of the fraction's unit. */
    const int tie = floor_log2(U64(2) * above - U64(1)) - SOFT_DOUBLE_BITS - 1 - a.exponent;
    const bool rounds_up = tie < 0 ? fraction == U64(0) : fraction <= U64(1) << MIN(tie, 63);

    return rounds_up ? above : above - 1U;
}

#ifndef IN_KERNEL
#include <math.h>

#define RARE ALWAYS_INLINE

static inline Factor factor_of(double value)
{
    int exponent = 0;
    const double mantissa = ldexp(frexp(value, &exponent), SOFT_DOUBLE_BITS);

    return (Factor){ (uint64_t)mantissa, exponent - SOFT_DOUBLE_BITS, (uint32_t)value };
}
#endif

RARE uint64_t times_fraction(uint32_t n, uint64_t mantissa, int exponent)
{
    const SoftDouble factor = { mantissa, exponent };
    return soft_floor(soft_product(soft_of(n), factor));
}

ALWAYS_INLINE bool has_fraction(Factor factor)
{
    return factor.mantissa << (64 + factor.exponent) != U64(0);
}

/* The same as times_up_to() if the factor has no fraction, or if the result is the limit. */
ALWAYS_INLINE uint32_t times_integer_up_to(uint32_t n, Factor factor, uint32_t limit)
{
    return U32(MIN(U64(n) * U64(factor.integer), U64(limit)));
}

/* Returns n * factor, rounded to a double and then down, and at most `limit`. */
ALWAYS_INLINE uint32_t times_up_to(uint32_t n, Factor factor, uint32_t limit)
{
    const uint32_t product = times_integer_up_to(n, factor, limit);

    if (n == 0U || product == limit || !has_fraction(factor))
        return product;
    const uint64_t exact = times_fraction(n, factor.mantissa, factor.exponent);

    return U32(MIN(exact, U64(limit)));
}

#endif
