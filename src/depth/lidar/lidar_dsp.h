/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LiDAR's kernel. */
#ifndef FOVEA_DEPTH_LIDAR_LIDAR_DSP_H
#define FOVEA_DEPTH_LIDAR_LIDAR_DSP_H

#include "base/cpu.h"
#include "shaders/depth/lidar_types.h"

enum {
    LIDAR_BLOCK = 64
};

/* Points that follow each other in a scan. */
typedef struct PointBlock {
    float x[LIDAR_BLOCK], y[LIDAR_BLOCK], z[LIDAR_BLOCK];
} PointBlock;

/* Of the points in the picture. Each has room for a block more. */
typedef struct Projections {
    int32_t *pixels, *bins;
    float *ranges_squared;
} Projections;

typedef struct LidarDsp {
    /* Of the blocks with these indices, in a scan of so many points. Returns how many points have
     * landed. */
    int (*project)(const Projections *out, const LidarView *view, const LidarPose *pose,
                   const PointBlock *blocks, const int *indices, int count, int points);
} LidarDsp;

DECLARE_DSP(LidarDsp, fovea_lidar_dsp);

#endif
