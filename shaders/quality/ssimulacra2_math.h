/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSIMULACRA 2's arithmetic for one pixel. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_SSIMULACRA2_MATH_H
#define FOVEA_SHADERS_QUALITY_SSIMULACRA2_MATH_H

#include "shaders/quality/ssimulacra2_terms.h"

#ifdef IN_KERNEL
#include "shaders/common/lanes.h"
#else
#include "simd/powers.h"
#endif

/* Clips to the range from black to white. */
ALWAYS_INLINE lf32 apply_transfer(lf32 value, TransferCurve curve)
{
    const lf32 upper = l_min(l_at_least(value, curve.knee), l_splat(1));

    return l_select(l_less(l_splat(curve.knee), value),
                    l_pow(l_linear(upper, curve.scale, curve.shift), curve.power),
                    l_at_least(value, 0) * curve.slope);
}

TABLE float to_cones[3][3] = {
    { 0.30F, 0.622F, 0.078F },
    { 0.23F, 0.692F, 0.078F },
    { 0.243422689F, 0.204767444F, 0.551809867F },
};

/* JPEG XL's opponent colour space, with each channel moved to lie between about 0 and 1. */
ALWAYS_INLINE void xyb_of(OUT lf32 xyb[3], const lf32 light[3])
{
    const float bias = 0.00379307326F, root_of_bias = 0.155954201F;
    const float almost_zero = 1e-27F;
    lf32 cones[3];

    UNROLL
    for (int i = 0; i < 3; i++)
        cones[i] = l_cbrt(l_at_least(l_mix(light, to_cones[i], bias), almost_zero));
    const lf32 yellow = cones[0] + cones[1];

    xyb[0] = l_linear(cones[0] - cones[1], 7, 0.42F);
    xyb[1] = l_linear(yellow, 0.5F, 0.01F - root_of_bias);
    xyb[2] = l_scale_add(yellow, -0.5F, cones[2]) + 0.55F;
}

/*
 * Returns 1 minus a form of SSIM. The covariance is expressed through the variance of the
 * difference, which saves a blur and avoids cancellation.
 */
ALWAYS_INLINE lf32 structure_error(lf32 x, lf32 y, lf32 sum_of_squares, lf32 squared_difference)
{
    const float variance_floor = 0.0009F;
    const lf32 shift = (x - y) * (x - y), change = squared_difference - shift;
    const lf32 variances = l_fma(-x, x, l_fma(-y, y, sum_of_squares)) + variance_floor;

    return l_fma(shift, variances - change, change) / variances;
}

/* The arguments are each picture's sample minus its blur. Positive where an edge is added. */
ALWAYS_INLINE lf32 edge_gain(lf32 reference, lf32 distorted)
{
    return (l_abs(distorted) - l_abs(reference)) / (l_abs(reference) + 1);
}

STRUCT(Norms)
{
    lf32 first, fourth;
};

/* Only positive errors count. */
ALWAYS_INLINE Norms add_error(Norms norms, lf32 signed_error)
{
    const lf32 error = l_at_least(signed_error, 0), square = error * error;
    const Norms sums = { norms.first + error, l_fma(square, square, norms.fourth) };

    return sums;
}

#endif
