/* The plain C build of speed_kernels.h. */
#include "metrics/speed_chroma/speed_kernels.h"
