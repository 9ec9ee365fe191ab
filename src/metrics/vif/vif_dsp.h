/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * VIF's kernels. A strip of rows becomes lists of the local moments at its textured positions, and
 * those lists become information. Moments are in squared 8-bit code values, with 16 fraction bits.
 */
#ifndef FOVEA_METRICS_VIF_VIF_DSP_H
#define FOVEA_METRICS_VIF_VIF_DSP_H

#include <math.h>

#include "image/rows.h"
#include "image/window.h"
#include "shaders/quality/vif_math.h"

enum {
    VIF_STRIP_ROWS = ROW_BAND,
    VIF_INPUT_ROWS = VIF_STRIP_ROWS + 2 * ROW_MARGIN,
    VIF_MAX_GAINS = 8,
    VIF_LIST_SLACK = 16, /* entries past a list's end that kernels may overwrite */
};

static const Window vif_windows[VIF_SCALES] = {
    { 8, { VIF_TAPS_0 } },
    { 4, { VIF_TAPS_1 } },
    { 2, { VIF_TAPS_2 } },
    { 1, { VIF_TAPS_3 } },
};

/* libvmaf's logarithm sees only 16 leading bits, and is rounded to single precision on its way. */
static inline int64_t vif_log2(int64_t n)
{
    const int dropped = floor_log2(n) + 1 - VIF_LOG_BITS;
    const double leading = (float)log2((double)(n >> dropped));

    return (int64_t)floor(VIF_LOG_ONE * (leading + dropped) + 0.5);
}

/* The source's next band of rows, for kernels to prefetch. */
typedef struct VifPrefetch {
    const char *data;               /* only ever prefetched, so any address will do */
    ptrdiff_t offset, stride, step; /* in bytes: to the band, the next row and the next sample */
} VifPrefetch;

typedef struct VifPicture {
    const int16_t *rows[VIF_INPUT_ROWS]; /* from ROW_MARGIN rows above the strip */
    int16_t *halved[VIF_STRIP_ROWS / 2]; /* out: the next scale's rows, without margins */
    int32_t *variance;                   /* out: a list. A rendition's is never negative */
    int32_t *covariance;                 /* out, renditions only: a list */
    uint64_t flat_variance;              /* out, renditions only: summed over flat positions */
    VifPrefetch next_band;
} VifPicture;

typedef struct VifStrip {
    int width, height; /* height is at most VIF_STRIP_ROWS */
    int scale;
    int is_8bit; /* the low byte of every sample is zero */
    int picture_count;
    VifPicture *pictures; /* the reference, then each rendition */
    void *scratch;
    int32_t *positions; /* out, unless NULL: a list of y * width + x */
} VifStrip;

typedef struct VifDsp {
    size_t (*scratch_size)(int width, int picture_count);

    /*
     * Returns the length of the lists. Their order depends on the kernel, but is the same for all.
     */
    int (*moments)(const VifStrip *strip);

    /* Returns the information in the reference: VIF's denominator. */
    int64_t (*reference_info)(int32_t *reference_variance, int count);

    /*
     * Adds the information that survives in a rendition, VIF's numerator, to a sum for each limit.
     */
    void (*distorted_info)(int32_t *reference_variance, int32_t *variance, int32_t *covariance,
                           int count, const double *gain_limits, int gain_count, int64_t *sums);

    /* Lists the difference between the two at each position, for a map. */
    void (*lost_info)(int32_t *out, const int32_t *reference_variance, const int32_t *variance,
                      const int32_t *covariance, int count, double gain_limit);
} VifDsp;

DECLARE_DSP(VifDsp, fovea_vif_dsp);

#endif
