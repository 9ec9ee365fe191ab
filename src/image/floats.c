/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/floats.h"

#include <string.h>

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

void fovea_float_ring_init(FloatRing *ring, Arena *arena, int width, int rows, int aligned)
{
    /* An odd number of cache lines, so that the rows of a column fall in different sets. */
    const int stride = ALIGN_UP(FLOAT_MARGIN - aligned + width + FLOAT_SLACK, LINE) | LINE;
    float *samples = ARENA_NEW(arena, float, (size_t)rows *stride);

    *ring = (FloatRing){ samples ? samples + FLOAT_MARGIN - aligned : NULL, stride, rows };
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
