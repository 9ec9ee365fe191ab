/* The plain C build of lidar_kernels.h. */
#include "depth/lidar/lidar_kernels.h"
