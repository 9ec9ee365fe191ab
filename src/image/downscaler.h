/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Downscales a plane vertically, with arbitrary filter weights, as its rows arrive. */
#ifndef FOVEA_IMAGE_DOWNSCALER_H
#define FOVEA_IMAGE_DOWNSCALER_H

#include "image/floats_dsp.h"
#include "image/rows.h"

/* The inputs of one output along an axis. */
typedef struct Taps {
    int first, end;
    float *weights;
} Taps;

typedef struct Tap {
    int index;
    double weight;
} Tap;

/* Merges taps in any order, adding those with the same index. Sets arena->failed on failure. */
Taps fovea_taps_merge(const Tap *taps, int count, Arena *arena);

enum {
    DOWNSCALER_PENDING_ROWS = 6 /* the maximum number of outputs that one input row feeds */
};

typedef struct Downscaler {
    const FloatsDsp *dsp;
    const Taps *taps;  /* of each output row; `first` and `end` never decrease */
    int width, height; /* of the output */
    FloatRing pending;
    int done; /* finished output rows; reset it to 0 for each frame */
} Downscaler;

/* Sets arena->failed on failure. */
void fovea_downscaler_init(Downscaler *downscaler, Arena *arena, const Taps *taps, int width,
                           int height, FoveaCpuLevel cpu);

/*
 * Consumes input rows `begin` to `end`. Call it repeatedly until it returns NULL. Each other call
 * returns the next output row, in the units of rows.h, which is valid until the next call.
 */
float *fovea_downscaler_next(Downscaler *downscaler, const RowRing *ring, int begin, int end);

#endif
