/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/sgm/sgm_dsp.h"

#include <assert.h>
#include <string.h>

/* Moves a path on to point x, in place. Returns its new least value. */
static int step(const SgmRun *run, int x, uint8_t *path, int minimum, int large,
                const uint8_t *earlier)
{
    const uint8_t *costs = run->costs + (size_t)x * run->stride;
    uint8_t *totals = run->totals + (size_t)x * run->stride;
    int before = SGM_MAX, next_min = SGM_MAX;

    for (int i = 0; i < run->stride; i++) {
        const int after = i + 1 < run->stride ? path[i + 1] : SGM_MAX;
        const int rise = sgm_rise(path[i], MIN(before, after), minimum, run->small, large);
        const int total =
            rise + (earlier ? earlier[(size_t)x * run->stride + i] : SGM_COST_WEIGHT * costs[i]);

        before = path[i];
        path[i] = (uint8_t)MIN(costs[i] + rise, SGM_MAX);
        totals[i] = (uint8_t)MIN(total, SGM_MAX);
        next_min = MIN(next_min, path[i]);
    }
    return next_min;
}

static void advance(const SgmRun *run, uint8_t *paths, uint8_t *leasts, const uint8_t *earlier)
{
    for (int x = 0; x < run->count; x++)
        leasts[x] = (uint8_t)step(run, x, paths + (size_t)x * run->stride, leasts[x], run->large[x],
                                  earlier);
}

static void cross(const SgmRun *run, uint8_t *scratch)
{
    int rightward = 0, leftward = 0;

    assert(run->totals);
    memset(scratch, 0, 2 * (size_t)run->stride);
    for (int x = 0, other = run->count - 1; x < run->count; x++, other--) {
        rightward = step(run, x, scratch, rightward, run->large[x], run->totals);
        leftward =
            step(run, other, scratch + run->stride, leftward, run->large[other + 1], run->totals);
    }
}

static void choose(uint32_t *choices, const SgmRun *run, int labels)
{
    for (int x = 0; x < run->count; x++) {
        const uint8_t *totals = run->totals + (size_t)x * run->stride;
        int label = 0, rival = SGM_MAX;

        for (int i = 1; i < labels; i++)
            label = totals[i] < totals[label] ? i : label;
        for (int i = 0; i < labels; i++)
            if (i < label - 1 || i > label + 1)
                rival = MIN(rival, totals[i]);
        choices[x] = sgm_choice_among(totals, labels, label, rival);
    }
}

const SgmDsp fovea_sgm_dsp_c = { 1, advance, cross, choose };
