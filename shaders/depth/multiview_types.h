/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the multi-view solver's kernels work on, on the CPU and on a GPU.
 *
 * A view has two scales: the fine one of its maps, and the coarse one of half that size. Planes are
 * evenly spaced in inverse depth, and a level is a place among them: 0 at the farthest, and 1 more
 * for each.
 */
#ifndef FOVEA_SHADERS_DEPTH_MULTIVIEW_TYPES_H
#define FOVEA_SHADERS_DEPTH_MULTIVIEW_TYPES_H

#include "shaders/common/kernel_c.h"

ENUM(MV_COARSE = 0, MV_FINE = 1, MV_SCALES = 2);

/* Pictures are words of 12 bits. They have a row and a column to spare. */
ENUM(MV_VALUE_BITS = 12, MV_MID_VALUE = 1 << (MV_VALUE_BITS - 1));

STRUCT(MvGrid)
{
    int width, height, pitch;
};

STRUCT(MvArea)
{
    int x, y, width, height;
};

/* A pixel at a level is seen in a neighbour at matrix * (x, y, 1) + level * shift. */
STRUCT(MvWarp)
{
    float matrix[9], shift[3];
    MvGrid grid; /* the neighbour's */
};

/* The coarse volume has a byte for each plane of each pixel, with room for whole groups of planes.
 */
ENUM(MV_PLANE_GROUP = 8);

/* The fine search tries so many steps to either side. */
ENUM(MV_SEARCH_RADIUS = 4, MV_STEPS = 2 * MV_SEARCH_RADIUS + 1);

ENUM(MV_PLAIN_RADIUS = 3, MV_MAX_RADIUS = 4);

ALWAYS_INLINE int mv_radius(int scale, bool is_weighted)
{
    return is_weighted && scale == MV_COARSE ? MV_MAX_RADIUS : MV_PLAIN_RADIUS;
}

#endif
