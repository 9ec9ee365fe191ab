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

ALWAYS_INLINE ImagePoint lens_project(Lens lens, int model, lf32 x, lf32 y, lf32 z,
                                      lf32 range_squared)
{
    lf32 divisor = z;
    ImagePoint point;

    point.margin = z;
    if (model != LENS_PINHOLE) {
        const lf32 range = l_sqrt(range_squared), shifted = z + range * lens.xi;

        divisor = model == LENS_MEI ? shifted
                                    : l_sqrt(x * x + y * y + shifted * shifted) * lens.alpha +
                                          shifted * (1.0F - lens.alpha);
        point.margin = l_min(divisor, model == LENS_MEI ? z : z + range * lens.fov_limit);
    }
    const lf32 inverse = 1.0F / l_at_least(divisor, LENS_TINY);
    lf32 m = x * inverse, n = y * inverse;

    if (model == LENS_MEI) {
        const lf32 e = m * m + n * n, gain = 1.0F + e * (lens.k1 + e * lens.k2),
                   twice = 2.0F * m * n;

        m = gain * m + twice * lens.p1 + (e + 2.0F * m * m) * lens.p2;
        n = gain * n + twice * lens.p2 + (e + 2.0F * n * n) * lens.p1;
    }
    point.u = m * lens.fx + lens.cx;
    point.v = n * lens.fy + lens.cy;
    return point;
}

#endif
