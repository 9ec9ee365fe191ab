/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CIEDE2000's GPU kernel accumulates one FloatSum. */
#ifndef FOVEA_SHADERS_QUALITY_CIEDE2000_H
#define FOVEA_SHADERS_QUALITY_CIEDE2000_H

#include "shaders/common/planes.h"

ENUM(CIEDE_ROWS = 16); /* of a workgroup */

STRUCT(CiedeArgs)
{
    GpuAddress reference[3], distorted[3], sum;
    int width, height;
    int log2_chroma_width, log2_chroma_height;
};

#endif
