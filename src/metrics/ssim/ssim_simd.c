/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of ssim_kernels.h. */
#include "metrics/ssim/ssim_kernels.h"
