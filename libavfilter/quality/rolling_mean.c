/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>

#include "libavutil/error.h"

#include "rolling_mean.h"

/* Bounds the memory if timestamps do not advance. */
#define MAX_SAMPLES (1 << 20)

/* In seconds. Exceeds any rounding of timestamps, so the window is the same in all containers. */
#define TIME_MARGIN 0.002

typedef struct Sample {
    double time, value;
} Sample;

int ff_fovea_rolling_add(RollingMean *r, double time, double value, double seconds, double *mean)
{
    Sample oldest;

    if (!r->samples) {
        r->samples = av_fifo_alloc2(1, sizeof(Sample), AV_FIFO_FLAG_AUTO_GROW);
        if (!r->samples)
            return AVERROR(ENOMEM);
        av_fifo_auto_grow_limit(r->samples, MAX_SAMPLES);
    }
    while (av_fifo_peek(r->samples, &oldest, 1, 0) >= 0 &&
           (fabs(time - oldest.time) >= seconds - TIME_MARGIN ||
            av_fifo_can_read(r->samples) == MAX_SAMPLES)) {
        r->sum -= oldest.value;
        av_fifo_drain2(r->samples, 1);
    }
    r->sum += value;
    *mean = r->sum / (double)(av_fifo_can_read(r->samples) + 1);
    return av_fifo_write(r->samples, &(Sample){ time, value }, 1);
}

void ff_fovea_rolling_uninit(RollingMean *rolling)
{
    av_fifo_freep2(&rolling->samples);
}
