/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sum of floats that is the same in any order: each term is cut into two fixed-point parts. */
#ifndef FOVEA_SHADERS_COMMON_SUMS_H
#define FOVEA_SHADERS_COMMON_SUMS_H

#include "shaders/common/kernel_c.h"

/* That leaves room for 2^26 terms, and for a total of 2^55. */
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
