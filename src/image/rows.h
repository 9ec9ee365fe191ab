/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The first stage of every metric: a plane's most recent rows, in one format whatever the source.
 *
 * A sample of depth b is scaled to 16 bits and centred: (sample << (16 - b)) - 32768. Each row is
 * mirrored ROW_MARGIN samples past both ends, so kernels have neither depth variants nor edge
 * cases.
 */
#ifndef FOVEA_IMAGE_ROWS_H
#define FOVEA_IMAGE_ROWS_H

#include "base/arena.h"
#include "image/plane.h"
#include "image/rows_dsp.h"

enum {
    ROW_MARGIN = 8,  /* row[-ROW_MARGIN] is aligned */
    ROW_SLACK = 128, /* kernels may read and write this far past the right margin */
    ROW_BAND = 8,    /* rows are added this many at a time, at most */
    RING_ROWS = ROW_BAND + 2 * ROW_MARGIN,
};

typedef struct RowRing {
    int16_t *first;
    ptrdiff_t stride;
    int width, height;
} RowRing;

/* Reflects about the edge sample, which is not repeated. Stops at the far edge of a short axis. */
static inline int mirror(int i, int count)
{
    i = i < 0 ? -i : i;
    return i < count ? i : MAX(2 * (count - 1) - i, 0);
}

/* Returns the storage for row y. */
static inline int16_t *ring_slot(const RowRing *ring, int y)
{
    return ring->first + y % RING_ROWS * ring->stride;
}

/* Gets pointers to `count` rows from row y on, mirrored where they lie outside the plane. */
static inline void ring_rows(const RowRing *ring, int y, int count, const int16_t **rows)
{
    for (int i = 0; i < count; i++)
        rows[i] = ring_slot(ring, mirror(y + i, ring->height));
}

/* The same, pointing at column x. */
static inline void ring_rows_from(const RowRing *ring, int x, int y, int count,
                                  const int16_t **rows)
{
    ring_rows(ring, y, count, rows);
    for (int i = 0; i < count; i++)
        rows[i] += x;
}

/* Undoes the centring, which leaves the sample scaled to 16 bits. */
static inline uint16_t uncentred(int16_t sample)
{
    return (uint16_t)(sample + SAMPLE_CENTRE);
}

/* Sets arena->failed on failure. */
void fovea_ring_init(RowRing *ring, Arena *arena, int width, int height);

void fovea_row_mirror_margins(int16_t *row, int width);

/* Converts one row, without margins. */
void fovea_row_read(int16_t *row, const RowsDsp *dsp, const Plane *plane, int y);

/* Adds rows `begin` to `end`, end excluded. */
void fovea_ring_read(const RowRing *ring, const RowsDsp *dsp, const Plane *plane, int begin,
                     int end);

#endif
