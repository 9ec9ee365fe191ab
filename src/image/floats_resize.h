/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizes rows of floats by interpolation, with libvmaf's positions, weights and edges. */
#ifndef FOVEA_IMAGE_FLOATS_RESIZE_H
#define FOVEA_IMAGE_FLOATS_RESIZE_H

#include "image/floats.h"

typedef enum ResizeMethod {
    RESIZE_NEAREST,
    RESIZE_BILINEAR,
    RESIZE_BICUBIC,
    RESIZE_LANCZOS,
} ResizeMethod;

/* libvmaf's name of each method, then NULL. */
extern const char *const fovea_resize_methods[];

enum {
    RESIZE_MAX_TAPS = 9
};

/* The inputs of one output along an axis. At an edge, an input can occur twice. */
typedef struct ResizeTaps {
    int count;
    int index[RESIZE_MAX_TAPS];
    float weight[RESIZE_MAX_TAPS]; /* only Lanczos's do not add up to 1 */
} ResizeTaps;

ResizeTaps fovea_resize_taps(ResizeMethod method, int input_size, int size, int output);

typedef struct Resizer {
    ResizeMethod method;
    int width, height; /* of the output */
    ResizeTaps *columns, *rows;
} Resizer;

static inline int resized_side(int side, double factor)
{
    return (int)(side * factor + 0.5);
}

/* Sets arena->failed on failure. */
void fovea_resizer_init(Resizer *resizer, Arena *arena, ResizeMethod method, int input_width,
                        int input_height, double factor);

/* Whether there is an output row y, and the first `available` input rows suffice for it. */
int fovea_resizer_is_ready(const Resizer *resizer, int y, int available);

/* If each row is made as soon as it is ready, the ring needs only RESIZE_MAX_TAPS rows. */
void fovea_resize_row(float *out, const Resizer *resizer, const FloatRing *input, int y);

#endif
