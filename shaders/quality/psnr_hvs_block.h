/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shape of PSNR-HVS's blocks, and their weights. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_PSNR_HVS_BLOCK_H
#define FOVEA_SHADERS_QUALITY_PSNR_HVS_BLOCK_H

#include "shaders/common/kernel_c.h"

ENUM(HVS_SIDE = 8, HVS_AREA = HVS_SIDE * HVS_SIDE);
ENUM(HVS_STEP = 7); /* neighbouring blocks share a row or a column */

/* The weights of each DCT coefficient of a plane. The first is DC, which is never masked. */
STRUCT(HvsWeights)
{
    float sensitivity[HVS_AREA];
    float masking[HVS_AREA];  /* how much this coefficient's energy masks; 0 for DC */
    float maskable[HVS_AREA]; /* how much error a unit of masking hides; 0 for DC */
};

ALWAYS_INLINE int blocks_in(int side)
{
    return (side - 1) / HVS_STEP;
}

#endif
