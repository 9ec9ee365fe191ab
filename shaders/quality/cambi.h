/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * CAMBI's GPU kernels. cambi_flat makes the first scale and marks its flat areas, cambi_mode
 * filters each scale, and cambi_count computes the banding of all five. A radix select then finds
 * the smallest pooled value, ten bits at a time, by alternating cambi_histogram and cambi_select.
 */
#ifndef FOVEA_SHADERS_QUALITY_CAMBI_H
#define FOVEA_SHADERS_QUALITY_CAMBI_H

#include "shaders/common/planes.h"
#include "shaders/quality/cambi_math.h"

/* The part of the resampled picture that a workgroup processes. */
ENUM(CAMBI_FLAT_WIDTH = 120, CAMBI_FLAT_HEIGHT = 24);
ENUM(CAMBI_MODE_HEIGHT = 8);

STRUCT(CambiFlatArgs)
{
    GpuAddress luma, marked;
    GpuAddress indices; /* the source column of each output column, then the rows */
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

/* The scales are stacked vertically with one pitch. Each starts a new strip of rows. */
ENUM(CAMBI_STRIP = 32);

STRUCT(CambiStack)
{
    int width, height; /* of the first scale */
    int first_strips[CAMBI_SCALES + 1];
};

/* `steps` has a 32-bit mask of the visible steps for each code, followed by the steps' weights. */
STRUCT(CambiCountArgs)
{
    GpuAddress filtered, banding, steps, map;
    CambiStack stack;
    int radius, step_count;
    float map_full_scale; /* 0 to draw no map */
};

/* A radix key sorts in the same order as its banding value. It is 0 for no banding. */
ENUM(CAMBI_KEY_BASE = 0x3f000000 - 1); /* the bits of 0.5F, minus one */
ENUM(CAMBI_DIGITS = 3, CAMBI_DIGIT_BITS = 10, CAMBI_BINS = 1 << CAMBI_DIGIT_BITS);

/* The radix select's state for one scale. Kernels access the 64-bit members by index. */
STRUCT(CambiCutoff)
{
    uint64_t integer, fraction; /* the sum of the values above the cutoff */
    uint64_t key;               /* of the smallest pooled value: the digits found so far */
    uint64_t above;             /* how many values have greater digits */
};

ENUM(CAMBI_CUTOFF_KEY = 2, CAMBI_CUTOFF_ABOVE = 3, CAMBI_CUTOFF_SIZE = 32);

STRUCT(CambiPoolArgs)
{
    GpuAddress banding, cutoffs;
    GpuAddress bins; /* a histogram for each scale; cambi_select clears them */
    CambiStack stack;
    int top_k[CAMBI_SCALES];
    int shift; /* of the current digit */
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
