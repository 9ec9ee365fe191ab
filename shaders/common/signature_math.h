/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sample positions and sums of a signature. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_COMMON_SIGNATURE_MATH_H
#define FOVEA_SHADERS_COMMON_SIGNATURE_MATH_H

#include "shaders/common/kernel_c.h"

ENUM(SIGNATURE_COLUMNS = 64, SIGNATURE_ROWS = 36,
     SIGNATURE_CELLS = SIGNATURE_ROWS * SIGNATURE_COLUMNS);
ENUM(SIGNATURE_CHROMA_ROWS = 6); /* of each plane */
ENUM(SIGNATURE_CHROMA_CELLS = SIGNATURE_CHROMA_ROWS * SIGNATURE_COLUMNS);
/* The low bits dropped before squaring a sample, which leaves half 8-bit code values. */
ENUM(SIGNATURE_DROPPED_BITS = 7);

/* Returns a cell's first column. Some cells are empty if the row has fewer samples than cells. */
ALWAYS_INLINE int signature_edge(int cell, int width)
{
    return cell * width / SIGNATURE_COLUMNS;
}

/* The middle row of band i of `count`. */
ALWAYS_INLINE int signature_row(int i, int count, int height)
{
    return (2 * i + 1) * height / (2 * count);
}

/*
 * Returns the column where a cell's horizontal gradient is sampled. It varies with the row, so that
 * no block edge is missed.
 */
ALWAYS_INLINE int signature_step_position(int row, int cell, int width)
{
    return MAX(MIN(signature_edge(cell, width) + row % 8, width - 2), 0);
}

STRUCT(SignatureSums)
{
    uint64_t detail;            /* the squared horizontal gradients of each sampled row */
    uint64_t color;             /* the squared chroma */
    int cells[SIGNATURE_CELLS]; /* centred samples, from a cell's row and the one above */
    int steps[SIGNATURE_CELLS]; /* in the units of SIGNATURE_DROPPED_BITS */
    int chroma[2 * SIGNATURE_CHROMA_CELLS]; /* twice the centred samples of a row; Cb, then Cr */
};

#endif
