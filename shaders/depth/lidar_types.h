/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Types that the LiDAR kernels share between the CPU and the GPU. */
#ifndef FOVEA_SHADERS_DEPTH_LIDAR_TYPES_H
#define FOVEA_SHADERS_DEPTH_LIDAR_TYPES_H

#include "shaders/common/kernel_c.h"

/* As FoveaCameraModel, except that a pinhole with distortion has a model of its own. */
ENUM(LENS_PINHOLE = 0, LENS_DOUBLE_SPHERE = 1, LENS_MEI = 2, LENS_FISHEYE = 3, LENS_RATIONAL = 4);

/* No model has both xi and k5, or alpha and k6, and a kernel's arguments have no room for all. */
STRUCT(Lens)
{
    float fx, fy, cx, cy, xi_or_k5, alpha_or_k6, k1, k2, p1, p2;
    float fov_limit; /* the model is valid for z > -fov_limit * range */
    float k3, k4;
};

/* The rows of [R t]. */
STRUCT(LidarPose)
{
    float rows[12];
};

/*
 * The joint histogram has a row for each bin of the depth map and a column for each bin of the
 * scan. An extra row and column count values outside the binned range, and the last row counts
 * pixels without a depth. The number of projected points follows the rows.
 */
ENUM(LIDAR_BINS = 64, LIDAR_OUTSIDE = LIDAR_BINS, LIDAR_NO_DEPTH = LIDAR_BINS + 1,
     LIDAR_COLUMNS = LIDAR_BINS + 1);
ENUM(LIDAR_PROJECTED = (LIDAR_NO_DEPTH + 1) * LIDAR_COLUMNS, LIDAR_HISTOGRAM = LIDAR_PROJECTED + 1);

STRUCT(LidarView)
{
    Lens lens;
    int model, width, height;
    int is_classic;
    float low, scale; /* a point's bin is (feature - low) * scale */
};

#endif
