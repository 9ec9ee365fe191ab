/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the focal length and baseline of a rectified pair. */
#include <fovea/rig.h>
#include <fovea/stereo.h>

#include "depth/common/calibration_file.h"

int fovea_stereo_read_rig(FoveaStereoRig *rig, const char *path, FoveaLogCallback callback,
                          void *log_opaque)
{
    const Log log = { callback, log_opaque };
    FoveaRig found = { FOVEA_RIG_INIT };

    if (!rig || rig->struct_size < sizeof(*rig) || !path)
        return FAIL(&log, FOVEA_ERROR_INVALID, "Reading a rig needs a struct_size and a path");
    const FoveaRigParams params = { FOVEA_RIG_PARAMS_INIT, path, .kitti_camera = rig->first_camera,
                                    .log = callback, .log_opaque = log_opaque };
    const int status = fovea_rig_read(&found, &params);
    const FoveaCamera *left = &found.cameras[0], *right = &found.cameras[1];

    if (status < 0)
        return status;
    if (!found.is_rectified)
        return FAIL(&log, FOVEA_ERROR_INVALID,
                    UNUSABLE_CALIBRATION "it describes raw cameras, not a rectified pair", path);
    *rig = (FoveaStereoRig){ .struct_size = rig->struct_size,
                             .focal = left->fx,
                             .doffs = right->cx - left->cx,
                             .baseline = -right->translation[0],
                             .width = left->width,
                             .height = left->height,
                             .first_camera = found.kitti_camera };
    return FOVEA_OK;
}
