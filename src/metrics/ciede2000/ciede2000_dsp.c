/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of ciede2000_kernels.h. */
#include "metrics/ciede2000/ciede2000_kernels.h"
