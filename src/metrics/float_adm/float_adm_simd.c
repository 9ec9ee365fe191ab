/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of float_adm_kernels.h. */
#include "metrics/float_adm/float_adm_kernels.h"
