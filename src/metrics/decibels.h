/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ratios in decibels, kept finite. */
#ifndef FOVEA_METRICS_DECIBELS_H
#define FOVEA_METRICS_DECIBELS_H

#include <math.h>

/*
 * The score of identical pictures where libvmaf's is infinite. It is far above what lossy video
 * reaches, and the same at every size and depth, so one gate serves a whole ladder.
 */
#define DECIBEL_CEILING 120.0

/* libvmaf's limit for a peak signal to noise ratio. */
static inline double psnr_ceiling(int depth)
{
    return 6 * depth + 12;
}

/* glibc's log10() differs between processors in the last bit, and its log() does not. */
static inline double decibels(double power_ratio)
{
    return log(power_ratio) * (10 / M_LN10);
}

/* Returns the ratio of `signal` to `noise` in decibels, at most `ceiling`. */
static inline double capped_decibels(double signal, double noise, double ceiling)
{
    return noise > 0 ? fmin(decibels(signal / noise), ceiling) : ceiling;
}

#endif
