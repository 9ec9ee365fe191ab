/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels of semi-global matching. A point has `stride` bytes, one for each label. It is
 * rounded up to the table's `block`, and the costs past the last label are SGM_MAX.
 */
#ifndef FOVEA_DEPTH_SGM_SGM_DSP_H
#define FOVEA_DEPTH_SGM_SGM_DSP_H

#include "base/cpu.h"
#include "shaders/depth/sgm_math.h"

/* Points side by side in a row. */
typedef struct SgmRun {
    uint8_t *totals;
    const uint8_t *costs;
    const uint8_t *p2; /* each point's penalty, from the point before it on the path */
    int p1;
    int count, stride;
} SgmRun;

typedef struct SgmDsp {
    int block;

    /*
     * Takes a vertical path a row further at each point. `paths` and their `leasts` start as zeros.
     * The rises are added to `earlier`, or without that to the weighted costs.
     */
    void (*advance)(const SgmRun *run, uint8_t *paths, uint8_t *minima, const uint8_t *previous);

    /* Adds both paths along a whole row. `large` has one more entry, and `scratch` two points. */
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
