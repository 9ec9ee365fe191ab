/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of floats_kernels.h. */
#include "image/floats_kernels.h"
