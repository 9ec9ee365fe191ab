/* The plain C build of ssim_kernels.h. */
#include "metrics/ssim/ssim_kernels.h"
