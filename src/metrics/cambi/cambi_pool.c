/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums the k largest values by quickselect: each round removes one side of a pivot. */
#include <math.h>

#include "base/stats.h"
#include "metrics/cambi/cambi.h"

enum {
    SAMPLES = 63
};

/* Estimates the k-th largest value from a sample. */
static float choose_pivot(const float *values, int count, int64_t top_k)
{
    double samples[SAMPLES];

    for (int i = 0; i < SAMPLES; i++)
        samples[i] = values[(int64_t)count * i / SAMPLES];
    fovea_sort(samples, SAMPLES);
    return (float)samples[SAMPLES - 1 - top_k * SAMPLES / count];
}

static void add(CambiTotal *total, const CambiTotal *part, int64_t times)
{
    total->count += part->count * times;
    total->integer += part->integer * times;
    total->fraction += part->fraction * times;
}

double fovea_cambi_sum_of_largest(const CambiPoolDsp *dsp, float *values, int count, int64_t top_k)
{
    CambiTotal total = { .count = 0 }, part;

    while (total.count < top_k && count > top_k - total.count) {
        const float pivot[CAMBI_SLACK] = { choose_pivot(values, count, top_k - total.count) };

        dsp->sum_above(&part, values, count, *pivot);
        if (total.count + part.count > top_k) {
            count = dsp->keep_between(values, count, *pivot, INFINITY);
            continue;
        }
        add(&total, &part, 1);
        const int64_t at_most_pivot = count - part.count;
        count = dsp->keep_between(values, count, 0, *pivot);
        dsp->sum_above(&part, pivot, 1, 0);
        add(&total, &part, MIN(at_most_pivot - count, top_k - total.count));
    }
    if (total.count < top_k) {
        dsp->sum_above(&part, values, count, 0);
        add(&total, &part, 1);
    }
    return cambi_total_value(total);
}
