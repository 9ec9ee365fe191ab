/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A float sum that does not depend on order: each term is split into two fixed-point parts. */
#ifndef FOVEA_SHADERS_COMMON_SUMS_H
#define FOVEA_SHADERS_COMMON_SUMS_H

#include "shaders/common/kernel_c.h"

/* These allow 2^26 terms, and a total of 2^55. */
ENUM(FLOAT_SUM_COARSE_BITS = 8, FLOAT_SUM_FINE_BITS = 36);

STRUCT(FloatSum)
{
    int64_t coarse, fine;
};

#ifndef IN_KERNEL
static inline double float_sum_value(FloatSum sum)
{
    const double fine = (double)sum.fine / (double)(INT64_C(1) << FLOAT_SUM_FINE_BITS);
    return ((double)sum.coarse + fine) / (1 << FLOAT_SUM_COARSE_BITS);
}
#endif

#endif
