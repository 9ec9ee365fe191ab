/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of speed_kernels.h. */
#include "metrics/speed_chroma/speed_kernels.h"
