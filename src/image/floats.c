/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/floats.h"

#include <string.h>

#include "image/floats_dsp.h"
#include "image/rows.h"

enum {
    LINE = FOVEA_ALIGNMENT / sizeof(float)
};

float *fovea_float_row(Arena *arena, int width)
{
    FloatRing ring;

    fovea_float_ring_init(&ring, arena, width, 1, 0);
    return ring.first;
}

void fovea_float_row_mirror(float *row, int width, int margin)
{
    for (int i = 1; i <= margin; i++) {
        row[-i] = row[mirror_repeating(-i, width)];
        row[width - 1 + i] = row[mirror_repeating(width - 1 + i, width)];
    }
}

void fovea_float_row_reflect(float *row, int width, int margin)
{
    for (int i = 1; i <= margin; i++) {
        row[-i] = row[MIN(i, width - 1)];
        row[width - 1 + i] = row[MAX(width - 1 - i, 0)];
    }
}

void fovea_float_ring_rows(const FloatRing *ring, int height, int y, int count, const float **rows)
{
    for (int i = 0; i < count; i++)
        rows[i] = float_slot(ring, mirror(y + i, height));
}

void fovea_float_ring_init(FloatRing *ring, Arena *arena, int width, int rows, int aligned)
{
    /* An odd number of cache lines, so that the rows of a column fall in different sets. */
    const int stride = ALIGN_UP(FLOAT_MARGIN - aligned + width + FLOAT_SLACK, LINE) | LINE;
    float *samples = ARENA_NEW(arena, float, (size_t)rows *stride);

    *ring = (FloatRing){ samples ? samples + FLOAT_MARGIN - aligned : NULL, stride, rows };
}

FloatRing *fovea_float_rings(Arena *arena, int count, int width, int rows, int aligned)
{
    FloatRing *rings = ARENA_NEW(arena, FloatRing, count);

    for (int p = 0; p < count && !arena->failed; p++)
        fovea_float_ring_init(&rings[p], arena, width, rows, aligned);
    return rings;
}

void fovea_add_in_order(float *restrict sums, const float *restrict rows, ptrdiff_t stride,
                        int width)
{
    for (int x = 0; x < width; x++) {
        UNROLL
        for (int y = 0; y < BLUR_ROWS; y++)
            sums[y] += rows[y * stride + x];
    }
}

double fovea_flush_column_sums(float *columns, int width)
{
    /* Several sums, so that no addition waits for the one before. */
    double parts[LINE] = { 0 }, total = 0;

    memset(columns + width, 0, LINE * sizeof(*columns));
    for (int x = 0; x < width; x += LINE)
        for (int i = 0; i < LINE; i++)
            parts[i] += columns[x + i];
    for (int i = 0; i < LINE; i++)
        total += parts[i];
    memset(columns, 0, width * sizeof(*columns));
    return total;
}
