/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSIMULACRA 2's window, colours and maps. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_SSIMULACRA2_TERMS_H
#define FOVEA_SHADERS_QUALITY_SSIMULACRA2_TERMS_H

#include "shaders/common/kernel_c.h"

ENUM(SSIMULACRA_RADIUS = 4);

/* The exact impulse response of the reference tool's recursive filter: nearly a Gaussian. */
#define SSIMULACRA_TAPS 0.264621105F, 0.212928592F, 0.109335373F, 0.0360111147F, 0.00941436781F

/* Up to the knee it is value * slope, and above (value * scale + shift)^power. */
STRUCT(TransferCurve)
{
    float knee, slope, scale, shift, power;
};

/* From the samples of rows.h to linear light with BT.709's primaries. */
STRUCT(LightConversion)
{
    float to_rgb[3][3], offset[3];
    float to_bt709[3][3];
    TransferCurve curve;
    int has_other_primaries;
    int log2_chroma_width;
};

/* The three error maps, each summed as it is and to the fourth power. In the weights' order. */
ENUM(MAP_STRUCTURE = 0, MAP_ADDED = 1, MAP_LOST = 2, MAPS = 3, MAP_SUMS = 2 * MAPS);

#endif
