/* The plain C build of multiview_kernels.h. */
#include "depth/multiview/multiview_kernels.h"
