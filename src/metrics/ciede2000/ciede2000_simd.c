/* The vector builds of ciede2000_kernels.h. */
#include "metrics/ciede2000/ciede2000_kernels.h"
