/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of multiview_kernels.h. */
#include "depth/multiview/multiview_kernels.h"
