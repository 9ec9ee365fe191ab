/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector builds of ictcp_kernels.h. */
#include "image/hdr/ictcp_kernels.h"
