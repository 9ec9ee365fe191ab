/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Chooses the trials to make, to find a CRF for a score or the rungs of a ladder. Unless stated
 * otherwise, functions return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_LADDER_SEARCH_H
#define FOVEA_CLI_LADDER_LADDER_SEARCH_H

#include "cli/common/curves.h"
#include "cli/common/size.h"
#include "cli/ladder/ladder.h"

/*
 * Makes trials at one size until one is within TARGET_TOLERANCE, and sets `found` to the nearest.
 */
int ladder_find(Ladder *ladder, Size size, double target, int max_trials, const Trial **found);

/*
 * Computes the convex hull of all trials, or of those with the size `only`. Returns its number of
 * points.
 */
int ladder_hull(const Ladder *ladder, const Size *only, RatePoint *points);

typedef struct RungPlan {
    double floor, ceiling;
    int wanted, count;
    const Trial *rungs[MAX_RUNGS];
} RungPlan;

/*
 * Finds rungs at even steps of quality, each at the size that needs the lowest bit rate for it.
 * Every size must already have trials.
 */
int ladder_find_rungs(Ladder *ladder, const Size *sizes, int size_count, RungPlan *plan);

#endif
