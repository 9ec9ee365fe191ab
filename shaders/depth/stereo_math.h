/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The stereo matcher's arithmetic at one place. GPU kernels include this too.
 *
 * Matching is by cells of 2x2 pixels, but at every whole disparity: a quarter of the work, for
 * about the same errors. A level is a disparity less the least one, in units of 1 / SGM_LEVELS.
 */
#ifndef FOVEA_SHADERS_DEPTH_STEREO_MATH_H
#define FOVEA_SHADERS_DEPTH_STEREO_MATH_H

#include "shaders/depth/sgm_math.h"

STRUCT(StereoShape)
{
    int width, height; /* of a view */
    int columns, rows; /* of cells */
    int pitch;         /* of each plane of cells */
    int min_disparity, labels;
    int samples; /* of a cell's pixels that are compared: 1, the 2 of a diagonal, or 4 */
};

/* ---- A pixel's feature: three bytes of census, its slope, and its shade ---- */

ENUM(STEREO_RINGS = 3, STEREO_RING = 8, STEREO_RADIUS = 1 << (STEREO_RINGS - 1));
ENUM(STEREO_GRADIENT = STEREO_RINGS, STEREO_LUMA = STEREO_RINGS + 1,
     STEREO_FEATURE_BYTES = STEREO_RINGS + 2);
ENUM(STEREO_LUMA_BITS = 6, STEREO_ZERO_GRADIENT = 128);

/* Ring r has the pixels 2^r away in these directions. A bit says that one is darker than the
 * middle. */
TABLE int stereo_ring_x[STEREO_RING] = { -1, 0, 1, -1, 1, -1, 0, 1 };
TABLE int stereo_ring_y[STEREO_RING] = { -1, -1, -1, 0, 0, 1, 1, 1 };

/* `around` has the rings' 16-bit samples in turn. The slope is half of Sobel's, of their top bytes.
 */
ALWAYS_INLINE uint64_t stereo_feature(int centre, const int around[STEREO_RINGS * STEREO_RING])
{
    uint32_t census = 0U;
    int gradient = 0;

    UNROLL
    for (int i = 0; i < STEREO_RINGS * STEREO_RING; i++)
        census |= U32(around[i] < centre) << i;
    UNROLL
    for (int i = 0; i < STEREO_RING; i++)
        gradient += stereo_ring_x[i] * (stereo_ring_y[i] == 0 ? 2 : 1) * (around[i] >> 8);
    return U64(census) |
           U64(CLAMP((gradient >> 1) + STEREO_ZERO_GRADIENT, 0, 255)) << 8 * STEREO_GRADIENT |
           U64(centre >> (16 - STEREO_LUMA_BITS)) << 8 * STEREO_LUMA;
}

ALWAYS_INLINE int stereo_byte(uint64_t feature, int which)
{
    return I32(U32(feature >> 8 * which) & 0xffU);
}

ALWAYS_INLINE uint32_t stereo_census(uint64_t feature)
{
    return U32(feature) & 0xffffffU;
}

/* BT.601's, of samples of 16 bits. */
ALWAYS_INLINE uint32_t stereo_gray(uint32_t red, uint32_t green, uint32_t blue)
{
    return (77U * red + 150U * green + 29U * blue) >> 8;
}

/* ---- Costs ---- */

/* The census does not mind the lighting. The shade, which does, guides it over plain surfaces. */
ENUM(STEREO_MAX_GRADIENT_COST = 8, STEREO_MAX_LUMA_COST = 8);

/* Of one pixel whose match lies outside the picture: between those of a good and a chance match. */
ENUM(STEREO_OUTSIDE_COST = 14);

ALWAYS_INLINE int stereo_cost(uint64_t a, uint64_t b)
{
    const int gradients = stereo_byte(a, STEREO_GRADIENT) - stereo_byte(b, STEREO_GRADIENT);
    const int lumas = stereo_byte(a, STEREO_LUMA) - stereo_byte(b, STEREO_LUMA);

    return count_bits(stereo_census(a ^ b)) +
           MIN(MAX(gradients, -gradients), STEREO_MAX_GRADIENT_COST) +
           MIN(MAX(lumas, -lumas), STEREO_MAX_LUMA_COST);
}

/* A cell's pixels, in the order that they are taken. Past an odd side the last repeats. */
ALWAYS_INLINE int stereo_sample_x(StereoShape s, int column, int i)
{
    return MIN(2 * column + i % 2, s.width - 1);
}

ALWAYS_INLINE int stereo_sample_y(StereoShape s, int row, int i)
{
    return MIN(2 * row + (i + 1) / 2 % 2, s.height - 1);
}

/*
 * The right view's features are kept mirrored. So for either view, the matches of a pixel lie in
 * the other's row in the order of their labels, from this place on.
 */
ALWAYS_INLINE int stereo_first_match(StereoShape s, int x)
{
    return s.width - 1 - x + s.min_disparity;
}

/* The labels at which all of a cell lies inside the other view. */
ALWAYS_INLINE int stereo_first_inside(StereoShape s, int column)
{
    return -stereo_first_match(s, stereo_sample_x(s, column, 1));
}

ALWAYS_INLINE int stereo_end_inside(StereoShape s, int column)
{
    return s.width - stereo_first_match(s, 2 * column);
}

/* Four pixels count as two, so that totals fit a byte. */
ALWAYS_INLINE int stereo_cell_cost(StereoShape s, int sum)
{
    return s.samples > 2 ? (sum + 1) >> 1 : sum;
}

/* ---- A cell's guide: the sum of its shades, and whether it shows nothing ---- */

ENUM(STEREO_BLANK = 0x100);

/* Takes the sum of the four shades, and the four censuses or-ed together. */
ALWAYS_INLINE uint32_t stereo_guide(int lumas, uint32_t censuses)
{
    return U32(lumas | (censuses == 0U ? STEREO_BLANK : 0));
}

/* ---- From cells to pixels ---- */

ENUM(STEREO_MAX_TAPS = 25);
ENUM(STEREO_MAX_AFFINITY = 64,
     STEREO_WEIGHT_SHIFT = 7); /* cells further off in the guide hardly count */
ENUM(STEREO_BIN_BITS = 3, STEREO_SAME_SURFACE = 20); /* both are of levels */

/*
 * A pixel's level, from the cells around it, weighted by how like it they look. Their median, to
 * half a pixel, picks a surface. The mean of the cells on that surface follows its slant.
 */
ALWAYS_INLINE int stereo_blend(const int levels[STEREO_MAX_TAPS], const int guides[STEREO_MAX_TAPS],
                               int taps, int luma)
{
    int weights[STEREO_MAX_TAPS], total = 0, low = levels[0], high = levels[0];

    UNROLL
    for (int i = 0; i < STEREO_MAX_TAPS; i++) {
        const int affinity =
            i < taps ? MAX(STEREO_MAX_AFFINITY - sgm_edge(U32(guides[i]), U32(4 * luma)), 0) : 0;

        weights[i] = i < taps ? (affinity * affinity >> STEREO_WEIGHT_SHIFT) + 1 : 0;
        total += weights[i];
        low = i < taps ? MIN(low, levels[i]) : low;
        high = i < taps ? MAX(high, levels[i]) : high;
    }
    low >>= STEREO_BIN_BITS;
    high >>= STEREO_BIN_BITS;
    while (low < high) {
        const int bin = (low + high) >> 1;
        int below = 0;

        UNROLL
        for (int i = 0; i < STEREO_MAX_TAPS; i++)
            below += i < taps && levels[i] >> STEREO_BIN_BITS <= bin ? weights[i] : 0;
        low = 2 * below >= total ? low : bin + 1;
        high = 2 * below >= total ? bin : high;
    }
    const int base = ((2 * low + 1) << (STEREO_BIN_BITS - 1)) - STEREO_SAME_SURFACE;
    int sum = 0, weight_sum = 0;

    UNROLL
    for (int i = 0; i < STEREO_MAX_TAPS; i++) {
        if (i < taps && U32(levels[i] - base) <= U32(2 * STEREO_SAME_SURFACE)) {
            sum += weights[i] * (levels[i] - base);
            weight_sum += weights[i];
        }
    }
    return base + (sum + weight_sum / 2) / weight_sum;
}

#endif
