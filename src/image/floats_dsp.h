/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels on float rows that several metrics share. */
#ifndef FOVEA_IMAGE_FLOATS_DSP_H
#define FOVEA_IMAGE_FLOATS_DSP_H

#include "base/cpu.h"
#include "image/floats.h"

enum {
    BLUR_MAX_RADIUS = 5,
    BLUR_ROWS = 8, /* five tiles fit in the L1 cache */
    BLUR_COLUMNS = 112,
    BLUR_MAX_INPUT_ROWS = BLUR_ROWS + 2 * BLUR_MAX_RADIUS,
};

typedef struct BlurWindow {
    int radius;                      /* 4 or 5 */
    float taps[BLUR_MAX_RADIUS + 1]; /* the centre first */
} BlurWindow;

typedef struct BlurTile {
    _Alignas(FOVEA_ALIGNMENT) float rows[BLUR_ROWS][BLUR_COLUMNS + 16];
} BlurTile;

/* Windowed sums of the reference x and the distorted picture y. */
typedef struct BlurMoments {
    BlurTile x, xx, y, yy, xy;
} BlurMoments;

/* The function of planes a and b that is blurred. */
typedef enum BlurTerm {
    BLUR_A,
    BLUR_A_TIMES_B,
    BLUR_SUM_OF_SQUARES,
    BLUR_SQUARED_DIFFERENCE,
} BlurTerm;

enum {
    CONVOLUTION_MAX_RADIUS = 34,
    CONVOLUTION_MAX_TAPS = 2 * CONVOLUTION_MAX_RADIUS + 1,
    CONVOLUTION_MAX_INPUT_ROWS = BLUR_ROWS + 2 * CONVOLUTION_MAX_RADIUS,
    TILE_STRIDE = sizeof(BlurTile) / BLUR_ROWS / sizeof(float),
};

typedef struct Convolution {
    int radius;
    float taps[CONVOLUTION_MAX_TAPS];
} Convolution;

/* Whether there is a strip of BLUR_ROWS from row `top`, and the first `available` rows suffice. */
static inline int strip_is_ready(int top, int radius, int available, int height)
{
    return top < height && MIN(top + BLUR_ROWS + radius, height) <= available;
}

typedef struct FloatsDsp {
    /*
     * Computes `count` columns of a tile. Each plane has BLUR_ROWS + 2 * radius rows. The first
     * output is for the window whose top left corner is at column x of the first row.
     */
    void (*blur)(BlurTile *tile, BlurTerm term, const float *const *a, const float *const *b, int x,
                 int count, const BlurWindow *window);

    /* Adds weighted rows, in the format of rows.h, to `sums`. `is_first` clears `sums` first. */
    void (*add_rows)(float *sums, const int16_t *const *rows, const float *weights, int count,
                     int width, int is_first);

    /* Converts a row of rows.h to 8-bit code values minus 128. */
    void (*convert)(float *out, const int16_t *row, int width);

    /*
     * Like blur(), for any radius, and for BLUR_A or BLUR_A_TIMES_B. It rounds each product and
     * adds them from the first tap to the last, as libvmaf does. That is slower, and is for metrics
     * in which a threshold or a cancellation would magnify any other rounding.
     */
    void (*convolve)(float *out, ptrdiff_t stride, BlurTerm term, const float *const *a,
                     const float *const *b, int x, int count, const Convolution *filter);

    /* The weighted sum of `count` rows, rounded as in convolve(). */
    void (*weigh_rows)(float *out, const float *const *rows, const float *weights, int count,
                       int width);

    /* The magnitude of the difference. */
    void (*distance)(float *out, const float *a, const float *b, int width);

    /* Separates `count` pairs of samples. */
    void (*deinterleave)(float *even, float *odd, const float *row, int count);
} FloatsDsp;

DECLARE_DSP(FloatsDsp, fovea_floats_dsp);

#endif
