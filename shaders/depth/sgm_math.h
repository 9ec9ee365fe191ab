/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Per-point arithmetic of semi-global matching. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_DEPTH_SGM_MATH_H
#define FOVEA_SHADERS_DEPTH_SGM_MATH_H

#include "shaders/common/kernel_c.h"

/*
 * Matching costs, path costs and totals (aggregated costs) are bytes, and sums saturate at this
 * value. The order in which paths are added therefore does not matter.
 */
ENUM(SGM_MAX = 255);
ENUM(SGM_MAX_LABELS = 1024);
ENUM(SGM_LEVELS = 16); /* sub-label resolution: levels per label */

/*
 * A total is the sum of the paths' increments plus twice the point's matching cost. The usual four
 * times gives that cost more weight than it has in the energy (Drory and others).
 */
ENUM(SGM_COST_WEIGHT = 2);

/* P1 penalises a change of one label. P2 penalises a larger change where the guide is flat. */
STRUCT(SgmPenalties)
{
    int p1, p2;
};

ENUM(SGM_HALVING_EDGE = 6); /* the guide difference that halves P2 */

ALWAYS_INLINE int sgm_adaptive_p2(SgmPenalties p, int edge)
{
    return MAX(p.p2 * SGM_HALVING_EDGE / (SGM_HALVING_EDGE + edge), p.p1 + 1);
}

/* Returns the absolute difference between the low bytes of two guide values. */
ALWAYS_INLINE int sgm_edge(uint32_t a, uint32_t b)
{
    const int step = I32(a & 0xffU) - I32(b & 0xffU);
    return MAX(step, -step);
}

/* Returns what a path adds to a label's cost, given the path costs at the previous point. */
ALWAYS_INLINE int sgm_increment(int same, int neighbour, int min_cost, int p1, int p2)
{
    return MIN(MIN(same, neighbour + p1) - min_cost, p2);
}

/*
 * Packs a choice: the winning level (bits 0-15), its total (16-23), and the lowest total among the
 * labels not adjacent to the winner (24-31). Ties go to the lowest label. The sub-label fraction
 * comes from an equiangular (V-shaped) fit.
 */
ALWAYS_INLINE uint32_t sgm_choice(int label, bool is_inner, int before, int best, int after,
                                  int second_best)
{
    const int slope = MAX(MAX(before, after) - best, 1);
    const int rounded = (SGM_LEVELS * (before - after + slope) + slope) / (2 * slope);
    const int fraction = is_inner ? MAX(rounded, 1) - SGM_LEVELS / 2 : 0;

    return U32(label * SGM_LEVELS + fraction) | U32(best) << 16 | U32(second_best) << 24;
}

ALWAYS_INLINE int sgm_level(uint32_t choice)
{
    return I32(choice & 0xffffU);
}

ALWAYS_INLINE int sgm_label(uint32_t choice)
{
    return (sgm_level(choice) + SGM_LEVELS / 2 - 1) / SGM_LEVELS;
}

ALWAYS_INLINE int sgm_best(uint32_t choice)
{
    return I32(choice >> 16 & 0xffU);
}

ALWAYS_INLINE int sgm_second_best(uint32_t choice)
{
    return I32(choice >> 24);
}

#endif
