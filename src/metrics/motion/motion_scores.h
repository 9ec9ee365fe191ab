/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the changes between frames into motion's series, for the integer and the float version. */
#ifndef FOVEA_METRICS_MOTION_MOTION_SCORES_H
#define FOVEA_METRICS_MOTION_MOTION_SCORES_H

#include "metrics/metric.h"

typedef struct MotionRules {
    /* The change into the frame with these sums, in 8-bit code values. */
    double (*mean_change)(const MetricSetup *setup, const void *sums, int variant);
    int lag; /* how many frames apart the two pictures of a change are */
    double weight;
    double max_change, max; /* the limits before and after blending */
    double blend_factor, blend_offset;
    int has_moving_average;
} MotionRules;

typedef struct MotionScores {
    double change, motion2, motion3;
} MotionScores;

/* `sums` is as in Metric.score. */
MotionScores fovea_motion_scores(const MetricSetup *setup, const void *const *sums, int variant,
                                 const MotionRules *rules);

#endif
