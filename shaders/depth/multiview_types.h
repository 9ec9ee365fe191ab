/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Types that the multi-view kernels share between the CPU and the GPU.
 *
 * A view has two scales: fine, which is the size of its depth map, and coarse, which is half that
 * size. The sweep's planes are evenly spaced in inverse depth. A level is a fractional plane index,
 * with 0 at the farthest plane.
 */
#ifndef FOVEA_SHADERS_DEPTH_MULTIVIEW_TYPES_H
#define FOVEA_SHADERS_DEPTH_MULTIVIEW_TYPES_H

#include "shaders/common/kernel_c.h"

ENUM(MV_COARSE = 0, MV_FINE = 1, MV_SCALES = 2);

/* Pictures hold 12-bit values in 16-bit integers, with one row and one column of padding. */
ENUM(MV_VALUE_BITS = 12, MV_MID_VALUE = 1 << (MV_VALUE_BITS - 1));

/* Coarse values are high-pass filtered, and lie within this distance of MV_MID_VALUE. */
ENUM(MV_MAX_DETAIL = 128);

STRUCT(MvGrid)
{
    int width, height, pitch;
};

STRUCT(MvArea)
{
    int x, y, width, height;
};

/* At a given level, pixel (x, y) projects to matrix * (x, y, 1) + level * shift in a neighbour. */
STRUCT(MvWarp)
{
    float matrix[9], shift[3];
    MvGrid grid; /* the neighbour's */
};

/* The cost volume has a byte per pixel and plane. Planes are padded to a multiple of this. */
ENUM(MV_PLANE_GROUP = 8);

/* The fine search tries MV_SEARCH_RADIUS steps on each side of the starting level. */
ENUM(MV_SEARCH_RADIUS = 4, MV_STEPS = 2 * MV_SEARCH_RADIUS + 1);

ENUM(MV_PLAIN_RADIUS = 3, MV_MAX_RADIUS = 4);

ALWAYS_INLINE int mv_radius(int scale, bool is_weighted)
{
    return is_weighted && scale == MV_COARSE ? MV_MAX_RADIUS : MV_PLAIN_RADIUS;
}

#endif
