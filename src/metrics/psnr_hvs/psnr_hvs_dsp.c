/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of psnr_hvs_kernels.h. */
#include "metrics/psnr_hvs/psnr_hvs_kernels.h"
