/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of psnr_hvs_kernels.h. */
#include "metrics/psnr_hvs/psnr_hvs_kernels.h"
