/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The thumbnail kernel, and the cell layout that it shares with the CPU. */
#ifndef FOVEA_SHADERS_COMMON_THUMBNAIL_H
#define FOVEA_SHADERS_COMMON_THUMBNAIL_H

#include "shaders/common/planes.h"

/* Positions are in fractions of a sample, so that pictures of any two sizes get the same cells. */
ENUM(SUBPIXELS = 16);

/* One axis of a thumbnail. Of every `step` samples only the middle one is read. */
STRUCT(ThumbnailAxis)
{
    int start, size; /* in subpixels */
    int cells, step;
};

ALWAYS_INLINE int cell_start(ThumbnailAxis axis, int cell)
{
    return axis.start + cell * axis.size / axis.cells;
}

ALWAYS_INLINE int cell_end(ThumbnailAxis axis, int cell)
{
    return MAX(cell_start(axis, cell + 1), cell_start(axis, cell) + 1);
}

/* How much of the group of `size` subpixels at `position` lies between `start` and `end`. */
ALWAYS_INLINE int overlap(int position, int size, int start, int end)
{
    return MIN(position + size, end) - MAX(position, start);
}

/* The sample that is read for the group that starts at `position`. */
ALWAYS_INLINE int group_sample(ThumbnailAxis axis, int position)
{
    return CLAMP(position / SUBPIXELS + axis.step / 2, axis.start / SUBPIXELS,
                 (axis.start + axis.size - 1) / SUBPIXELS);
}

/* `sums` gets a 64-bit sum for each cell: of its samples, weighted by their area in subpixels. */
STRUCT(ThumbnailArgs)
{
    GpuAddress plane, sums;
    int plane_width;
    int left, width, columns;
    int top, height, rows, row_step;
};

#endif
