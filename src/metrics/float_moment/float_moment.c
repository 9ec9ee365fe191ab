/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The mean and the mean square of each picture's luma, in 8-bit code values.
 *
 * PSNR's kernel gives both exactly. The squared error against 0 is the sum of squares, and that
 * against 1 is smaller by twice the sum, minus the number of samples.
 */
#include "metrics/metric.h"
#include "metrics/psnr/psnr_dsp.h"

static const MetricOutput outputs[] = {
    { .name = "float_moment_ref1st" },
    { .name = "float_moment_dis1st" },
    { .name = "float_moment_ref2nd" },
    { .name = "float_moment_dis2nd" },
};

enum {
    LEVELS = 2
};

/* A frame has one for each picture. Samples are scaled to 16 bits. */
typedef struct MomentSums {
    uint64_t error[LEVELS];
} MomentSums;

typedef struct MomentWorker {
    const MetricSetup *setup;
    const PsnrDsp *dsp;
    int16_t *flat_rows[LEVELS];
} MomentWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    (void)arena;
    (void)log;
    setup->sums_size = (1 + setup->renditions) * sizeof(MomentSums);
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    MomentWorker *w = ARENA_NEW(arena, MomentWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->dsp = DSP_FOR_LEVEL(fovea_psnr_dsp, setup->cpu);
    for (int level = 0; level < LEVELS; level++) {
        int16_t *row = w->flat_rows[level] = ARENA_NEW(arena, int16_t, setup->width);

        for (int x = 0; row && x < setup->width; x++)
            row[x] = (int16_t)(level - SAMPLE_CENTRE);
    }
    return w;
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    const MomentWorker *w = worker;

    for (int p = 0; p <= w->setup->renditions; p++)
        for (int y = begin; y < end; y++)
            for (int level = 0; level < LEVELS; level++)
                ((MomentSums *)sums)[p].error[level] += w->dsp->sse_16bit(
                    ring_slot(&frame->planes[0][p], y), w->flat_rows[level], w->setup->width);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const uint64_t area = (uint64_t)setup->width * setup->height;

    (void)variant;
    for (int i = 0; i < 2; i++) {
        const uint64_t *error = ((const MomentSums *)sums[0])[i ? 1 + rendition : 0].error;

        out[i] = (double)(error[0] + area - error[1]) / 2 / 256 / (double)area;
        out[2 + i] = (double)error[0] / (256 * 256) / (double)area;
    }
}

const Metric fovea_metric_float_moment = {
    .name = "float_moment",
    .reads = FOVEA_READS_LUMA,
    .min_side = 1,
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
