/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The format of pictures on the device, for all metrics and all sources: planes of 16-bit samples,
 * scaled as in image/rows.h but not centred. Rows are padded to a multiple of the cache line.
 */
#ifndef FOVEA_SHADERS_COMMON_PLANES_H
#define FOVEA_SHADERS_COMMON_PLANES_H

#include "shaders/common/kernel_c.h"

ENUM(PLANE_ALIGNMENT = 64, PLANE_CENTRE = 1 << 15);
ENUM(PLANE_SLACK = 64); /* bytes after the last row that a kernel may read */

/* In samples. */
ALWAYS_INLINE int plane_pitch(int width)
{
    return (width + PLANE_ALIGNMENT - 1) & -PLANE_ALIGNMENT;
}

/*
 * In kernels that work on single samples, a workgroup processes a block of this size, and each
 * thread four adjacent samples.
 */
ENUM(QUAD = 4, BLOCK_WIDTH = 128, BLOCK_HEIGHT = 32);

/*
 * In kernels that blur, a workgroup processes a tile. Each of its 128 threads first filters one
 * column of the tile or its margins into shared memory, and then filters a run of one row. An odd
 * run length and this pitch avoid bank conflicts within a warp.
 */
ENUM(TILE_WIDTH = 112, TILE_HEIGHT = 8, TILE_RUN = 7, TILE_PITCH = 144);

#ifdef IN_KERNEL
#define BLOCK_X      (GROUP_X * BLOCK_WIDTH + THREAD % (BLOCK_WIDTH / QUAD) * QUAD)
#define BLOCK_Y      (GROUP_Y * BLOCK_HEIGHT + THREAD / (BLOCK_WIDTH / QUAD))
#define BLOCK_STRIDE (THREADS / (BLOCK_WIDTH / QUAD)) /* from a thread's row to its next */

#define TILE_X     (GROUP_X * TILE_WIDTH)
#define TILE_Y     (GROUP_Y * TILE_HEIGHT)
#define RUN_COLUMN (THREAD % (TILE_WIDTH / TILE_RUN) * TILE_RUN)
#define RUN_ROW    (THREAD / (TILE_WIDTH / TILE_RUN))

ALWAYS_INLINE float centred_value(GpuAddress plane, int i)
{
    return F32(I32(load_u16(plane, i)) - PLANE_CENTRE);
}

/* The same as in image/rows.h and image/floats.h. */
ALWAYS_INLINE int mirror(int i, int count)
{
    const int positive = MAX(i, -i);
    return MAX(MIN(positive, 2 * (count - 1) - positive), 0);
}

ALWAYS_INLINE int mirror_repeating(int i, int count)
{
    const int positive = MAX(i, -1 - i);
    return MAX(MIN(positive, 2 * count - 1 - positive), 0);
}
#endif

#endif
