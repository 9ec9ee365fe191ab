/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of lidar_kernels.h. */
#include "depth/lidar/lidar_kernels.h"
