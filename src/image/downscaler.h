/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shrinks a plane from top to bottom as its rows arrive, by any weights. */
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

/* Takes taps in any order, and adds up those of the same input. Failure shows in the arena. */
Taps fovea_taps_merge(const Tap *taps, int count, Arena *arena);

enum {
    DOWNSCALER_PENDING_ROWS = 4 /* the most outputs that one input row may be part of */
};

typedef struct Downscaler {
    const FloatsDsp *dsp;
    const Taps *taps;  /* of each output row; neither `first` nor `end` ever falls */
    int width, height; /* of the output */
    FloatRing pending;
    int done; /* rows; set it to 0 for each frame */
} Downscaler;

/* Failure shows in the arena. */
void fovea_downscaler_init(Downscaler *downscaler, Arena *arena, const Taps *taps, int width,
                           int height, FoveaCpuLevel cpu);

/*
 * Takes the band of rows `begin` to `end`. Call it until it returns NULL. Each other result is the
 * next output row, in the units of rows.h, and is the caller's until the next call.
 */
float *fovea_downscaler_next(Downscaler *downscaler, const RowRing *ring, int begin, int end);

#endif
