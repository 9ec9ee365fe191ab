/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LiDAR projection kernel. */
#ifndef FOVEA_DEPTH_LIDAR_LIDAR_DSP_H
#define FOVEA_DEPTH_LIDAR_LIDAR_DSP_H

#include "base/cpu.h"
#include "shaders/depth/lidar_types.h"

enum {
    LIDAR_BLOCK = 64
};

/* Consecutive points of a scan. */
typedef struct PointBlock {
    float x[LIDAR_BLOCK], y[LIDAR_BLOCK], z[LIDAR_BLOCK];
} PointBlock;

/* The points that project into the picture. Each array needs one block of padding. */
typedef struct Projections {
    int32_t *pixels, *bins;
    float *ranges_squared;
} Projections;

typedef struct LidarDsp {
    /*
     * Projects the `count` blocks listed in `indices`, from a scan of `points` points. Returns how
     * many points fall in the picture.
     */
    int (*project)(const Projections *out, const LidarView *view, const LidarPose *pose,
                   const PointBlock *blocks, const int *indices, int count, int points);
} LidarDsp;

DECLARE_DSP(LidarDsp, fovea_lidar_dsp);

#endif
