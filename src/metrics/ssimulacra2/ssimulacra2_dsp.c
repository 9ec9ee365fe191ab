/* The plain C build of ssimulacra2_kernels.h. */
#include "metrics/ssimulacra2/ssimulacra2_kernels.h"
