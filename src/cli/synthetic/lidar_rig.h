/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A synthetic depth camera and LiDAR, in the room of room.h enlarged to the size of a yard. */
#ifndef FOVEA_CLI_SYNTHETIC_LIDAR_RIG_H
#define FOVEA_CLI_SYNTHETIC_LIDAR_RIG_H

#include <fovea/lidar.h>

typedef struct RigFrame {
    float *depths;
    FoveaCloud scan;
} RigFrame;

/*
 * Returns a calibration with the true pose. The pinhole sees 80 degrees across, and the fish-eyes
 * twice that.
 */
FoveaLidarCalibration rig_calibration(FoveaCameraModel model, int width, int height);

/*
 * Renders a frame; each `index` gives another position. The LiDAR sweeps the front half, with 64
 * beams of `points` points each. Returns 0 if memory ran out.
 */
int rig_render(RigFrame *frame, const FoveaLidarCalibration *calibration, int index, int points);

void rig_free(RigFrame *frame);

#endif
