/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LiDAR histogram kernel. Each thread handles one point, and each row of groups one pose. */
#ifndef FOVEA_SHADERS_DEPTH_LIDAR_H
#define FOVEA_SHADERS_DEPTH_LIDAR_H

#include "shaders/depth/lidar_types.h"

/*
 * Kernel variants, in the order they run. Only the first projects the points for the z-buffer,
 * since kernels that are compiled apart need not round alike.
 */
#define LIDAR_ZBUFFER 0 /* records the smallest range in each pixel */
#define LIDAR_COUNT   1
#define LIDAR_CLEAR   2 /* resets the z-buffer to zeros */

ENUM(LIDAR_BLOCK_POINTS = 64, LIDAR_ZBUFFER_OFFSET = 1024);
ENUM(LIDAR_PIXEL = 0, LIDAR_KEY = 1, LIDAR_BIN = 2, LIDAR_FIELDS = 3);

STRUCT(LidarArgs)
{
    GpuAddress blocks, bins, histograms;
    /*
     * The poses and, from LIDAR_ZBUFFER_OFFSET on, the z-buffer: for each pose and pixel, the
     * nearest point's key and a "counted" flag, 32 bits each. The arguments have no room for a
     * second address.
     */
    GpuAddress poses;
    GpuAddress projections; /* for each pose, a row of each of LIDAR_FIELDS, in 32 bits */
    LidarView view;
    int points, tests_visibility;
};

#endif
