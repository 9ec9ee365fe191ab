/* The vector builds of multiview_kernels.h. */
#include "depth/multiview/multiview_kernels.h"
