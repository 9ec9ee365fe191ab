/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From the sweep's choices to where the fine search starts. GPU kernels include this too. */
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

/* The best level, but a median of medians, which takes out single wrong choices. */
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

/* Thickness is what the sweep leaves open, in levels: one, and more where the surface is steep or
 * rough. */
#define MV_MAX_THICKNESS 3.0F

ALWAYS_INLINE float mv_thickness(Buffer levels, MvGrid coarse, int x, int y)
{
    const float centre = load_f32(levels, mv_index(coarse, x, y));
    float sum = -1.0F; /* the middle's */

    for (int i = 0; i < 9; i++) {
        const float difference =
                        load_f32(levels, mv_index(coarse, x - 1 + i % 3, y - 1 + i / 3)) - centre,
                    size = MAX(difference, -difference);

        sum += CLAMP(size, 1.0F, MV_MAX_THICKNESS);
    }
    return sum * 0.125F;
}

#define MV_SURFACE_GAP 8.0F /* levels */

/* Bilinear, but a coarse pixel counts the less the more it is off the nearest one's surface. */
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
