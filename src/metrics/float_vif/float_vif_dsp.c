/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of float_vif_kernels.h. */
#include "metrics/float_vif/float_vif_kernels.h"
