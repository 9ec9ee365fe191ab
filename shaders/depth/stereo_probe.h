/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A probe is one of a sparse grid of patches that are searched for in two dimensions: on the rows
 * above and below too, and at disparities of both signs whatever the search range. Probes reveal
 * what dense matching cannot: vertical misalignment, swapped views and too narrow a range. GPU
 * kernels include this too.
 */
#ifndef FOVEA_SHADERS_DEPTH_STEREO_PROBE_H
#define FOVEA_SHADERS_DEPTH_STEREO_PROBE_H

#include "shaders/depth/stereo_math.h"

ENUM(PROBE_COLUMNS = 10, PROBE_ROWS = 6, PROBES = PROBE_COLUMNS * PROBE_ROWS);
/* Spacing is in pixels. */
ENUM(PROBE_WIDTH = 4, PROBE_SAMPLES = 3 * PROBE_WIDTH, PROBE_SPACING = 4);
ENUM(PROBE_MAX_DY = 32, PROBE_MAX_SHIFT = 2047);

/* Indices of the costs at the best position and at the four around it. */
ENUM(PROBE_AT = 0, PROBE_ABOVE = 1, PROBE_BELOW = 2, PROBE_NEARER = 3, PROBE_FARTHER = 4,
     PROBE_COSTS = 5);
TABLE int probe_around_dy[PROBE_COSTS] = { 0, -1, 1, 0, 0 };
TABLE int probe_around_shift[PROBE_COSTS] = { 0, 0, 0, 2, -2 };

STRUCT(Probe)
{
    int dy, shift; /* the right view's row minus the left's, and the disparity */
    int costs[PROBE_COSTS];
};

ALWAYS_INLINE int probe_x(StereoShape s, int probe, int i)
{
    const int centre = (2 * (probe % PROBE_COLUMNS) + 1) * s.width / (2 * PROBE_COLUMNS);
    return CLAMP(centre + (2 * (i % PROBE_WIDTH) + 1 - PROBE_WIDTH) * PROBE_SPACING / 2, 0,
                 s.width - 1);
}

ALWAYS_INLINE int probe_y(StereoShape s, int probe, int i, int dy)
{
    const int centre = (2 * (probe / PROBE_COLUMNS) + 1) * s.height / (2 * PROBE_ROWS);
    return CLAMP(centre + (i / PROBE_WIDTH - 1) * PROBE_SPACING + dy, 0, s.height - 1);
}

/* Returns the x that a probe's pixel matches in the right view's mirrored features. */
ALWAYS_INLINE int probe_match(StereoShape s, int probe, int i, int shift)
{
    return CLAMP(s.width - 1 - probe_x(s, probe, i) + shift, 0, s.width - 1);
}

ALWAYS_INLINE int probe_max_dy(StereoShape s)
{
    return CLAMP(s.height / 48, 12, PROBE_MAX_DY);
}

/*
 * On the rows where a rectified pair would match, the probe searches further, to detect a search
 * range that is too narrow.
 */
ALWAYS_INLINE int probe_max_shift(StereoShape s, int dy)
{
    const int searched = MAX(-s.min_disparity, s.min_disparity + s.labels - 1);

    return MIN(MAX(searched, s.width / (dy >= -1 && dy <= 1 ? 4 : 32)), PROBE_MAX_SHIFT);
}

/* The range of shifts that keeps the probe inside the picture. */
ALWAYS_INLINE int probe_first_shift(StereoShape s, int probe, int dy)
{
    return MAX(probe_x(s, probe, PROBE_WIDTH - 1) + 1 - s.width, -probe_max_shift(s, dy));
}

ALWAYS_INLINE int probe_last_shift(StereoShape s, int probe, int dy)
{
    return MIN(probe_x(s, probe, 0), probe_max_shift(s, dy));
}

/* Packs a cost and its position so that the best position has the greatest rank. */
ALWAYS_INLINE uint32_t probe_rank(int cost, int dy, int shift)
{
    return ~U32(MIN(cost, SGM_MAX) << 20 | (dy + PROBE_MAX_DY) << 12 | (shift + PROBE_MAX_SHIFT));
}

ALWAYS_INLINE int probe_dy(uint32_t rank)
{
    return I32(~rank >> 12 & 0xffU) - PROBE_MAX_DY;
}

ALWAYS_INLINE int probe_shift(uint32_t rank)
{
    return I32(~rank & 0xfffU) - PROBE_MAX_SHIFT;
}

#endif
