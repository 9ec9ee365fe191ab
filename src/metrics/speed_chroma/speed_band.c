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

/* Replaces a tap on the scaled plane by taps on the input. Returns their number. */
static int unscale(Tap *out, Tap tap, ResizeMethod method, int input_size, int scaled_size)
{
    const ResizeTaps taps = fovea_resize_taps(method, input_size, scaled_size, tap.index);
    double total = 0;

    for (int i = 0; i < taps.count; i++)
        total += taps.weight[i];
    for (int i = 0; i < taps.count; i++)
        out[i] = (Tap){ taps.index[i], tap.weight * taps.weight[i] / total };
    return taps.count;
}

static void plan_axis(SpeedAxis *axis, int input_size, const double *options, Arena *arena)
{
    const double prescale = options[SPEED_OPT_PRESCALE],
                 kernel_scale = options[SPEED_OPT_KERNEL_SCALE];
    const int scaled_size =
        fabs(prescale - 1) < 0.001 ? input_size : resized_side(input_size, prescale);
    const ResizeMethod method =
        scaled_size == input_size ? RESIZE_NEAREST : (ResizeMethod)options[SPEED_OPT_METHOD];

    axis->input_size = input_size;
    axis->size = scaled_size / SPEED_DECIMATION;
    axis->cropped = axis->size - axis->size % SPEED_SIDE;
    axis->wide = ARENA_NEW(arena, Taps, axis->size);
    axis->narrow = ARENA_NEW(arena, Taps, axis->size);
    for (int i = 0; i < axis->size && !arena->failed; i++) {
        Tap taps[MAX_TAPS], on_input[RESIZE_MAX_TAPS * MAX_TAPS];
        int count = gaussian(taps, 9 * kernel_scale, 0.4, SPEED_DECIMATION * i, scaled_size);
        int input_count = 0;

        for (int t = 0; t < count; t++)
            input_count +=
                unscale(on_input + input_count, taps[t], method, input_size, scaled_size);
        axis->wide[i] = fovea_taps_merge(on_input, input_count, arena);

        count = gaussian(taps, 2 * kernel_scale, 0.2, i, axis->size);
        axis->narrow[i] = fovea_taps_merge(taps, count, arena);
    }
}

void fovea_speed_plan(SpeedPlan *p, int width, int height, const double *options, Arena *arena)
{
    *p = (SpeedPlan){ .noise = options[SPEED_OPT_NOISE], .noise_floor = options[SPEED_OPT_FLOOR] };
    plan_axis(&p->x, width, options, arena);
    plan_axis(&p->y, height, options, arena);
    if (MAX(p->x.cropped - SPEED_SIDE + 1, 0) * MAX(p->y.cropped - SPEED_SIDE + 1, 0) > SPEED_AREA)
        p->block_count = p->x.cropped * p->y.cropped / SPEED_AREA;
}

void fovea_speed_reader_init(SpeedReader *reader, const MetricSetup *setup, int plane, Arena *arena)
{
    reader->dsp = DSP_FOR_LEVEL(fovea_rows_dsp, setup->cpu);
    fovea_ring_init(&reader->ring, arena, scored_width(setup, plane) + 1,
                    scored_height(setup, plane));
}

Downscaler *fovea_speed_downscalers(const SpeedPlan *p, int count, FoveaCpuLevel cpu, Arena *arena)
{
    Downscaler *downscalers = ARENA_NEW(arena, Downscaler, count);

    for (int i = 0; i < count && !arena->failed; i++)
        fovea_downscaler_init(&downscalers[i], arena, p->y.wide, p->x.input_size, p->y.size, cpu);
    return downscalers;
}

/* Completes a row of the coarse plane, which has been filtered down the columns. */
static void finish_row(double *out, const float *row, const SpeedAxis *x)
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

void fovea_speed_add_rows(double *coarse, const SpeedPlan *plan, Downscaler *downscaler,
                          const SpeedReader *reader, const Plane *source, const RowRing *ring,
                          int begin, int end)
{
    const Taps *taps = downscaler->taps;

    if (begin == 0)
        downscaler->done = 0;
    for (int i = downscaler->done; !ring && i < downscaler->height && taps[i].first < end; i++)
        for (int y = MAX(begin, taps[i].first); y < MIN(end, taps[i].end); y++)
            fovea_row_read(ring_slot(&reader->ring, y), reader->dsp, source, y);
    for (const float *row;
         (row = fovea_downscaler_next(downscaler, ring ? ring : &reader->ring, begin, end));)
        finish_row(coarse + (downscaler->done - 1) * plan->x.size, row, &plan->x);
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
