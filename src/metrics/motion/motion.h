/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What motion's plan (motion.c) shares with its GPU version (motion_gpu.c). */
#ifndef FOVEA_METRICS_MOTION_MOTION_H
#define FOVEA_METRICS_MOTION_MOTION_H

#include "metrics/metric.h"

enum {
    MAX_LAG = 2 /* how many frames apart the two pictures of a difference can be */
};

typedef struct MotionSums {
    uint64_t difference[MAX_LAG]; /* indexed by lag - 1 */
} MotionSums;

typedef struct MotionPlan {
    int lag_is_used[MAX_LAG];
} MotionPlan;

#endif
