/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Motion's window. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_MOTION_MATH_H
#define FOVEA_SHADERS_QUALITY_MOTION_MATH_H

#include "shaders/common/kernel_c.h"

ENUM(MOTION_RADIUS = 2);

/* From the centre outward. */
#define MOTION_TAPS 26386, 16004, 3571

#endif
