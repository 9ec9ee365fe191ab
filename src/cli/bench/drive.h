/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LiDAR benchmark's input: depth maps and scans, read from a folder or rendered. */
#ifndef FOVEA_CLI_BENCH_DRIVE_H
#define FOVEA_CLI_BENCH_DRIVE_H

#include "cli/synthetic/lidar_rig.h"

typedef struct Drive {
    FoveaLidarCalibration calibration;
    RigFrame frames[FOVEA_LIDAR_SLOTS];
    int count;
} Drive;

/* Renders the frames if `folder` is NULL. Returns 0, or an exit status after an error message. */
int drive_load(Drive *drive, const char *folder);
void drive_free(Drive *drive);

#endif
