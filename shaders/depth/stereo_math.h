/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Per-pixel arithmetic of the stereo matcher. GPU kernels include this too.
 *
 * Matching works on cells of 2x2 pixels, but at every integer disparity. That is a quarter of the
 * work for about the same error. A label is a disparity minus min_disparity, and a level is the
 * same in units of 1 / SGM_LEVELS.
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
    int samples; /* pixels compared per cell: 1, 2 (a diagonal) or 4 */
};

/* ---- A pixel's feature: a 24-bit census transform, its horizontal gradient and its luma ---- */

ENUM(STEREO_RINGS = 3, STEREO_RING = 8, STEREO_RADIUS = 1 << (STEREO_RINGS - 1));
ENUM(STEREO_GRADIENT = STEREO_RINGS, STEREO_LUMA = STEREO_RINGS + 1,
     STEREO_FEATURE_BYTES = STEREO_RINGS + 2);
ENUM(STEREO_LUMA_BITS = 6, STEREO_ZERO_GRADIENT = 128);

/*
 * Census ring r holds the pixels at a distance of 2^r in these directions. A bit is set if its
 * pixel is darker than the centre.
 */
TABLE int stereo_ring_x[STEREO_RING] = { -1, 0, 1, -1, 1, -1, 0, 1 };
TABLE int stereo_ring_y[STEREO_RING] = { -1, -1, -1, 0, 0, 1, 1, 1 };

/*
 * `around` holds the 16-bit samples of each ring in turn. The gradient is half the horizontal Sobel
 * response of their top 8 bits.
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

/* Returns the BT.601 luma of 16-bit samples. */
ALWAYS_INLINE uint32_t stereo_gray(uint32_t red, uint32_t green, uint32_t blue)
{
    return (77U * red + 150U * green + 29U * blue) >> 8;
}

/* ---- Matching costs ---- */

/* The census cost ignores lighting changes. The luma cost does not, but helps on flat surfaces. */
ENUM(STEREO_MAX_GRADIENT_COST = 8, STEREO_MAX_LUMA_COST = 8);

/* The cost of a pixel whose match is outside the picture: between a good and a random match. */
ENUM(STEREO_OUTSIDE_COST = 14);

ALWAYS_INLINE int stereo_cost(uint64_t a, uint64_t b)
{
    const int gradients = stereo_byte(a, STEREO_GRADIENT) - stereo_byte(b, STEREO_GRADIENT);
    const int lumas = stereo_byte(a, STEREO_LUMA) - stereo_byte(b, STEREO_LUMA);

    return count_bits(stereo_census(a ^ b)) +
           MIN(MAX(gradients, -gradients), STEREO_MAX_GRADIENT_COST) +
           MIN(MAX(lumas, -lumas), STEREO_MAX_LUMA_COST);
}

/* Coordinates of a cell's i-th compared pixel. With an odd size, the last pixel repeats. */
ALWAYS_INLINE int stereo_sample_x(StereoShape s, int column, int i)
{
    return MIN(2 * column + i % 2, s.width - 1);
}

ALWAYS_INLINE int stereo_sample_y(StereoShape s, int row, int i)
{
    return MIN(2 * row + (i + 1) / 2 % 2, s.height - 1);
}

/*
 * The right view's features are stored mirrored. For either view, a pixel's candidate matches are
 * then consecutive in the other view's row, in label order. Returns the x of the first one.
 */
ALWAYS_INLINE int stereo_first_match(StereoShape s, int x)
{
    return s.width - 1 - x + s.min_disparity;
}

/* The range of labels for which the whole cell matches inside the other view. */
ALWAYS_INLINE int stereo_first_inside(StereoShape s, int column)
{
    return -stereo_first_match(s, stereo_sample_x(s, column, 1));
}

ALWAYS_INLINE int stereo_end_inside(StereoShape s, int column)
{
    return s.width - stereo_first_match(s, 2 * column);
}

/* A sum over four pixels is halved, so that totals fit in a byte. */
ALWAYS_INLINE int stereo_cell_cost(StereoShape s, int sum)
{
    return s.samples > 2 ? (sum + 1) >> 1 : sum;
}

/*
 * A prior is the range of disparities that the coarse match expects in a block of cells, as two
 * signed 16-bit integers. Other disparities cost a little more. That decides between the matches of
 * a repeating pattern, and is too little to hide what only the fine match can see.
 */
STRUCT(PriorShape)
{
    int log2_block, columns, rows; /* the last column and row extend to the edge */
    int cost;                      /* 0 if there are no priors */
};

ALWAYS_INLINE int stereo_prior_index(PriorShape p, int column, int row)
{
    return MIN(row >> p.log2_block, p.rows - 1) * p.columns +
           MIN(column >> p.log2_block, p.columns - 1);
}

/* The range of labels that a prior expects. */
ALWAYS_INLINE int stereo_first_expected(StereoShape s, uint32_t prior)
{
    return (I32(prior << 16) >> 16) - s.min_disparity;
}

ALWAYS_INLINE int stereo_end_expected(StereoShape s, uint32_t prior)
{
    return (I32(prior) >> 16) + 1 - s.min_disparity;
}

ALWAYS_INLINE int stereo_prior_cost(StereoShape s, PriorShape p, uint32_t prior, int label)
{
    return label >= stereo_first_expected(s, prior) && label < stereo_end_expected(s, prior)
               ? 0
               : p.cost;
}

/* ---- A cell's guide: the sum of its lumas, and a flag for a cell with no texture ---- */

ENUM(STEREO_BLANK = 0x100);

/* `lumas` is the sum of the four lumas, and `censuses` the bitwise OR of the four censuses. */
ALWAYS_INLINE uint32_t stereo_guide(int lumas, uint32_t censuses)
{
    return U32(lumas | (censuses == 0U ? STEREO_BLANK : 0));
}

/* ---- Upsampling from cells to pixels ---- */

ENUM(STEREO_MAX_TAPS = 25);
/* A cell's weight is minimal if its guide differs from the pixel's by this much. */
ENUM(STEREO_MAX_AFFINITY = 64, STEREO_WEIGHT_SHIFT = 7);
ENUM(STEREO_BIN_BITS = 3, STEREO_SAME_SURFACE = 20); /* both apply to levels */

/*
 * Returns a pixel's level from the surrounding cells, weighted by luma similarity. Their weighted
 * median, to half a pixel of disparity, selects a surface. The weighted mean of the cells on that
 * surface then follows its slant.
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
