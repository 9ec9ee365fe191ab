/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSIM's window, and the terms summed over its positions. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_SSIM_WINDOW_H
#define FOVEA_SHADERS_QUALITY_SSIM_WINDOW_H

#include "shaders/common/kernel_c.h"

ENUM(SSIM_RADIUS = 5, SSIM_SIDE = 2 * SSIM_RADIUS + 1, HALVING_RADIUS = 4);

/* libvmaf's, from the centre outward. They sum to 1.000002, and that shows in its scores. */
#define SSIM_TAPS 0.266012F, 0.213006F, 0.109361F, 0.036001F, 0.007599F, 0.001028F

/* The fourth is the product of the other three. */
ENUM(SSIM_LUMINANCE = 0, SSIM_CONTRAST = 1, SSIM_STRUCTURE = 2, SSIM_PRODUCT = 3, SSIM_TERMS = 4);

/* Returns the number of window positions along a side. */
ALWAYS_INLINE int positions(int side)
{
    return side - 2 * SSIM_RADIUS;
}

#endif
