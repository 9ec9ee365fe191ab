/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean of a series over a sliding window of time. */
#ifndef AVFILTER_FOVEA_QUALITY_ROLLING_MEAN_H
#define AVFILTER_FOVEA_QUALITY_ROLLING_MEAN_H

#include "libavutil/fifo.h"

typedef struct RollingMean {
    AVFifo *samples;
    double sum;
} RollingMean;

/* Adds a value at `time`, and outputs the mean of the values that are less than `seconds` older. */
int ff_fovea_rolling_add(RollingMean *rolling, double time, double value, double seconds,
                         double *mean);
void ff_fovea_rolling_uninit(RollingMean *rolling);

#endif
