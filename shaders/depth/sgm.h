/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Semi-global matching on a GPU. A kernel that includes sgm_path.h supplies the matching costs and
 * aggregates all paths of one direction. After the last direction, sgm_choose picks each point's
 * label.
 *
 * The totals (aggregated costs) are bytes, packed four labels to a 32-bit word.
 */
#ifndef FOVEA_SHADERS_DEPTH_SGM_H
#define FOVEA_SHADERS_DEPTH_SGM_H

#include "shaders/depth/sgm_math.h"

ENUM(SGM_DOWN = 0, SGM_UP = 1, SGM_RIGHT = 2, SGM_LEFT = 3, SGM_DIRECTIONS = 4); /* in this order */
ENUM(SGM_QUAD = 4);

STRUCT(SgmGrid)
{
    int width, height, labels;
    int pitch; /* of the guide and the choices */
    SgmPenalties penalties;
    int first_direction;
};

#define SGM_SHARED                                                                                 \
    int first[2][THREADS], last[2][THREADS];                                                       \
    uint32_t min_cost[3];

STRUCT(SgmChooseArgs)
{
    GpuAddress totals, choices;
    SgmGrid grid;
};

ALWAYS_INLINE int sgm_words(SgmGrid grid)
{
    return (grid.labels + SGM_QUAD - 1) / SGM_QUAD;
}

/* Returns the byte offset of a point's totals. */
ALWAYS_INLINE uint64_t sgm_offset(SgmGrid grid, int x, int y)
{
    return U64(y * grid.width + x) * U64(sgm_words(grid) * 4);
}

#endif
