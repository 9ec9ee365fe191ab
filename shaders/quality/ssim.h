/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels of SSIM and MS-SSIM. Variant 0 of ssim and of ssim_halve reads a plane of planes.h,
 * and variant 1 floats with no padding.
 */
#ifndef FOVEA_SHADERS_QUALITY_SSIM_H
#define FOVEA_SHADERS_QUALITY_SSIM_H

#include "shaders/common/planes.h"
#include "shaders/quality/ssim_window.h"

STRUCT(SsimArgs)
{
    GpuAddress first, second;
    GpuAddress sums; /* a FloatSum for each term */
    GpuAddress map;
    int width, height;
    int pitch; /* in samples */
    int draws_map;
};

/* The output size of one workgroup of ssim_halve. */
ENUM(HALVED_WIDTH = 60, HALVED_HEIGHT = 8);

STRUCT(DownscaleArgs)
{
    GpuAddress plane, downscaled;
    int width, height, pitch;
    int downscaled_width, downscaled_height;
    int factor;
    float unit; /* converts the sum over a box to code values */
};

#ifdef IN_KERNEL

#include "shaders/quality/ssim_math.h"

ALWAYS_INLINE float code_value(GpuAddress plane, int i)
{
    return VARIANT == 0 ? F32(load_u16(plane, i)) * TO_CODE_VALUES : load_f32(plane, i);
}

#endif

#endif
