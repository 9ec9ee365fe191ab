/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of ssim_kernels.h. */
#include "metrics/ssim/ssim_kernels.h"
