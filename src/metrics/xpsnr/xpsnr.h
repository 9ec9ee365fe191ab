/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by XPSNR's CPU and GPU code. */
#ifndef FOVEA_METRICS_XPSNR_XPSNR_H
#define FOVEA_METRICS_XPSNR_XPSNR_H

#include "metrics/metric.h"
#include "shaders/quality/xpsnr.h"

typedef struct XpsnrPlan {
    int block; /* the side of a luma block */
    int columns, rows;
    int planes;
    int cell, order;
    int is_weighted; /* the picture is large enough to have blocks */
    double gain;     /* of all weights; it depends on the picture's size and depth */
} XpsnrPlan;

/* The sums of one rendition: each plane's weighted squared error, in code values. */
typedef struct XpsnrSums {
    double error[PLANES];
} XpsnrSums;

/* Turns each block's activity into its weight. */
void fovea_xpsnr_weights(double *weights, const XpsnrActivity *activity, const MetricSetup *setup);

/* `errors` has each block of each plane. */
XpsnrSums fovea_xpsnr_weigh(const uint64_t *errors, const double *weights,
                            const MetricSetup *setup);

static inline int xpsnr_blocks(const XpsnrPlan *plan)
{
    return plan->columns * plan->rows;
}

#endif
