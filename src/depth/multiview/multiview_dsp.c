/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of multiview_kernels.h. */
#include "depth/multiview/multiview_kernels.h"
