/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of the kernels that turn two planes into sums: psnr, motion and ssim. */
#ifndef FOVEA_SHADERS_COMMON_PAIR_H
#define FOVEA_SHADERS_COMMON_PAIR_H

#include "shaders/common/planes.h"

STRUCT(PairArgs)
{
    GpuAddress first, second, sums;
    int width, height;
    int pitch; /* in samples */
};

#endif
