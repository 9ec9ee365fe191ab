/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Probes are patches that are looked for in the other view above and below their row too, and on
 * both sides whatever the search. They show what dense matching cannot. GPU kernels include this
 * too.
 */
#ifndef FOVEA_SHADERS_DEPTH_STEREO_PROBE_H
#define FOVEA_SHADERS_DEPTH_STEREO_PROBE_H

#include "shaders/depth/stereo_math.h"

ENUM(PROBE_COLUMNS = 10, PROBE_ROWS = 6, PROBES = PROBE_COLUMNS * PROBE_ROWS);
ENUM(PROBE_WIDTH = 4, PROBE_SAMPLES = 3 * PROBE_WIDTH, PROBE_SPACING = 4); /* of its pixels */
ENUM(PROBE_MAX_DY = 32, PROBE_MAX_SHIFT = 2047);

/* The best place, and the costs at it and around it. */
ENUM(PROBE_AT = 0, PROBE_ABOVE = 1, PROBE_BELOW = 2, PROBE_NEARER = 3, PROBE_FARTHER = 4,
     PROBE_COSTS = 5);
TABLE int probe_around_dy[PROBE_COSTS] = { 0, -1, 1, 0, 0 };
TABLE int probe_around_shift[PROBE_COSTS] = { 0, 0, 0, 2, -2 };

STRUCT(Probe)
{
    int dy, shift; /* the right view's row less the left's, and the disparity */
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

/* Where a pixel of the probe lands among the right view's mirrored features. */
ALWAYS_INLINE int probe_match(StereoShape s, int probe, int i, int shift)
{
    return CLAMP(s.width - 1 - probe_x(s, probe, i) + shift, 0, s.width - 1);
}

ALWAYS_INLINE int probe_max_dy(StereoShape s)
{
    return CLAMP(s.height / 48, 12, PROBE_MAX_DY);
}

/* On the rows where a sound pair has it, it goes far, to tell when the search is too narrow. */
ALWAYS_INLINE int probe_max_shift(StereoShape s, int dy)
{
    const int searched = MAX(-s.min_disparity, s.min_disparity + s.labels - 1);

    return MIN(MAX(searched, s.width / (dy >= -1 && dy <= 1 ? 4 : 32)), PROBE_MAX_SHIFT);
}

/* The shifts that keep it inside the picture. */
ALWAYS_INLINE int probe_first_shift(StereoShape s, int probe, int dy)
{
    return MAX(probe_x(s, probe, PROBE_WIDTH - 1) + 1 - s.width, -probe_max_shift(s, dy));
}

ALWAYS_INLINE int probe_last_shift(StereoShape s, int probe, int dy)
{
    return MIN(probe_x(s, probe, 0), probe_max_shift(s, dy));
}

/* The best place has the greatest rank. */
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
