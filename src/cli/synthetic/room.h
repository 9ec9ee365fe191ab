/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A room with known depths, ray-traced for the benchmark, the doctor, the tests and the manual. */
#ifndef FOVEA_CLI_SYNTHETIC_ROOM_H
#define FOVEA_CLI_SYNTHETIC_ROOM_H

#include <stdint.h>

/*
 * Coordinates are in metres, with x to the right, y down and z ahead. No surface is nearer to the
 * origin than this.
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

/* Returns the focal length in pixels. The principal point is the picture's centre. */
static inline double scene_focal(int width)
{
    return 0.9 * width;
}

/* Returns the baseline at which the nearest surfaces have this disparity. */
static inline double scene_baseline(int width, double disparity)
{
    return disparity * SCENE_NEAREST / scene_focal(width);
}

ScenePoint scene_point(const SceneCamera *camera, int x, int y);

/* Returns the distance to the first surface on a ray, in multiples of `direction`; or infinity. */
double scene_distance(const double *origin, const double *direction);

#endif
