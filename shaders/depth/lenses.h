/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Camera models: projects points to image coordinates, a vector of lanes at a time. GPU kernels
 * include this too.
 */
#ifndef FOVEA_SHADERS_DEPTH_LENSES_H
#define FOVEA_SHADERS_DEPTH_LENSES_H

#include "shaders/depth/lidar_types.h"

#ifdef IN_KERNEL
#include "shaders/common/lanes.h"
#else
#include "simd/lanes.h"
#endif

#define LENS_TINY 1e-9F

STRUCT(ImagePoint)
{
    lf32 u, v;
    lf32 margin; /* the projection is valid only if this exceeds LENS_TINY */
};

/* Returns atan(t) / t, to within 2e-7, for t^2 from 0 to 1. It is a Chebyshev interpolant. */
ALWAYS_INLINE lf32 atan_ratio(lf32 t2)
{
    const lf32 high =
        0.0986886546F + t2 * (-0.0588297532F + t2 * (0.0237805186F + t2 * -0.00455979199F));

    return 0.999999882F +
           t2 * (-0.333318127F + t2 * (0.199669618F + t2 * (-0.140032902F + t2 * high)));
}

ALWAYS_INLINE ImagePoint lens_project(Lens lens, int model, lf32 x, lf32 y, lf32 z,
                                      lf32 range_squared)
{
    lf32 divisor = z;
    ImagePoint point;

    point.margin = z;
    if (model != LENS_PINHOLE) {
        const lf32 range = l_sqrt(range_squared), shifted = z + range * lens.xi_or_k5;

        if (model == LENS_DOUBLE_SPHERE)
            divisor = l_sqrt(x * x + y * y + shifted * shifted) * lens.alpha_or_k6 +
                      shifted * (1.0F - lens.alpha_or_k6);
        else if (model == LENS_MEI)
            divisor = shifted;
        else if (model == LENS_FISHEYE)
            divisor = z + range; /* which gives the tangent of half the angle from the axis */
        point.margin = l_min(divisor, model == LENS_MEI ? z : z + range * lens.fov_limit);
    }
    const lf32 inverse = 1.0F / l_at_least(divisor, LENS_TINY);
    lf32 m = x * inverse, n = y * inverse;

    if (model == LENS_FISHEYE) {
        const lf32 t2 = l_min(m * m + n * n, l_splat(1.0F)), ratio = 2.0F * atan_ratio(t2);
        const lf32 e = t2 * ratio * ratio;
        const lf32 gain =
            ratio * (1.0F + e * (lens.k1 + e * (lens.k2 + e * (lens.k3 + e * lens.k4))));

        m = gain * m;
        n = gain * n;
    } else if (model == LENS_MEI || model == LENS_RATIONAL) {
        const lf32 e = m * m + n * n, twice = 2.0F * m * n;
        lf32 gain = 1.0F + e * (lens.k1 + e * (lens.k2 + e * lens.k3));

        if (model == LENS_RATIONAL)
            gain = gain / (1.0F + e * (lens.k4 + e * (lens.xi_or_k5 + e * lens.alpha_or_k6)));
        m = gain * m + twice * lens.p1 + (e + 2.0F * m * m) * lens.p2;
        n = gain * n + twice * lens.p2 + (e + 2.0F * n * n) * lens.p1;
    }
    point.u = m * lens.fx + lens.cx;
    point.v = n * lens.fy + lens.cy;
    return point;
}

#endif
