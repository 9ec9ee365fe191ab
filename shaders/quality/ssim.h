/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels of SSIM and MS-SSIM. Variant 0 of ssim and of ssim_halve reads a plane of planes.h,
 * and variant 1 floats with no padding. ssim's arguments are those of pair.h, with a FloatSum for
 * each term.
 */
#ifndef FOVEA_SHADERS_QUALITY_SSIM_H
#define FOVEA_SHADERS_QUALITY_SSIM_H

#include "shaders/common/pair.h"
#include "shaders/quality/ssim_window.h"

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
