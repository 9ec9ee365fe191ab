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

/* The function of planes a and b that is blurred. */
typedef enum BlurTerm {
    BLUR_A,
    BLUR_A_TIMES_B,
    BLUR_SUM_OF_SQUARES,
    BLUR_SQUARED_DIFFERENCE,
} BlurTerm;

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
} FloatsDsp;

DECLARE_DSP(FloatsDsp, fovea_floats_dsp);

#endif
