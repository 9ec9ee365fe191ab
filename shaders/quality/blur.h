/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Blurs several terms of two float planes over a tile, in the order of image/floats_kernels.h.
 * Before including this, a kernel defines RADIUS, the TABLE `taps`, and `terms` in its shared
 * memory.
 */
#ifndef FOVEA_SHADERS_QUALITY_BLUR_H
#define FOVEA_SHADERS_QUALITY_BLUR_H

ENUM(BLUR_ROWS = TILE_HEIGHT + 2 * RADIUS, BLUR_COLUMNS = TILE_RUN + 2 * RADIUS);

#define BLUR(sum, list, first)                                                                     \
    sum = (list[first] + list[(first) + 2 * RADIUS]) * taps[RADIUS];                               \
    UNROLL                                                                                         \
    for (int t = 1; t < RADIUS; t++)                                                               \
        sum = fma(list[(first) + t] + list[(first) + 2 * RADIUS - t], taps[RADIUS - t], sum);      \
    sum = fma(list[(first) + RADIUS], taps[0], sum)

/* `column` starts RADIUS rows above the tile. */
ALWAYS_INLINE void blur_vertical(Context k, int term, const float column[BLUR_ROWS])
{
    UNROLL
    for (int row = 0; row < TILE_HEIGHT; row++) {
        float BLUR(sum, column, row);

        group.terms[term][row][THREAD] = sum;
    }
}

/* Call this after a barrier. */
ALWAYS_INLINE void blur_horizontal(Context k, int term, OUT float blurred[TILE_RUN])
{
    float row[BLUR_COLUMNS];

    UNROLL
    for (int i = 0; i < BLUR_COLUMNS; i++)
        row[i] = group.terms[term][RUN_ROW][RUN_COLUMN + i];
    UNROLL
    for (int i = 0; i < TILE_RUN; i++) {
        BLUR(blurred[i], row, i);
    }
}

#endif
