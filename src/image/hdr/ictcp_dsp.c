/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain C build of ictcp_kernels.h. */
#include "image/hdr/ictcp_kernels.h"
