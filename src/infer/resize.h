/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Weights for resizing along one axis, as OpenCV and PyTorch compute them. */
#ifndef FOVEA_INFER_RESIZE_H
#define FOVEA_INFER_RESIZE_H

#include "base/arena.h"

enum {
    INFER_SLACK = 16 /* kernels may touch this many samples past the end of a row */
};

typedef enum ResizeFilter {
    FILTER_BILINEAR,
    FILTER_BICUBIC,     /* with a = -0.75 */
    FILTER_ANTIALIASED, /* bilinear, widened by the factor of a reduction */
} ResizeFilter;

/* Tap t of output i is at t * pitch + i. Positions past an edge are clamped to it. */
typedef struct Taps {
    int count, size, pitch;
    int32_t *indices;
    float *weights;
} Taps;

/* Output i is centred on the input's sample first + i * step. */
typedef struct Sampling {
    double first, step;
} Sampling;

/* Keeps the pixel centres aligned. */
static inline Sampling centred_sampling(double input_size, int size)
{
    return (Sampling){ (input_size / size - 1) / 2, input_size / size };
}

/* Sets arena->failed on failure. */
Taps fovea_taps_make(Arena *arena, ResizeFilter filter, int input_size, int size,
                     Sampling sampling);

#endif
