/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rows of floats, for the metrics that are defined in floating point. */
#ifndef FOVEA_IMAGE_FLOATS_H
#define FOVEA_IMAGE_FLOATS_H

#include "base/arena.h"

enum {
    FLOAT_MARGIN = 48, /* the maximum reach to the left of a row */
    FLOAT_SLACK = 128, /* kernels may read and write this far past its end */
};

/* Allocates a row whose first sample is aligned. Returns NULL on failure. */
float *fovea_float_row(Arena *arena, int width);

/* Reflects about the edge, so that the edge sample is repeated. */
static inline int mirror_repeating(int i, int count)
{
    i = i < 0 ? -1 - i : i;
    return i < count ? i : MAX(2 * count - 1 - i, 0);
}

void fovea_float_row_mirror(float *row, int width, int margin);

/* Fills the margins as rows.h does, without repeating the edge sample. */
void fovea_float_row_reflect(float *row, int width, int margin);

/* A ring buffer of a plane's most recent rows. */
typedef struct FloatRing {
    float *first;
    ptrdiff_t stride;
    int rows;
} FloatRing;

/*
 * `aligned` is the column, from -FLOAT_MARGIN to 0, that is aligned in each row. Sets arena->failed
 * on failure.
 */
void fovea_float_ring_init(FloatRing *ring, Arena *arena, int width, int rows, int aligned);

/* Allocates `count` such rings. Sets arena->failed on failure. */
FloatRing *fovea_float_rings(Arena *arena, int count, int width, int rows, int aligned);

static inline float *float_slot(const FloatRing *ring, int y)
{
    return ring->first + y % ring->rows * ring->stride;
}

/* Gets pointers to `count` rows from row y on, mirrored as in rows.h outside the plane. */
void fovea_float_ring_rows(const FloatRing *ring, int height, int y, int count, const float **rows);

/*
 * Adds each of BLUR_ROWS rows to its own sum, from left to right. libvmaf sums in this order and in
 * single precision, and the error of that is part of its scores.
 */
void fovea_add_in_order(float *sums, const float *rows, ptrdiff_t stride, int width);

/*
 * Other sums over a picture are accumulated for each column, in a float row. The order of additions
 * then does not depend on the vector width, and results past the last column are ignored.
 */
enum {
    COLUMN_SUM_ROWS = 64 /* a float holds this many terms with little loss */
};

/* Returns whether to flush the column sums once the rows before `end` have been added. */
static inline int column_sums_are_due(int end, int height)
{
    return end % COLUMN_SUM_ROWS == 0 || end >= height;
}

/* Returns the total of the column sums, and clears them. */
double fovea_flush_column_sums(float *columns, int width);

#endif
