/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of float_adm_kernels.h. */
#include "metrics/float_adm/float_adm_kernels.h"
