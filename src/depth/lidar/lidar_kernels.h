/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of lidar_dsp.h, written with simd/lanes.h. */
#include "depth/lidar/lidar_dsp.h"
#include "shaders/depth/lidar_math.h"

ALWAYS_INLINE int project_with_model(Projections out, LidarView view, int model, LidarPose pose,
                                     const PointBlock *blocks, const int *indices, int count,
                                     int points)
{
    static const float lanes[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    int stored = 0;

    for (int b = 0; b < count; b++) {
        const PointBlock *block = &blocks[indices[b]];
        const int size = MIN(points - indices[b] * LIDAR_BLOCK, LIDAR_BLOCK);

        for (int i = 0; i < size; i += LANES) {
            const Projection l = lidar_project(view, model, pose, l_load(block->x + i),
                                               l_load(block->y + i), l_load(block->z + i));
            const lmask is_in =
                l_less(l_splat(0), l_min(l.margin, (float)(size - i) - l_load(lanes)));

            l_store_chosen(out.pixels + stored, is_in, l.pixel);
            l_store_chosen(out.bins + stored, is_in, l.bin);
            stored += l_store_chosen(out.ranges_squared + stored, is_in, l_bits(l.range_squared));
        }
    }
    return stored;
}

static int project(const Projections *out, const LidarView *view, const LidarPose *pose,
                   const PointBlock *blocks, const int *indices, int count, int points)
{
    if (view->model == LENS_PINHOLE)
        return project_with_model(*out, *view, LENS_PINHOLE, *pose, blocks, indices, count, points);
    return project_with_model(*out, *view, view->model, *pose, blocks, indices, count, points);
}

const LidarDsp SIMD_NAME(fovea_lidar_dsp) = { project };
