/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Statistics of a list of values. Sums run in list order, as libvmaf's do. */
#ifndef FOVEA_BASE_STATS_H
#define FOVEA_BASE_STATS_H

#include <stddef.h>

double fovea_mean(const double *values, size_t count);

/* Returns the population standard deviation. */
double fovea_standard_deviation(const double *values, size_t count);

void fovea_sort(double *values, size_t count);

/* Returns the value that has this index once sorted. Reorders the values, which must not be NaN. */
float fovea_select(float *values, int count, int index);

/* Interpolates linearly between the two nearest ranks. */
double fovea_percentile(const double *sorted, size_t count, double percent);

#endif
