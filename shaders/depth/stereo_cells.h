/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Post-processing of the cells' disparities: left-right check, speckle removal and hole filling.
 * GPU kernels include this too.
 *
 * An estimate packs a cell's level (low 16 bits) and its confidence, from 0 for a hole to 255.
 */
#ifndef FOVEA_SHADERS_DEPTH_STEREO_CELLS_H
#define FOVEA_SHADERS_DEPTH_STEREO_CELLS_H

#include "shaders/depth/stereo_math.h"

ENUM(STEREO_MAX_CONFIDENCE = 255);
ENUM(STEREO_RELIABLE = STEREO_MAX_CONFIDENCE * 2 / 5); /* matches above this are seldom wrong */

ALWAYS_INLINE int stereo_confidence(uint32_t estimate)
{
    return I32(estimate >> 16);
}

/* ---- Left-right check ---- */

/* Returns the x in the other view that a cell's first pixel matches. */
ALWAYS_INLINE int stereo_target(StereoShape s, int column, uint32_t choice)
{
    return 2 * column - s.min_disparity - sgm_label(choice);
}

/*
 * Several cells can match the same cell of the other view. The one with the greatest claim, which
 * means the lowest total, is taken to be visible there.
 */
ALWAYS_INLINE uint32_t stereo_claim(uint32_t choice)
{
    return ~U32(sgm_best(choice) * SGM_MAX_LABELS + sgm_label(choice));
}

ALWAYS_INLINE bool stereo_wins_claim(uint32_t choice, uint32_t greatest)
{
    const int difference = I32(~greatest % U32(SGM_MAX_LABELS)) - sgm_label(choice);
    return MAX(difference, -difference) <= 1;
}

ALWAYS_INLINE bool stereo_is_near(uint32_t a, uint32_t b, int tolerance)
{
    const int difference = sgm_level(a) - sgm_level(b);
    return MAX(difference, -difference) <= tolerance;
}

ENUM(STEREO_LR_TOLERANCE = SGM_LEVELS);

/*
 * `others` holds the greatest claims or, with `has_both_views`, the choices of the mirrored right
 * view.
 */
ALWAYS_INLINE bool stereo_passes_lr_check(StereoShape s, Buffer others, bool has_both_views,
                                          int column, int row, uint32_t choice)
{
    const int target = stereo_target(s, column, choice), mirrored = s.width - 1 - target,
              first = row * s.pitch;

    if (target < 0 || target >= s.width)
        return false;
    if (!has_both_views)
        return stereo_wins_claim(choice, load_u32(others, first + target / 2));
    return stereo_is_near(choice, load_u32(others, first + mirrored / 2), STEREO_LR_TOLERANCE) ||
           stereo_is_near(choice, load_u32(others, first + MIN((mirrored + 1) / 2, s.columns - 1)),
                          STEREO_LR_TOLERANCE);
}

/* A resampled view has no picture in some cells. These flags mark the cells where it has. */
ENUM(STEREO_IN_LEFT = 1, STEREO_IN_RIGHT = 2);

/* For a choice that has passed the left-right check. */
ALWAYS_INLINE bool stereo_is_covered(StereoShape s, Buffer coverage, int column, int row,
                                     uint32_t choice)
{
    const int first = row * s.pitch, target = stereo_target(s, column, choice);

    return (load_u16(coverage, first + column) & U32(STEREO_IN_LEFT)) != 0U &&
           (load_u16(coverage, first + target / 2) & U32(STEREO_IN_RIGHT)) != 0U;
}

/* The confidence is the relative margin between the best total and the second best. */
ALWAYS_INLINE uint32_t stereo_estimate(uint32_t choice, uint32_t guide, bool is_consistent)
{
    const int second_best = sgm_second_best(choice),
              confidence =
                  STEREO_MAX_CONFIDENCE * (second_best - sgm_best(choice)) / MAX(second_best, 1);

    return U32(sgm_level(choice)) |
           U32(is_consistent && (guide & U32(STEREO_BLANK)) == 0U ? confidence : 0) << 16;
}

/* ---- Speckle removal: small connected regions become holes ---- */

ENUM(STEREO_MAX_SPECKLE = 12, STEREO_SAME_REGION = SGM_LEVELS);

ALWAYS_INLINE bool stereo_is_connected(uint32_t estimate, uint32_t other)
{
    return stereo_confidence(other) != 0 && stereo_is_near(estimate, other, STEREO_SAME_REGION);
}

/* Flood-fills from a valid cell, and stops once the region is larger than a speckle. */
ALWAYS_INLINE bool stereo_is_speckle(StereoShape s, Buffer estimates, int column, int row)
{
    int visited[STEREO_MAX_SPECKLE], count = 1;

    visited[0] = row << 16 | column;
    for (int next = 0; next < count; next++) {
        const int x = visited[next] & 0xffff, y = visited[next] >> 16;
        const uint32_t current = load_u32(estimates, y * s.pitch + x);

        for (int side = 0; side < 4; side++) {
            const int to_x = x + I32(side == 0) - I32(side == 1),
                      to_y = y + I32(side == 2) - I32(side == 3);
            int index = 0;

            if (to_x < 0 || to_x >= s.columns || to_y < 0 || to_y >= s.rows ||
                !stereo_is_connected(current, load_u32(estimates, to_y * s.pitch + to_x)))
                continue;
            while (index < count && visited[index] != (to_y << 16 | to_x))
                index++;
            if (index == STEREO_MAX_SPECKLE)
                return false;
            visited[index] = to_y << 16 | to_x;
            count = MAX(count, index + 1);
        }
    }
    return true;
}

/* ---- Hole filling ---- */

ENUM(STEREO_NO_LEVEL = 0xffff);

ENUM(STEREO_MAX_SLANT = 8); /* levels per cell */

/*
 * Returns the level of a cell in a gap. The valid cells on its two sides are `across` cells apart,
 * and it is `along` cells from the first. If both sides could belong to one surface, the gap is a
 * textureless part of it and is interpolated. Otherwise the gap is most likely an occlusion, and
 * takes the level of the farther surface.
 */
ALWAYS_INLINE int stereo_fill_level(int before, int after, int along, int across)
{
    const int low = MIN(before, after), high = MAX(before, after);

    if (high == STEREO_NO_LEVEL || high - low > STEREO_MAX_SLANT * across)
        return low;
    return (before * (across - along) + after * along) / across;
}

/* A row with no valid cell is filled with STEREO_NO_LEVEL. */
ALWAYS_INLINE void stereo_fill_row(StereoShape s, Buffer levels, Buffer estimates, int row)
{
    const int first = row * s.pitch;
    int begin = 0, before = STEREO_NO_LEVEL;

    for (int x = 0; x <= s.columns; x++) {
        const uint32_t estimate = x < s.columns ? load_u32(estimates, first + x) : ~0U;

        if (stereo_confidence(estimate) == 0)
            continue;
        for (int hole = begin; hole < x; hole++)
            store_u16(levels, first + hole,
                      U32(stereo_fill_level(before, sgm_level(estimate), hole + 1 - begin,
                                            x + 1 - begin)));
        before = sgm_level(estimate);
        begin = x + 1;
        if (x < s.columns)
            store_u16(levels, first + x, U32(before));
    }
}

/* Returns the nearest row that has levels, or `row` itself if none has. */
ALWAYS_INLINE int stereo_row_with_levels(StereoShape s, Buffer levels, int row)
{
    for (int i = 0; i < 2 * s.rows; i++) {
        const int other = i % 2 == 0 ? row + i / 2 : row - (i + 1) / 2;

        if (other >= 0 && other < s.rows &&
            load_u16(levels, other * s.pitch) != U32(STEREO_NO_LEVEL))
            return other;
    }
    return row;
}

#endif
