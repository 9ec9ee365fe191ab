/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera of depths and a LiDAR, in the rendered room at the size of a yard. */
#ifndef FOVEA_CLI_SYNTHETIC_LIDAR_RIG_H
#define FOVEA_CLI_SYNTHETIC_LIDAR_RIG_H

#include <fovea/lidar.h>

typedef struct RigFrame {
    float *depths;
    FoveaCloud scan;
} RigFrame;

/* With its true pose. A pinhole sees 80 degrees across, and a fish-eye twice that. */
FoveaLidarCalibration rig_calibration(FoveaCameraModel model, int width, int height);

/*
 * Each index is another place. The LiDAR sweeps the half ahead, with 64 beams of so many points.
 * Returns whether there was memory.
 */
int rig_render(RigFrame *frame, const FoveaLidarCalibration *calibration, int index, int points);

void rig_free(RigFrame *frame);

#endif
