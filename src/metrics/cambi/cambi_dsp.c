/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CAMBI's kernels in plain C: the definition that the vector code must match bit for bit. */
#include "metrics/cambi/cambi_dsp.h"

#include "image/rows.h"

static uint16_t code_of(int16_t sample)
{
    return (uint16_t)cambi_code(uncentred(sample));
}

static void to_codes(uint16_t *out, const int16_t *row, int width)
{
    for (int x = 0; x < width; x++)
        out[x] = code_of(row[x]);
}

static void to_smooth_codes(uint16_t *out, uint16_t *pairs, const int16_t *row, int width)
{
    for (int x = 0; x < width; x++) {
        const int pair = code_of(row[x]) + code_of(row[x + 1]);

        out[x] = (pairs[x] + pair) >> 2;
        pairs[x] = pair;
    }
}

static void count_zero_gradient(uint16_t *sums, uint16_t *zero_gradients, const uint16_t *upper,
                                const uint16_t *lower, int width)
{
    for (int x = 0; x < width; x++) {
        const int is_zero = (upper[x] == upper[x + 1]) & (upper[x] == lower[x]);

        sums[x] += is_zero - zero_gradients[x];
        zero_gradients[x] = is_zero;
    }
}

static void mark_flat(uint16_t *out, const uint16_t *row, const uint16_t *sums, int threshold,
                      int halved, int count)
{
    for (int x = 0; x < count; x++) {
        int zero_count = 0;

        for (int i = -CAMBI_FLAT_RADIUS; i <= CAMBI_FLAT_RADIUS; i++)
            zero_count += sums[(x << halved) + i];
        out[x] = row[x << halved] | (zero_count > threshold ? CAMBI_FLAT : 0);
    }
}

static void keep_even(uint16_t *out, const uint16_t *row, int count)
{
    for (int x = 0; x < count; x++)
        out[x] = row[2 * x];
}

static void mode_filter(uint16_t *out, const uint16_t *before, const uint16_t *middle,
                        const uint16_t *after, int width)
{
    for (int x = 0; x < width; x++)
        out[x] = cambi_mode3(before[x], middle[x], after[x]);
}

static int find_runs(uint32_t *runs, const uint16_t *row, int min_code, int max_code, int width)
{
    int count = 0;

    for (int x = 0, end = 1; x < width; x = end++) {
        while (end < width && end % CAMBI_GROUP && row[end] == row[x])
            end++;
        if (row[x] >= CAMBI_FLAT + min_code && row[x] <= CAMBI_FLAT + max_code)
            runs[count++] = make_run(x, end - x, row[x] - CAMBI_FLAT);
    }
    return count;
}

static uint16_t *count_of(const CambiCounts *counts, int x, int value)
{
    const int from_first = x + counts->reach * CAMBI_GROUP;
    return &counts->lines[from_first / CAMBI_GROUP * counts->stride + value]
                .at[from_first % CAMBI_GROUP];
}

static void count_runs(const CambiCounts *counts, const CambiRuns *runs, int sign)
{
    for (int i = 0; i < runs->count; i++) {
        const int first = (int)run_column(runs->runs[i]),
                  last = first + (int)run_length(runs->runs[i]) - 1;

        for (int x = first - counts->radius; x <= last + counts->radius; x++)
            *count_of(counts, x, (int)run_code(runs->runs[i])) +=
                sign * (MIN(last, x + counts->radius) - MAX(first, x - counts->radius) + 1);
    }
}

static void slide(const CambiCounts *counts, const CambiRuns *joining, const CambiRuns *leaving)
{
    count_runs(counts, joining, 1);
    count_runs(counts, leaving, -1);
}

static float banding_at(const CambiCounts *counts, const CambiSteps *steps, int x, int value)
{
    const float same = *count_of(counts, x, value);
    float strongest = 0;

    for (int i = 0; i < steps->count; i++) {
        const float other =
            MAX(*count_of(counts, x, value + i + 1), *count_of(counts, x, value - i - 1));

        if (steps->visible[value * steps->count + i])
            strongest = MAX(strongest, steps->weights[i] * same * other / (same + other));
    }
    return strongest;
}

static int find_banding(float *out, const CambiCounts *counts, const CambiRuns *runs,
                        const CambiSteps *steps, float threshold, uint16_t *scratch,
                        ptrdiff_t stride)
{
    int count = 0;

    (void)scratch;
    (void)stride;
    for (int i = 0; i < runs->count; i++) {
        const uint32_t run = runs->runs[i];

        for (unsigned x = run_column(run); x < run_column(run) + run_length(run); x++) {
            out[count] = banding_at(counts, steps, (int)x, (int)run_code(run));
            count += out[count] > threshold;
        }
    }
    return count;
}

const CambiDsp fovea_cambi_dsp_c = {
    to_codes,  to_smooth_codes, count_zero_gradient, mark_flat, keep_even, mode_filter,
    find_runs, slide,           find_banding,
};

static void sum_above(CambiTotal *total, const float *values, int count, float threshold)
{
    *total = (CambiTotal){ .count = 0 };
    for (int i = 0; i < count; i++) {
        if (values[i] <= threshold)
            continue;
        const int integer = (int)values[i];
        total->count++;
        total->integer += integer;
        total->fraction += (int)((values[i] - (float)integer) * (1 << CAMBI_FRACTION_BITS));
    }
}

static int keep_between(float *values, int count, float low, float high)
{
    int kept = 0;

    for (int i = 0; i < count; i++)
        if (values[i] > low && values[i] < high)
            values[kept++] = values[i];
    return kept;
}

const CambiPoolDsp fovea_cambi_pool_dsp_c = { sum_above, keep_between };
