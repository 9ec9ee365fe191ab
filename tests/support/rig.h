/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rendered frames of a camera and a LiDAR. */
#ifndef FOVEA_TESTS_SUPPORT_RIG_H
#define FOVEA_TESTS_SUPPORT_RIG_H

#include "base/geometry.h"
#include "cli/synthetic/lidar_rig.h"

enum {
    RIG_MAX_FRAMES = 10,
    RIG_DISTORTED_PINHOLE = FOVEA_CAMERA_FISHEYE + 1, /* a further model for rig_make() */
};

typedef struct Rig {
    FoveaLidarCalibration calibration;
    RigFrame frames[RIG_MAX_FRAMES];
    int slots[RIG_MAX_FRAMES], count;
} Rig;

/* `points` is the number of points per beam. */
Rig rig_make(int model, int width, int height, int count, int points);
void rig_destroy(Rig *rig);

/* Opens a context with all the frames. It starts at the true pose plus `offsets`, unless NULL. */
int rig_open(FoveaLidar **lidar, FoveaLidarParams params, const Rig *rig, const double *offsets);

#endif
