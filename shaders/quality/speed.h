/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SpEED's kernel makes the coarse plane. That has one sample in 256, and the host takes it from
 * there. */
#ifndef FOVEA_SHADERS_QUALITY_SPEED_H
#define FOVEA_SHADERS_QUALITY_SPEED_H

#include "shaders/common/planes.h"

/* For each output, an axis has `tap_count` + 1 words: its first input, and its weights as floats.
 */
STRUCT(SpeedArgs)
{
    GpuAddress plane, coarse;
    GpuAddress horizontal, vertical;
    int horizontal_taps, vertical_taps;
    int pitch; /* of the plane */
    int width; /* of the coarse plane */
};

#endif
