/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of speed_kernels.h. */
#include "metrics/speed_chroma/speed_kernels.h"
