/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Maps a LiDAR point to its pixel and histogram bin. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_DEPTH_LIDAR_MATH_H
#define FOVEA_SHADERS_DEPTH_LIDAR_MATH_H

#include "shaders/depth/lenses.h"

STRUCT(Projection)
{
    lf32 margin; /* positive inside the picture; otherwise the other members are undefined */
    li32 pixel, bin;
    lf32 range_squared;
};

/*
 * Rounds to nearest, ties to even. Adding 1.5 * 2^23 leaves a float with no fraction, and with the
 * integer in its low mantissa bits.
 */
ALWAYS_INLINE li32 lidar_round(lf32 coordinate, int size)
{
    return (l_bits(l_min(l_at_least(coordinate, -1.0F), l_splat(F32(size))) + 12582912.0F) &
            0x7fffff) -
           0x400000;
}

ALWAYS_INLINE Projection lidar_project(LidarView view, int model, LidarPose pose, lf32 x, lf32 y,
                                       lf32 z)
{
    lf32 q[3];
    Projection l;

    UNROLL
    for (int i = 0; i < 3; i++)
        q[i] = l_scale_add(x, pose.rows[4 * i],
                           l_scale_add(y, pose.rows[4 * i + 1],
                                       l_linear(z, pose.rows[4 * i + 2], pose.rows[4 * i + 3])));
    l.range_squared = l_fma(q[0], q[0], l_fma(q[1], q[1], q[2] * q[2]));
    const ImagePoint point = lens_project(view.lens, model, q[0], q[1], q[2], l.range_squared);
    const li32 column = lidar_round(point.u, view.width), row = lidar_round(point.v, view.height);
    const lf32 feature = view.is_classic != 0 ? l_sqrt(l_fma(x, x, l_fma(y, y, z * z)))
                                              : 1.0F / l_at_least(q[2], LENS_TINY);
    const lf32 position = (feature - view.low) * view.scale, outside = l_splat(F32(LIDAR_OUTSIDE));

    /* The bitwise OR is negative if any of its operands is. */
    l.margin =
        l_min(point.margin - LENS_TINY,
              l_to_f32(column | row | (view.width - 1 - column) | (view.height - 1 - row)) + 0.5F);
    l.pixel = row * view.width + column;
    l.bin = l_to_i32(l_select(l_less(l_min(position, outside - position), l_splat(0.0F)), outside,
                              l_min(position, outside - 1.0F)));
    return l;
}

#endif
