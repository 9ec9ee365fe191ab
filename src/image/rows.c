/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/rows.h"

#include "image/scaler.h"

void fovea_ring_init(RowRing *ring, Arena *arena, int width, int height)
{
    const int line = FOVEA_ALIGNMENT / sizeof(int16_t);
    /* An odd number of cache lines, so that the rows of a column fall in different sets. */
    const int stride = ALIGN_UP(width + 2 * ROW_MARGIN + ROW_SLACK, line) | line;
    int16_t *samples = ARENA_NEW(arena, int16_t, (size_t)RING_ROWS * stride);

    *ring = (RowRing){ samples ? samples + ROW_MARGIN : NULL, stride, width, height };
}

void fovea_row_mirror_margins(int16_t *row, int width)
{
    /* In a row shorter than the margin, each sample copied here was itself copied just before. */
    for (int i = 1; i <= ROW_MARGIN; i++) {
        row[-i] = row[i];
        row[width - 1 + i] = row[width - 1 - i];
    }
}

void fovea_row_read(int16_t *row, const RowsDsp *dsp, const Plane *plane, int y)
{
    if (plane->scaler) {
        fovea_row_scaler_read(row, dsp, plane, y);
        return;
    }
    const void *source = plane_row(plane, y);

    if (plane->depth == 8 && plane->step == 1)
        dsp->unpack_8bit(row, source, plane->width);
    else if (plane->depth == 8)
        dsp->unpack_strided_8bit(row, source, plane->width, plane->step);
    else if (plane->step == 1)
        dsp->unpack_16bit(row, source, plane->width, plane->depth, plane->shift);
    else
        dsp->unpack_strided_16bit(row, source, plane->width, plane->depth, plane->shift,
                                  plane->step);
}

void fovea_ring_read(const RowRing *ring, const RowsDsp *dsp, const Plane *plane, int begin,
                     int end)
{
    for (int y = begin; y < end; y++) {
        int16_t *row = ring_slot(ring, y);

        fovea_row_read(row, dsp, plane, y);
        fovea_row_mirror_margins(row, plane->width);
    }
}
