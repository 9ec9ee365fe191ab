/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* XPSNR's filters and blocks, and the arguments of its kernels. */
#ifndef FOVEA_SHADERS_QUALITY_XPSNR_H
#define FOVEA_SHADERS_QUALITY_XPSNR_H

#include "shaders/common/kernel_c.h"

/*
 * Activity is measured on cells of one pixel, or above HD on cells of 2x2. The high-pass filter
 * covers a cell and the eight around it, and is indexed by [cell side - 1].
 */
ENUM(XPSNR_MAX_CELL = 2, XPSNR_MAX_TAPS = 6, XPSNR_FRAMES = 3);

// clang-format off
TABLE int xpsnr_high_pass[XPSNR_MAX_CELL][XPSNR_MAX_TAPS][XPSNR_MAX_TAPS] = {
    { { -1, -2, -1,  0,  0,  0 },
      { -2, 12, -2,  0,  0,  0 },
      { -1, -2, -1,  0,  0,  0 },
      {  0,  0,  0,  0,  0,  0 },
      {  0,  0,  0,  0,  0,  0 },
      {  0,  0,  0,  0,  0,  0 } },
    { {  0, -1, -1, -1, -1,  0 },
      { -1, -2, -3, -3, -2, -1 },
      { -1, -3, 12, 12, -3, -1 },
      { -1, -3, 12, 12, -3, -1 },
      { -1, -2, -3, -3, -2, -1 },
      {  0, -1, -1, -1, -1,  0 } },
};
// clang-format on

/* The weights of a frame and the two before it, for [order - 1] of the temporal difference. */
TABLE int xpsnr_differences[2][XPSNR_FRAMES] = { { 1, -1, 0 }, { 1, -2, 1 } };

/* Columns or rows from `begin` to `end`, which is excluded. */
STRUCT(XpsnrSpan)
{
    int begin, end;
};

ALWAYS_INLINE XpsnrSpan xpsnr_block(int index, int block, int size)
{
    const XpsnrSpan span = { index * block, MIN(index * block + block, size) };
    return span;
}

/* The part of a span where the high-pass filter stays inside the picture. */
ALWAYS_INLINE XpsnrSpan xpsnr_inside(XpsnrSpan span, int cell, int size)
{
    const XpsnrSpan inside = { MAX(span.begin, cell), span.end < size ? span.end : size - cell };
    return inside;
}

/* A block's sums of magnitudes, in samples that are scaled to 16 bits. */
STRUCT(XpsnrActivity)
{
    uint64_t spatial, temporal;
};

/*
 * A workgroup takes a block. Variant 0 sums the squared error between the first two planes.
 * Variants 1 and 2 sum the XpsnrActivity of the first, with cells of that side.
 */
STRUCT(XpsnrArgs)
{
    GpuAddress planes[XPSNR_FRAMES], sums;
    int width, height;
    int block_width, block_height, columns;
    int order;
    int frames; /* how many of the planes exist; the others count as zeros */
};

#endif
