/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * VIF's kernels. A tile becomes lists of the local moments at its textured positions, and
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
    VIF_TILE_COLUMNS = 384,
    VIF_MAX_GAINS = 8,
    VIF_LIST_SLACK = 16, /* entries past a list's end that kernels may overwrite */
    VIF_LIST_SIZE = VIF_STRIP_ROWS * VIF_TILE_COLUMNS + VIF_LIST_SLACK,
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

/* The row pointers are those of a whole strip, and point at column 0. */
typedef struct VifPicture {
    const int16_t *rows[VIF_INPUT_ROWS]; /* from ROW_MARGIN rows above the strip */
    int16_t *halved[VIF_STRIP_ROWS / 2]; /* out: the next scale's rows, without margins */
    int32_t *variance;                   /* out: a list. A rendition's is never negative */
    int32_t *covariance;                 /* out, renditions only: a list */
    uint64_t flat_variance;              /* out: summed over flat positions, without negatives */
} VifPicture;

typedef struct VifTile {
    int x;             /* a multiple of VIF_TILE_COLUMNS */
    int width, height; /* at most VIF_TILE_COLUMNS and VIF_STRIP_ROWS */
    int scale;
    int is_8bit;          /* the low byte of every sample is zero */
    VifPicture *pictures; /* the reference, then each rendition */
    uint64_t renditions;  /* a bit for each rendition to measure */
    /* The previous call was for the tile on the left, with at least these renditions. */
    int continues;
    int needs_flat_reference; /* otherwise the reference's flat_variance is undefined */
    void *scratch;
    int32_t *positions; /* out, unless NULL: a list of y * VIF_TILE_COLUMNS + x within the tile */
} VifTile;

typedef struct VifDsp {
    size_t (*scratch_size)(int picture_count);

    /*
     * Returns the length of the lists. Their order depends on the kernel, but is the same for all.
     */
    int (*moments)(const VifTile *tile);

    /* Writes only `halved`, for a picture that moments() leaves out. Scale 3 has no such rows. */
    void (*halve)(const VifTile *tile, const VifPicture *picture);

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
