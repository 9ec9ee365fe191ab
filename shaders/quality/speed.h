/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SpEED's GPU kernel makes the coarse plane, which has one sample in 256. The CPU does the rest. */
#ifndef FOVEA_SHADERS_QUALITY_SPEED_H
#define FOVEA_SHADERS_QUALITY_SPEED_H

#include "shaders/common/planes.h"

/* An axis's table has, for each output, the index of its first input and then its float weights. */
STRUCT(SpeedArgs)
{
    GpuAddress plane, coarse;
    GpuAddress horizontal, vertical;
    int horizontal_taps, vertical_taps;
    int pitch; /* of the plane */
    int width; /* of the coarse plane */
};

#endif
