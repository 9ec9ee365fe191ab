/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/ladder_search.h"

#include <math.h>

#include "base/util.h"
#include "cli/common/curves.h"
#include "cli/common/errors.h"
#include "cli/common/size.h"
#include "cli/compare/encode.h"
#include "cli/ladder/ladder.h"
#include "cli/ladder/ladder_trials.h"

/*
 * Makes a score about linear in CRF: VMAF's distance from its maximum grows by a roughly constant
 * factor per unit of CRF.
 */
static double linearised(double score)
{
    return log(MAX(101 - score, 0.1));
}

/*
 * Returns the trial of this size that is nearest to the target. `side` is 1 for trials above it, -1
 * for those below, and 0 for both.
 */
static const Trial *nearest_trial(const Ladder *ladder, Size size, double target, int side,
                                  const Trial *except)
{
    const Trial *nearest = NULL;

    for (const Trial *trial = ladder->trials; trial < ladder->trials + ladder->count; trial++)
        if (trial != except && trial->size.width == size.width &&
            trial->size.height == size.height && side * (trial->score - target) >= 0 &&
            (!nearest || fabs(trial->score - target) < fabs(nearest->score - target)))
            nearest = trial;
    return nearest;
}

/*
 * Follows the secant through the two nearest trials, but stays between trials that bracket the
 * target. Returns NaN if no CRF is left to try.
 */
static double next_crf(const Ladder *ladder, Size size, double target)
{
    const Encoder *encoder = ladder->encoder;
    const Trial *nearest = nearest_trial(ladder, size, target, 0, NULL),
                *second = nearest_trial(ladder, size, target, 0, nearest);
    const Trial *better = nearest_trial(ladder, size, target, 1, NULL),
                *worse = nearest_trial(ladder, size, target, -1, NULL);

    if (!nearest)
        return encoder->crfs[1];
    const double current = linearised(nearest->score),
                 slope = second
                             ? (current - linearised(second->score)) / (nearest->crf - second->crf)
                             : encoder->loss_per_crf;
    const double crf =
        nearest->crf + (linearised(target) - current) /
                           fmin(fmax(slope, encoder->loss_per_crf / 20), 3 * encoder->loss_per_crf);
    const double lowest = better ? better->crf + encoder->crf_step : encoder->min_crf,
                 highest = worse ? worse->crf - encoder->crf_step : encoder->max_crf;

    if (lowest > highest + encoder->crf_step / 2)
        return NAN;
    const double next =
        round(CLAMP(crf, lowest, highest) / encoder->crf_step) / round(1 / encoder->crf_step);

    /* Scores do not always fall as the CRF rises, so the secant can lead back to a trial. */
    for (const Trial *trial = ladder->trials; trial < ladder->trials + ladder->count; trial++)
        if (trial->crf == next && trial->size.width == size.width &&
            trial->size.height == size.height)
            return NAN;
    return next;
}

int ladder_find(Ladder *ladder, Size size, double target, int max_trials, const Trial **found)
{
    for (int tries = 0;; tries++) {
        const double crf = next_crf(ladder, size, target);

        *found = nearest_trial(ladder, size, target, 0, NULL);
        if (tries == max_trials || isnan(crf) ||
            (*found && fabs((*found)->score - target) <= TARGET_TOLERANCE))
            return 0;
        if (ladder_try(ladder, size, &crf, 1))
            return EXIT_BAD_INPUT;
    }
}

int ladder_hull(const Ladder *ladder, const Size *only, RatePoint *points)
{
    int count = 0;

    for (int i = 0; i < ladder->count; i++)
        if (!only || (ladder->trials[i].size.width == only->width &&
                      ladder->trials[i].size.height == only->height))
            points[count++] = (RatePoint){ ladder->trials[i].kbps, ladder->trials[i].score, i };
    return curve_hull(points, count);
}

/*
 * Returns the bit rate that a size needs for a score: its lowest rate for a score below all its
 * trials, and infinity for one above them.
 */
static double rate_for(const Ladder *ladder, Size size, double score)
{
    RatePoint points[MAX_POINTS];
    Cubic curve = { .count = ladder_hull(ladder, &size, points) };

    for (int i = 0; i < curve.count; i++) {
        curve.x[i] = points[i].quality;
        curve.y[i] = log(points[i].kbps);
    }
    if (score > curve.x[curve.count - 1])
        return INFINITY;
    return score > curve.x[0] ? exp(cubic_at(&curve, score)) : points->kbps;
}

int ladder_find_rungs(Ladder *ladder, const Size *sizes, int size_count, RungPlan *plan)
{
    const int max_trials = 3;
    RatePoint hull[MAX_POINTS];
    const int last = ladder_hull(ladder, NULL, hull) - 1;
    const double top = MIN(plan->ceiling, hull[last].quality),
                 bottom = MIN(MAX(plan->floor, hull->quality), top);
    const int is_limited =
        top < plan->ceiling - TARGET_TOLERANCE || bottom > plan->floor + TARGET_TOLERANCE;

    if (is_limited && ENCODE_DIAGNOSE(&ladder->warnings, FOVEA_DIAGNOSTIC_LADDER_RANGE_LIMITED,
                                      hull->quality, hull[last].quality, bottom, top))
        return EXIT_BAD_INPUT;
    for (int i = 0; i < plan->wanted; i++) {
        const double target =
            top - (top - bottom) * (plan->wanted - 1 - i) / MAX(plan->wanted - 1, 1);
        const Trial **rung = &plan->rungs[plan->count];
        const Size *best = sizes;

        for (const Size *size = sizes; size < sizes + size_count; size++)
            best = rate_for(ladder, *size, target) < rate_for(ladder, *best, target) ? size : best;
        if (ladder_find(ladder, *best, target, max_trials, rung))
            return EXIT_BAD_INPUT;
        plan->count += !plan->count || *rung != rung[-1];
    }
    return 0;
}
