/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/sgm/sgm_dsp.h"

#include <assert.h>
#include <string.h>

/* Advances a path to point x, in place. Returns the minimum of its new costs. */
static int step(const SgmRun *run, int x, uint8_t *path, int min_cost, int p2,
                const uint8_t *previous)
{
    const uint8_t *costs = run->costs + (size_t)x * run->stride;
    uint8_t *totals = run->totals + (size_t)x * run->stride;
    int before = SGM_MAX, next_min = SGM_MAX;

    for (int i = 0; i < run->stride; i++) {
        const int after = i + 1 < run->stride ? path[i + 1] : SGM_MAX;
        const int increment = sgm_increment(path[i], MIN(before, after), min_cost, run->p1, p2);
        const int total = increment + (previous ? previous[(size_t)x * run->stride + i]
                                                : SGM_COST_WEIGHT * costs[i]);

        before = path[i];
        path[i] = (uint8_t)MIN(costs[i] + increment, SGM_MAX);
        totals[i] = (uint8_t)MIN(total, SGM_MAX);
        next_min = MIN(next_min, path[i]);
    }
    return next_min;
}

static void advance(const SgmRun *run, uint8_t *paths, uint8_t *minima, const uint8_t *previous)
{
    for (int x = 0; x < run->count; x++)
        minima[x] =
            (uint8_t)step(run, x, paths + (size_t)x * run->stride, minima[x], run->p2[x], previous);
}

static void cross(const SgmRun *run, uint8_t *scratch)
{
    int rightward = 0, leftward = 0;

    assert(run->totals);
    memset(scratch, 0, 2 * (size_t)run->stride);
    for (int x = 0, other = run->count - 1; x < run->count; x++, other--) {
        rightward = step(run, x, scratch, rightward, run->p2[x], run->totals);
        leftward =
            step(run, other, scratch + run->stride, leftward, run->p2[other + 1], run->totals);
    }
}

static void choose(uint32_t *choices, const SgmRun *run, int labels)
{
    for (int x = 0; x < run->count; x++) {
        const uint8_t *totals = run->totals + (size_t)x * run->stride;
        int label = 0, second_best = SGM_MAX;

        for (int i = 1; i < labels; i++)
            label = totals[i] < totals[label] ? i : label;
        for (int i = 0; i < labels; i++)
            if (i < label - 1 || i > label + 1)
                second_best = MIN(second_best, totals[i]);
        choices[x] = sgm_choice_among(totals, labels, label, second_best);
    }
}

const SgmDsp fovea_sgm_dsp_c = { 1, advance, cross, choose };
