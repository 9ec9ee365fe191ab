/* The vector builds of ssim_kernels.h. */
#include "metrics/ssim/ssim_kernels.h"
