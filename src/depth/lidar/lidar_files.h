/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the readers of a LiDAR calibration share. Each function returns the document's status. */
#ifndef FOVEA_DEPTH_LIDAR_LIDAR_FILES_H
#define FOVEA_DEPTH_LIDAR_LIDAR_FILES_H

#include "depth/lidar/lidar.h"
#include "depth/rig/rig.h"

#define TO_CAMERA   "camera_from_lidar"
#define FROM_CAMERA "lidar_from_camera"

/* Reads Fovea's own format, which a fit is written in. */
int fovea_lidar_read_json(FoveaLidarCalibration *c, const RigFile *file);

/* Sets the pose from either direction. If both are given, they must agree. */
int fovea_lidar_take_pose(FoveaLidarCalibration *c, const Document *doc, const FoveaPose *to_camera,
                          const FoveaPose *from_camera);

/* Fails if a term that the camera's model lacks is not zero. */
int fovea_lidar_refuse_unused_terms(const FoveaLidarCalibration *c, const Document *doc);

#endif
