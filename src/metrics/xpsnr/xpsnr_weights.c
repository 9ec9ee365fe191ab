/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A block's weight is the inverse of the reference's activity there, since detail and motion mask
 * errors. Where the paper leaves the picture's edges open, this follows FFmpeg's filter.
 */
#include <math.h>

#include "metrics/xpsnr/xpsnr.h"

enum {
    TEMPORAL_GAIN = 2,
    MAX_SMOOTHED_PIXELS = 640 * 480,
    MAX_UNFILTERED_WIDTH = 12, /* above HD, a block this narrow has no spatial activity */
};

static double weight_of(const XpsnrActivity *activity, XpsnrSpan x, XpsnrSpan y,
                        const MetricSetup *setup)
{
    const int cell = ((const XpsnrPlan *)setup->plan)->cell;
    const XpsnrSpan inside_x = xpsnr_inside(x, cell, setup->width);
    const XpsnrSpan inside_y = xpsnr_inside(y, cell, setup->height);
    const int width = inside_x.end - inside_x.begin, height = inside_y.end - inside_y.begin;
    const double code = 1 << (16 - setup->depth), least = 1 << (setup->depth - 6);

    if (width <= 0 || height <= 0)
        return 1;
    const int has_spatial = cell == 1 || inside_x.end - x.begin > MAX_UNFILTERED_WIDTH;
    const double spatial = has_spatial ? (double)activity->spatial / (width * height) : 0;
    const double temporal = (double)activity->temporal / ((x.end - x.begin) * (y.end - y.begin));

    return 1 / fmax((spatial + TEMPORAL_GAIN * temporal) / code, least);
}

/*
 * Small blocks give noisy weights. In raster order, each is lowered to the largest of its left,
 * right and upper neighbours.
 */
static void smooth(double *weights, const XpsnrPlan *plan)
{
    const int count = xpsnr_blocks(plan) - (plan->rows == 1);

    for (int i = 0; i < count; i++) {
        const int column = i % plan->columns;
        const double left = column ? weights[i - 1] : 0;
        const double right = column + 1 < plan->columns ? weights[i + 1] : 0;
        const double above = i >= plan->columns ? weights[i - plan->columns] : 0;
        const double limit = fmax(fmax(left, right), above);

        if (limit > 0)
            weights[i] = fmin(weights[i], limit);
    }
}

void fovea_xpsnr_weights(double *weights, const XpsnrActivity *activity, const MetricSetup *setup)
{
    const XpsnrPlan *plan = setup->plan;

    for (int i = 0; i < xpsnr_blocks(plan); i++) {
        const XpsnrSpan x = xpsnr_block(i % plan->columns, plan->block, setup->width);
        const XpsnrSpan y = xpsnr_block(i / plan->columns, plan->block, setup->height);

        weights[i] = plan->is_weighted ? weight_of(&activity[i], x, y, setup) : 1;
    }
    if (setup->width * setup->height <= MAX_SMOOTHED_PIXELS)
        smooth(weights, plan);
}

XpsnrSums fovea_xpsnr_weigh(const uint64_t *errors, const double *weights, const MetricSetup *setup)
{
    const XpsnrPlan *plan = setup->plan;
    XpsnrSums sums = { { 0 } };

    for (int p = 0; p < plan->planes; p++) {
        double sum = 0;

        for (int i = 0; i < xpsnr_blocks(plan); i++)
            sum += (double)(*errors++ >> 2 * (16 - setup->depth)) * weights[i];
        sums.error[p] = floor(sum * plan->gain + 0.5);
    }
    return sums;
}
