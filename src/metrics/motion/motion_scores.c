/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/motion/motion_scores.h"

#include <math.h>

/* The frames around the one being scored, which is frame 0 here. */
typedef struct Timeline {
    const MetricSetup *setup;
    const void *const *sums;
    int variant;
    const MotionRules *rules;
} Timeline;

static int has_change(const Timeline *line, int t)
{
    return line->sums[t] && line->sums[t - line->rules->lag];
}

/* The change into frame t. */
static double change(const Timeline *line, int t)
{
    const MotionRules *rules = line->rules;

    if (!has_change(line, t))
        return 0;
    return fmin(rules->mean_change(line->setup, line->sums[t], line->variant) * rules->weight,
                rules->max_change);
}

/* The smaller of the changes before and after, so that a cut does not count as movement. */
static double motion2(const Timeline *line, int t)
{
    const int before = t + 1 - line->rules->lag;

    if (!has_change(line, t) || !has_change(line, t + 1))
        return change(line, t);
    if (!has_change(line, before))
        return change(line, t + 1);
    return fmin(change(line, before), change(line, t + 1));
}

/* Motion2 with a lower slope above the offset. The opening frames borrow the first change. */
static double blended(const Timeline *line, int t)
{
    const MotionRules *rules = line->rules;
    const double factor = rules->blend_factor;
    int first = t;

    while (first < rules->lag && !has_change(line, first))
        first++;
    const double motion = first == t ? motion2(line, t) : change(line, first);
    return fmin(motion * factor + (1 - factor) * fmin(rules->blend_offset, motion), rules->max);
}

MotionScores fovea_motion_scores(const MetricSetup *setup, const void *const *sums, int variant,
                                 const MotionRules *rules)
{
    const Timeline line = { setup, sums, variant, rules };
    MotionScores scores = { fmin(change(&line, 0), rules->max), fmin(motion2(&line, 0), rules->max),
                            blended(&line, 0) };

    if (rules->has_moving_average && has_change(&line, 0))
        scores.motion3 = (scores.motion3 + blended(&line, -1)) / 2;
    return scores;
}
