/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * CAMBI's kernels. cambi_flat makes the first scale and marks its flat areas, cambi_mode3 filters
 * each scale, and cambi_count finds the banding of all five. The least value that is pooled is then
 * found ten bits at a time, by cambi_histogram and cambi_select in turns.
 */
#ifndef FOVEA_SHADERS_QUALITY_CAMBI_H
#define FOVEA_SHADERS_QUALITY_CAMBI_H

#include "shaders/common/planes.h"
#include "shaders/quality/cambi_math.h"

ENUM(CAMBI_FLAT_WIDTH = 120,
     CAMBI_FLAT_HEIGHT = 24); /* of a group's part of the resampled picture */
ENUM(CAMBI_MODE_HEIGHT = 8);

STRUCT(CambiFlatArgs)
{
    GpuAddress luma, marked;
    GpuAddress indices; /* the luma's column for each of `width`, and then its rows */
    int luma_pitch;
    int width, height;
    int halved, smooths, threshold;
};

STRUCT(CambiModeArgs)
{
    GpuAddress before, filtered;
    int width, height, pitch;
    int halves; /* 1 to take every second sample of `before` */
};

/* The scales lie one below the other, all with one pitch. Each starts a new strip of rows. */
ENUM(CAMBI_STRIP = 32);

STRUCT(CambiStack)
{
    int width, height; /* of the first scale */
    int first_strips[CAMBI_SCALES + 1];
};

/* In `steps`, a word for each code has a bit for each admitted step. The steps' weights follow. */
STRUCT(CambiCountArgs)
{
    GpuAddress filtered, banding, steps;
    CambiStack stack;
    int radius, step_count;
};

/* A key sorts as its banding does. It is 0 for none. */
ENUM(CAMBI_KEY_BASE = 0x3f000000 - 1); /* a half's bits, less one */
ENUM(CAMBI_DIGITS = 3, CAMBI_DIGIT_BITS = 10, CAMBI_BINS = 1 << CAMBI_DIGIT_BITS);

/* Of one scale. All members are 64 bits, and kernels know them by their places. */
STRUCT(CambiCutoff)
{
    uint64_t integer, fraction; /* the sum of the values above the cut */
    uint64_t key;               /* of the least pooled value: the digits that are known so far */
    uint64_t above;             /* how many values have greater digits */
};

ENUM(CAMBI_CUTOFF_KEY = 2, CAMBI_CUTOFF_ABOVE = 3, CAMBI_CUTOFF_SIZE = 32);

STRUCT(CambiPoolArgs)
{
    GpuAddress banding, cutoffs;
    GpuAddress bins; /* CAMBI_BINS for each scale; cambi_select leaves them cleared */
    CambiStack stack;
    int top_k[CAMBI_SCALES];
    int shift; /* of the digit in hand */
};

#ifdef IN_KERNEL

STRUCT(CambiScale)
{
    int index, width, height;
    int top;   /* the strip's first row, within the scale */
    int first; /* the scale's first sample, within the stack */
};

ALWAYS_INLINE CambiScale scale_of_strip(CambiStack stack, int strip)
{
    int index = 0, first_strip = 0;

    UNROLL
    for (int s = 1; s < CAMBI_SCALES; s++) {
        if (strip >= stack.first_strips[s]) {
            index = s;
            first_strip = stack.first_strips[s];
        }
    }
    const CambiScale scale = { index, ceil_shift(stack.width, index),
                               ceil_shift(stack.height, index), (strip - first_strip) * CAMBI_STRIP,
                               first_strip * CAMBI_STRIP * plane_pitch(stack.width) };

    return scale;
}

#endif

#endif
