/* The plain C build of psnr_hvs_kernels.h. */
#include "metrics/psnr_hvs/psnr_hvs_kernels.h"
