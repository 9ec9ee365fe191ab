/* The plain C build of floats_kernels.h. */
#include "image/floats_kernels.h"
