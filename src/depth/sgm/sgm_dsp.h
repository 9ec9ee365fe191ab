/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels of semi-global matching. Each point has `stride` bytes: one for each label, padded
 * with SGM_MAX to a multiple of SgmDsp.block.
 */
#ifndef FOVEA_DEPTH_SGM_SGM_DSP_H
#define FOVEA_DEPTH_SGM_SGM_DSP_H

#include "base/cpu.h"
#include "shaders/depth/sgm_math.h"

/* Consecutive points of a row. */
typedef struct SgmRun {
    uint8_t *totals;
    const uint8_t *costs;
    const uint8_t *p2; /* between each point and the previous one on the path */
    int p1;
    int count, stride;
} SgmRun;

typedef struct SgmDsp {
    int block;

    /*
     * Advances a vertical path by one row at each point. `paths` and `minima` start as zeros. The
     * totals become the increments plus `previous`, or plus the weighted costs if that is NULL.
     */
    void (*advance)(const SgmRun *run, uint8_t *paths, uint8_t *minima, const uint8_t *previous);

    /*
     * Adds both horizontal paths of a whole row. `run->p2` needs count + 1 entries, and `scratch`
     * space for two points.
     */
    void (*cross)(const SgmRun *run, uint8_t *scratch);

    void (*choose)(uint32_t *choices, const SgmRun *run, int labels);
} SgmDsp;

DECLARE_DSP(SgmDsp, fovea_sgm_dsp);

static inline uint32_t sgm_choice_among(const uint8_t *totals, int labels, int label,
                                        int second_best)
{
    const int is_inner = label > 0 && label < labels - 1;

    return sgm_choice(label, is_inner, totals[label - is_inner], totals[label],
                      totals[label + is_inner], second_best);
}

#endif
