/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "support/rig.h"

#include <stdlib.h>

Rig rig_make(int model, int width, int height, int count, int points)
{
    const int is_distorted = model == RIG_DISTORTED_PINHOLE;
    Rig rig = { rig_calibration(is_distorted ? FOVEA_CAMERA_PINHOLE : model, width, height),
                .count = count };
    FoveaLidarCalibration *c = &rig.calibration;

    if (is_distorted) {
        c->k1 = -0.1;
        c->k2 = 0.08;
        c->k3 = -0.02;
        c->k4 = 0.1;
        c->k5 = -0.03;
        c->k6 = 0.02;
        c->p1 = 0.004;
        c->p2 = -0.003;
    }
    for (int i = 0; i < count; i++) {
        rig.slots[i] = i;
        if (!rig_render(&rig.frames[i], &rig.calibration, i, points))
            abort();
    }
    return rig;
}

void rig_destroy(Rig *rig)
{
    for (int i = 0; i < rig->count; i++)
        rig_free(&rig->frames[i]);
}

int rig_open(FoveaLidar **lidar, FoveaLidarParams params, const Rig *rig, const double *offsets)
{
    FoveaLidarCalibration calibration = rig->calibration;

    if (offsets)
        calibration.pose = pose_offset(calibration.pose, offsets, 0);
    params.struct_size = sizeof(params);
    params.calibration = &calibration;
    int status = fovea_lidar_open(lidar, &params);

    for (int i = 0; i < rig->count && status == FOVEA_OK; i++)
        status = fovea_lidar_set_frame(*lidar, i, rig->frames[i].depths,
                                       calibration.width * (ptrdiff_t)sizeof(float),
                                       &rig->frames[i].scan);
    return status;
}
