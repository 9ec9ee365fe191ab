/* The vector builds of floats_kernels.h. */
#include "image/floats_kernels.h"
