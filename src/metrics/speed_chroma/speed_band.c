/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libvmaf scales and blurs the whole plane, and keeps one sample in 256. Both steps are linear, so
 * here they are folded into one set of weights for each sample that is kept.
 */
#include <math.h>

#include "metrics/speed_chroma/speed.h"

enum {
    MAX_TAPS = 37 /* at the largest kernel scale */
};

/*
 * A sampled Gaussian with an odd tap count and a sum of 1. The deviation is relative to that count.
 */
static int gaussian(Tap *taps, double min_taps, double relative_deviation, int centre, int size)
{
    const int radius = (int)ceil(fmax(min_taps, 3)) / 2, count = 2 * radius + 1;
    const double deviation = relative_deviation * count;
    double sum = 0;

    for (int i = 0; i < count; i++) {
        const double offset = (i - radius) / deviation;

        taps[i] = (Tap){ mirror(centre + i - radius, size), exp(-offset * offset / 2) };
        sum += taps[i].weight;
    }
    for (int i = 0; i < count; i++)
        taps[i].weight /= sum;
    return count;
}

/*
 * Replaces a tap on the scaled plane by two on the input. Positions are libvmaf's, in single
 * precision.
 */
static void unscale(Tap *out, Tap tap, int input_size, int scaled_size, int is_bilinear)
{
    const float ratio = (float)input_size / (float)scaled_size;
    const float position =
        is_bilinear ? (float)((tap.index + 0.5) * ratio - 0.5) : floorf((float)tap.index * ratio);
    const double beyond = position - floorf(position);

    out[0] = (Tap){ MIN((int)floorf(position), input_size - 1), tap.weight * (1 - beyond) };
    out[1] = (Tap){ MIN((int)ceilf(position), input_size - 1), tap.weight * beyond };
}

void fovea_speed_plan_axis(SpeedAxis *axis, int input_size, const SpeedFilters *filters,
                           Arena *arena)
{
    const int scaled_size = fabs(filters->prescale - 1) < 0.001
                                ? input_size
                                : (int)floor(input_size * filters->prescale + 0.5);

    axis->input_size = input_size;
    axis->size = scaled_size / SPEED_DECIMATION;
    axis->cropped = axis->size - axis->size % SPEED_SIDE;
    axis->wide = ARENA_NEW(arena, Taps, axis->size);
    axis->narrow = ARENA_NEW(arena, Taps, axis->size);
    for (int i = 0; i < axis->size && !arena->failed; i++) {
        Tap taps[MAX_TAPS], on_input[2 * MAX_TAPS];
        int count =
            gaussian(taps, 9 * filters->kernel_scale, 0.4, SPEED_DECIMATION * i, scaled_size);

        for (int t = 0; t < count; t++)
            unscale(on_input + 2 * t, taps[t], input_size, scaled_size, filters->is_bilinear);
        axis->wide[i] = fovea_taps_merge(on_input, 2 * count, arena);

        count = gaussian(taps, 2 * filters->kernel_scale, 0.2, i, axis->size);
        axis->narrow[i] = fovea_taps_merge(taps, count, arena);
    }
}

void fovea_speed_coarse_row(double *out, const float *row, const SpeedAxis *x)
{
    const double to_code_values = 1.0 / 256;

    for (int i = 0; i < x->size; i++) {
        const Taps *taps = &x->wide[i];
        double sum = 0;

        for (int t = taps->first; t < taps->end; t++)
            sum += (double)taps->weights[t - taps->first] * row[t];
        out[i] = sum * to_code_values;
    }
}

void fovea_speed_band(double *band, const double *coarse, const SpeedAxis *x, const SpeedAxis *y,
                      double *scratch)
{
    for (int j = 0; j < y->cropped; j++) {
        const Taps *down = &y->narrow[j];

        for (int i = 0; i < x->size; i++)
            scratch[i] = 0;
        for (int t = down->first; t < down->end; t++)
            for (int i = 0; i < x->size; i++)
                scratch[i] += down->weights[t - down->first] * coarse[t * x->size + i];

        for (int i = 0; i < x->cropped; i++) {
            const Taps *along = &x->narrow[i];
            double blurred = 0;

            for (int t = along->first; t < along->end; t++)
                blurred += along->weights[t - along->first] * scratch[t];
            band[j * x->cropped + i] = coarse[j * x->size + i] - blurred;
        }
    }
}
