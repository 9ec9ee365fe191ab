/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LiDAR's kernel. A thread takes a point, and a row of groups a pose. */
#ifndef FOVEA_SHADERS_DEPTH_LIDAR_H
#define FOVEA_SHADERS_DEPTH_LIDAR_H

#include "shaders/depth/lidar_types.h"

/* Its variants, in their order. Each projects again, which is cheaper than to keep the landings. */
#define LIDAR_ZBUFFER 0 /* notes each pixel's least range */
#define LIDAR_COUNT   1
#define LIDAR_CLEAR   2 /* leaves the pixels as zeros again */

ENUM(LIDAR_BLOCK_POINTS = 64);

STRUCT(LidarArgs)
{
    GpuAddress blocks, bins, poses, histograms;
    GpuAddress pixels; /* two words for each, and for each pose: the nearest point's key, and
                          whether one has won */
    LidarView view;
    int points, tests_visibility;
};

#endif
