/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of infer_kernels.h. */
#include "infer/infer_kernels.h"
