/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The form in which all metrics find a picture on the device, whatever its source: planes of 16-bit
 * samples, scaled as in image/rows.h but not centred. Their rows are padded to whole cache lines.
 */
#ifndef FOVEA_SHADERS_COMMON_PLANES_H
#define FOVEA_SHADERS_COMMON_PLANES_H

#include "shaders/common/kernel_c.h"

ENUM(PLANE_ALIGNMENT = 64, PLANE_CENTRE = 1 << 15);

/* In samples. */
ALWAYS_INLINE int plane_pitch(int width)
{
    return (width + PLANE_ALIGNMENT - 1) & -PLANE_ALIGNMENT;
}

/* A group that works sample by sample takes a block of this size, each thread four in a row. */
ENUM(QUAD = 4, BLOCK_WIDTH = 128, BLOCK_HEIGHT = 32);

/*
 * A group that blurs takes a tile. First each of its 128 threads goes down a column of the tile or
 * of its margins, and leaves the results in shared memory. Then each goes along a run of a row.
 * With an odd run and this pitch, no two threads of a warp meet in one bank.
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

/* As image/rows.h and image/floats.h have them. */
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
