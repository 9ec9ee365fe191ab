/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PSNR-HVS's GPU kernel processes one plane, and accumulates one FloatSum. */
#ifndef FOVEA_SHADERS_QUALITY_PSNR_HVS_H
#define FOVEA_SHADERS_QUALITY_PSNR_HVS_H

#include "shaders/common/planes.h"
#include "shaders/quality/psnr_hvs_block.h"

STRUCT(HvsArgs)
{
    GpuAddress reference, distorted, sum;
    GpuAddress weights; /* the plane's HvsWeights */
    int across;         /* blocks */
    int pitch, depth;
};

#endif
