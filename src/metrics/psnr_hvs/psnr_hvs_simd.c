/* The vector builds of psnr_hvs_kernels.h. */
#include "metrics/psnr_hvs/psnr_hvs_kernels.h"
