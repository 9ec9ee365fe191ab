/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of float_vif_kernels.h. */
#include "metrics/float_vif/float_vif_kernels.h"
