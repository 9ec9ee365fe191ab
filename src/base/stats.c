/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

double fovea_mean(const double *values, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

double fovea_standard_deviation(const double *values, size_t count)
{
    const double mean = fovea_mean(values, count);
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sqrt(sum / (double)count);
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void fovea_sort(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), ascending);
}

double fovea_percentile(const double *sorted, size_t count, double percent)
{
    const double rank = percent * (double)(count - 1) / 100;
    const double below = floor(rank), above = ceil(rank);

    if (below == above)
        return sorted[(size_t)below];
    return sorted[(size_t)below] * (above - rank) + sorted[(size_t)above] * (rank - below);
}

/* Hoare's selection. */
float fovea_select(float *values, int count, int index)
{
    for (int low = 0, high = count - 1; low < high;) {
        const float pivot = values[index];
        int i = low, j = high;

        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                const float swapped = values[i];

                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < index ? i : low;
        high = index < i ? j : high;
    }
    return values[index];
}
