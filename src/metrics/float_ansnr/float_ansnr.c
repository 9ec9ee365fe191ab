/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The anti-noise signal to noise ratio of the luma: a lightly blurred reference against a more
 * strongly blurred distorted picture. Its edges are mirrored as ADM's are.
 */
#include "image/floats_dsp.h"
#include "metrics/adm/adm.h"
#include "metrics/decibels.h"

static const MetricOutput outputs[] = { { .name = "float_ansnr" }, { .name = "float_anpsnr" } };

enum {
    MAX_RADIUS = 2,
    MAX_SIDE = 2 * MAX_RADIUS + 1,
};

/* Not separable. */
typedef struct SquareFilter {
    int radius;
    double divisor;
    int taps[MAX_RADIUS + 1][MAX_SIDE]; /* the centre row first */
} SquareFilter;

static const SquareFilter reference_filter = { 1, 16, { { 2, 4, 2 }, { 1, 2, 1 } } };
static const SquareFilter distorted_filter = {
    2, 571, { { 12, 52, 127, 52, 12 }, { 7, 31, 52, 31, 7 }, { 2, 7, 12, 7, 2 } }
};

/* A frame has one for each rendition. */
typedef struct AnsnrSums {
    float signal, noise;
} AnsnrSums;

typedef struct AnsnrWorker {
    const MetricSetup *setup;
    const FloatsDsp *floats;
    /* For each picture and each row of its filter, the recent rows filtered with those taps. */
    FloatRing *filtered;
    float *input, *reference, *distorted;
} AnsnrWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    (void)arena;
    (void)log;
    setup->sums_size = setup->renditions * sizeof(AnsnrSums);
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    AnsnrWorker *w = ARENA_NEW(arena, AnsnrWorker, 1);

    if (w)
        *w = (AnsnrWorker){
            .setup = setup,
            .floats = DSP_FOR_LEVEL(fovea_floats_dsp, setup->cpu),
            .filtered = fovea_float_rings(arena, (1 + setup->renditions) * (MAX_RADIUS + 1),
                                          setup->width, MAX_SIDE, 0),
            .input = fovea_float_row(arena, setup->width),
            .reference = fovea_float_row(arena, setup->width),
            .distorted = fovea_float_row(arena, setup->width),
        };
    return w;
}

static void filter_row(const AnsnrWorker *w, const RowRing *ring, int picture, int y)
{
    const SquareFilter *filter = picture ? &distorted_filter : &reference_filter;
    const int side = 2 * filter->radius + 1;

    w->floats->convert(w->input, ring_slot(ring, y), ring->width);
    ADM_REFLECT_EDGES(w->input, ring->width);
    w->input[-2] = w->input[2];
    for (int j = 0; j <= filter->radius; j++) {
        const float *shifted[MAX_SIDE];
        float weights[MAX_SIDE];

        for (int i = 0; i < side; i++) {
            shifted[i] = w->input + i - filter->radius;
            weights[i] = (float)(filter->taps[j][i] / filter->divisor);
        }
        w->floats->weigh_rows(float_slot(&w->filtered[picture * (MAX_RADIUS + 1) + j], y), shifted,
                              weights, side, ring->width);
    }
}

static void sum_rows(const AnsnrWorker *w, float *out, int picture, int y)
{
    static const float ones[MAX_SIDE] = { 1, 1, 1, 1, 1 };
    const int radius = (picture ? distorted_filter : reference_filter).radius;
    const float *rows[MAX_SIDE];

    for (int j = -radius; j <= radius; j++)
        rows[radius + j] = float_slot(&w->filtered[picture * (MAX_RADIUS + 1) + MAX(j, -j)],
                                      adm_reflect(y + j, w->setup->height));
    w->floats->weigh_rows(out, rows, ones, 2 * radius + 1, w->setup->width);
}

/* Sums from left to right in single precision, as libvmaf does. */
static void compare_row(const AnsnrWorker *w, int y, AnsnrSums *sums)
{
    sum_rows(w, w->reference, 0, y);
    for (int r = 0; r < w->setup->renditions; r++) {
        float signal = 0, noise = 0;

        sum_rows(w, w->distorted, 1 + r, y);
        for (int x = 0; x < w->setup->width; x++) {
            const float error = w->reference[x] - w->distorted[x];

            signal += w->reference[x] * w->reference[x];
            noise += error * error;
        }
        sums[r].signal += signal;
        sums[r].noise += noise;
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    const AnsnrWorker *w = worker;
    const int height = w->setup->height;

    for (int y = begin; y < (end < height ? end : height + MAX_RADIUS); y++) {
        for (int p = 0; y < height && p <= w->setup->renditions; p++)
            filter_row(w, &frame->planes[0][p], p, y);
        if (y >= MAX_RADIUS)
            compare_row(w, y - MAX_RADIUS, sums);
    }
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const AnsnrSums *own = (const AnsnrSums *)sums[0] + rendition;
    const double peak = ldexp((1 << setup->depth) - 1, 8 - setup->depth);
    const double ceiling = psnr_ceiling(setup->depth);

    (void)variant;
    /* The signal is measured from mid-gray, so it can be 0. */
    if (own->noise > 0)
        out[0] = own->signal > 0 ? decibels(own->signal / own->noise) : -DECIBEL_CEILING;
    else
        out[0] = ceiling;
    out[1] = capped_decibels(peak * peak * setup->width * setup->height, own->noise, ceiling);
}

const Metric fovea_metric_float_ansnr = {
    .name = "float_ansnr",
    .reads = FOVEA_READS_LUMA,
    .min_side = MAX_RADIUS + 1,
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
