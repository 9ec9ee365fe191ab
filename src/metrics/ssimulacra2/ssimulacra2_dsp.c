/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of ssimulacra2_kernels.h. */
#include "metrics/ssimulacra2/ssimulacra2_kernels.h"
