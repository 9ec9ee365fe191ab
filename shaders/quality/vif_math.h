/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* VIF's constants. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_VIF_MATH_H
#define FOVEA_SHADERS_QUALITY_VIF_MATH_H

#include "shaders/common/kernel_c.h"

ENUM(VIF_SCALES = 4);
/* The visual noise variance, 2.0. A position with a lower reference variance is flat. */
ENUM(VIF_NOISE_BITS = 17, VIF_NOISE = 1 << VIF_NOISE_BITS);
ENUM(VIF_LOG_ONE = 2048); /* the unit of information */
ENUM(VIF_LOG_BITS = 16);  /* how many leading bits libvmaf's logarithm sees */

ENUM(VIF_MAP_BITS = 16); /* the lost information that a map's largest value stands for */

#define VIF_EPSILON (65536 * 1.0e-10)

/* Each scale's window, from the centre outward. */
#define VIF_TAPS_0 7784, 7455, 6547, 5274, 3896, 2640, 1640, 935, 489
#define VIF_TAPS_1 14692, 12590, 7925, 3663, 1244
#define VIF_TAPS_2 26386, 16004, 3571
#define VIF_TAPS_3 43728, 10904

#endif
