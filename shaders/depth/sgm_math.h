/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Semi-global matching's arithmetic at one point. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_DEPTH_SGM_MATH_H
#define FOVEA_SHADERS_DEPTH_SGM_MATH_H

#include "shaders/common/kernel_c.h"

/* Costs, paths and totals are bytes, and their sums stop at this. So the order of the paths is
 * free. */
ENUM(SGM_MAX = 255);
ENUM(SGM_MAX_LABELS = 1024);
ENUM(SGM_LEVELS = 16); /* from one label to the next */

/*
 * A total is what the paths have added to a point's cost, and that cost twice. The usual four
 * times gives it more weight than it has in the energy (Drory and others).
 */
ENUM(SGM_COST_WEIGHT = 2);

/* For a step of one label, and for a larger one where the guide is even. */
STRUCT(SgmPenalties)
{
    int p1, p2;
};

ENUM(SGM_HALVING_EDGE = 6); /* a step in the guide that halves the large penalty */

ALWAYS_INLINE int sgm_adaptive_p2(SgmPenalties p, int edge)
{
    return MAX(p.p2 * SGM_HALVING_EDGE / (SGM_HALVING_EDGE + edge), p.p1 + 1);
}

/* Of two guides' low bytes. */
ALWAYS_INLINE int sgm_edge(uint32_t a, uint32_t b)
{
    const int step = I32(a & 0xffU) - I32(b & 0xffU);
    return MAX(step, -step);
}

/* What a path adds to a label's cost, from its values at the point before. */
ALWAYS_INLINE int sgm_increment(int same, int neighbour, int min_cost, int p1, int p2)
{
    return MIN(MIN(same, neighbour + p1) - min_cost, p2);
}

/*
 * A choice has the level, the least total, and the least of the labels that are not next to it.
 * Of equal totals the first counts. Between labels the totals are taken as a V.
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
