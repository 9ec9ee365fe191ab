/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A room with known depths, ray-traced for the benchmark, the doctor, the tests and the manual. */
#ifndef FOVEA_CLI_SYNTHETIC_ROOM_H
#define FOVEA_CLI_SYNTHETIC_ROOM_H

#include <stdint.h>

/*
 * In metres, with x to the right, y down and z ahead. From the origin nothing is nearer than this.
 */
#define SCENE_NEAREST 2.0

typedef struct SceneCamera {
    int width, height;
    double position[3];
    double time;   /* in seconds; one ball moves */
    double yaw;    /* in radians, to the right */
    double radial; /* a point at r from the axis is seen at r (1 + radial r^2) */
} SceneCamera;

typedef struct ScenePoint {
    uint8_t rgb[3], gray;
    double depth; /* along the camera's axis */
} ScenePoint;

/* In pixels. The principal point is the picture's middle. */
static inline double scene_focal(int width)
{
    return 0.9 * width;
}

/* The one at which the nearest things have this disparity. */
static inline double scene_baseline(int width, double disparity)
{
    return disparity * SCENE_NEAREST / scene_focal(width);
}

ScenePoint scene_point(const SceneCamera *camera, int x, int y);

/* To the first thing that a ray meets, in lengths of its direction; or infinity. */
double scene_distance(const double *origin, const double *direction);

#endif
