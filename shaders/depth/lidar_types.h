/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the LiDAR's kernels work on, on the CPU and on a GPU. */
#ifndef FOVEA_SHADERS_DEPTH_LIDAR_TYPES_H
#define FOVEA_SHADERS_DEPTH_LIDAR_TYPES_H

#include "shaders/common/kernel_c.h"

ENUM(LENS_PINHOLE = 0, LENS_DOUBLE_SPHERE = 1, LENS_MEI = 2); /* as FoveaCameraModel */

STRUCT(Lens)
{
    float fx, fy, cx, cy, xi, alpha, k1, k2, p1, p2;
    float fov_limit; /* a double sphere sees to -rear times a point's range behind it */
};

/* The rows of [R t]. */
STRUCT(LidarPose)
{
    float rows[12];
};

/*
 * A histogram has a row for each of the camera's bins, and a column for each of the scan's. One
 * more of each is for values outside the span, and a last row for pixels without a depth. The
 * count of projected points follows.
 */
ENUM(LIDAR_BINS = 64, LIDAR_OUTSIDE = LIDAR_BINS, LIDAR_NO_DEPTH = LIDAR_BINS + 1,
     LIDAR_COLUMNS = LIDAR_BINS + 1);
ENUM(LIDAR_PROJECTED = (LIDAR_NO_DEPTH + 1) * LIDAR_COLUMNS, LIDAR_HISTOGRAM = LIDAR_PROJECTED + 1);

STRUCT(LidarView)
{
    Lens lens;
    int model, width, height;
    int is_classic;
    float low, scale; /* a point's feature is in bin (feature - low) * scale */
};

#endif
