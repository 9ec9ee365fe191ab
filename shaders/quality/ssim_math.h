/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSIM's arithmetic at one window position. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_SSIM_MATH_H
#define FOVEA_SHADERS_QUALITY_SSIM_MATH_H

#include "shaders/quality/ssim_window.h"

#ifdef IN_KERNEL
#include "shaders/common/lanes.h"
#else
#include "simd/lanes.h"
#endif

/* (0.01 * 255)^2 and (0.03 * 255)^2, as single precision arithmetic yields them. */
#define SSIM_C1 6.50249958F
#define SSIM_C2 58.5224953F

#define TO_CODE_VALUES (1.0F / 256)

/* The 9/7 wavelet's low pass. libvmaf's table is its outer square, rounded to six decimals. */
TABLE float halving_taps[HALVING_RADIUS + 1] = { 0.026727F, -0.016828F, -0.078201F, 0.266846F,
                                                 0.602914F };

ALWAYS_INLINE lf32 low_pass(const lf32 around[2 * HALVING_RADIUS + 1])
{
    lf32 sum = around[HALVING_RADIUS] * halving_taps[HALVING_RADIUS];

    UNROLL
    for (int i = 0; i < HALVING_RADIUS; i++)
        sum = l_scale_add(around[i] + around[2 * HALVING_RADIUS - i], halving_taps[i], sum);
    return sum;
}

STRUCT(Statistics)
{
    lf32 luminance_numerator, luminance_denominator; /* a fraction */
    lf32 x_variance, y_variance, covariance;
};

/*
 * From the windowed sums of the reference x and the distorted picture y. Identical pictures give
 * exactly 1, because each fraction then has two equal sides.
 */
ALWAYS_INLINE Statistics statistics_of(lf32 x, lf32 y, lf32 xx, lf32 yy, lf32 xy)
{
    const lf32 covariance = l_fma(-x, y, xy);
    Statistics s;

    s.luminance_numerator = l_fma(x + x, y, l_splat(SSIM_C1));
    s.luminance_denominator = l_fma(x - y, x - y, s.luminance_numerator);
    s.x_variance = l_at_least(l_fma(-x, x, xx), 0);
    s.y_variance = l_at_least(l_fma(-y, y, yy), 0);
    /* The window sums to more than 1, so on flat areas it comes out negative. */
    s.covariance = l_select(l_less(l_splat(0), s.x_variance * s.y_variance), covariance,
                            l_at_least(covariance, 0));
    return s;
}

/* In the product of contrast and structure, the deviations cancel. */
ALWAYS_INLINE lf32 similarity_of(Statistics s)
{
    return l_ratio(s.luminance_numerator * l_linear(s.covariance, 2, SSIM_C2),
                   s.luminance_denominator * (s.x_variance + s.y_variance + SSIM_C2));
}

STRUCT(Factors)
{
    lf32 luminance, contrast, structure;
};

ALWAYS_INLINE Factors factors_of(Statistics s)
{
    const lf32 deviations = l_linear(l_geometric_mean(s.x_variance, s.y_variance), 2, SSIM_C2);
    const Factors factors = {
        l_ratio(s.luminance_numerator, s.luminance_denominator),
        l_ratio(deviations, s.x_variance + s.y_variance + SSIM_C2),
        l_ratio(l_linear(s.covariance, 2, SSIM_C2), deviations),
    };

    return factors;
}

#endif
