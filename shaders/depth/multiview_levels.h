/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Filters and upsamples the plane sweep's result, to give the starting levels of the fine search.
 * GPU kernels include this too.
 */
#ifndef FOVEA_SHADERS_DEPTH_MULTIVIEW_LEVELS_H
#define FOVEA_SHADERS_DEPTH_MULTIVIEW_LEVELS_H

#include "shaders/depth/multiview_types.h"
#include "shaders/depth/sgm_math.h"

ALWAYS_INLINE int mv_index(MvGrid grid, int x, int y)
{
    return CLAMP(y, 0, grid.height - 1) * grid.pitch + CLAMP(x, 0, grid.width - 1);
}

ALWAYS_INLINE int mv_median(const int three[3])
{
    const int low = MIN(three[0], three[1]), high = MAX(three[0], three[1]);
    return CLAMP(three[2], low, high);
}

/* Returns the winning level after a 3x3 median of medians, which removes isolated outliers. */
ALWAYS_INLINE float mv_chosen_level(Buffer choices, MvGrid tile, int x, int y)
{
    int rows[3], row[3];

    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++)
            row[i] = sgm_level(load_u32(choices, mv_index(tile, x - 1 + i, y - 1 + j)));
        rows[j] = mv_median(row);
    }
    return F32(mv_median(rows)) * (1.0F / F32(SGM_LEVELS));
}

/*
 * Thickness is the depth uncertainty that the sweep leaves, in levels. It is 1, or more where the
 * surface is steep or rough.
 */
#define MV_MAX_THICKNESS 3.0F

ALWAYS_INLINE float mv_thickness(Buffer levels, MvGrid coarse, int x, int y)
{
    const float centre = load_f32(levels, mv_index(coarse, x, y));
    float sum = -1.0F; /* cancels the centre pixel's term */

    for (int i = 0; i < 9; i++) {
        const float difference =
                        load_f32(levels, mv_index(coarse, x - 1 + i % 3, y - 1 + i / 3)) - centre,
                    size = MAX(difference, -difference);

        sum += CLAMP(size, 1.0F, MV_MAX_THICKNESS);
    }
    return sum * 0.125F;
}

#define MV_SURFACE_GAP 8.0F /* levels; a larger difference is another surface */

/*
 * Edge-aware bilinear upsampling: a coarse pixel's weight falls as its level departs from that of
 * the nearest coarse pixel.
 */
ALWAYS_INLINE float mv_upscaled_level(Buffer levels, MvGrid coarse, int x, int y)
{
    const float centre = load_f32(levels, mv_index(coarse, x / 2, y / 2));
    float sum = 0.0F, total = 0.0F;

    for (int i = 0; i < 4; i++) {
        const float difference = load_f32(levels, mv_index(coarse, x / 2 + i % 2 * (x % 2 * 2 - 1),
                                                           y / 2 + i / 2 * (y % 2 * 2 - 1))) -
                                 centre;
        const float affinity =
            1.0F - difference * difference * (1.0F / (MV_SURFACE_GAP * MV_SURFACE_GAP));
        const int bilinear = (3 - i % 2 * 2) * (3 - i / 2 * 2);
        const float weight = MAX(affinity, 0.0F) * F32(bilinear);

        sum += weight * difference;
        total += weight;
    }
    return centre + sum / total;
}

#endif
