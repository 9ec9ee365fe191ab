/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean CIEDE2000 colour difference, on libvmaf's logarithmic scale. Colour tags are ignored. */
#include "image/floats.h"
#include "metrics/ciede2000/ciede2000_dsp.h"
#include "metrics/decibels.h"
#include "metrics/metric.h"

static const MetricOutput outputs[] = { { .name = "ciede2000" } };

/* A frame's sums are the total difference of each rendition, as a double. */
typedef struct CiedeWorker {
    LabRow reference, distorted;
    const MetricSetup *setup;
    const CiedeDsp *dsp;
    float *columns[FOVEA_MAX_RENDITIONS];
} CiedeWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    (void)arena;
    (void)log;
    setup->sums_size = setup->renditions * sizeof(double);
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    CiedeWorker *w = ARENA_NEW(arena, CiedeWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->dsp = DSP_FOR_LEVEL(fovea_ciede2000_dsp, setup->cpu);
    for (int r = 0; r < setup->renditions; r++)
        w->columns[r] = fovea_float_row(arena, setup->width);
    return w;
}

/* Chroma is repeated to the luma's size. */
static void to_lab(const CiedeWorker *w, LabRow *lab, const FrameRows *frame, int picture, int x,
                   int y, int count)
{
    const int16_t *rows[PLANES];

    for (int i = 0; i < PLANES; i++)
        rows[i] = ring_slot(&frame->planes[i][picture], i ? y >> w->setup->log2_chroma_height : y);
    w->dsp->to_lab(lab, rows, w->setup->log2_chroma_width, x, count);
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    CiedeWorker *w = worker;
    const MetricSetup *setup = w->setup;

    for (int y = begin; y < end; y++) {
        for (int x = 0; x < setup->width; x += CIEDE_COLUMNS) {
            const int count = MIN(setup->width - x, CIEDE_COLUMNS);

            to_lab(w, &w->reference, frame, 0, x, y, count);
            for (int r = 0; r < setup->renditions; r++) {
                to_lab(w, &w->distorted, frame, 1 + r, x, y, count);
                w->dsp->add_difference(w->columns[r] + x, &w->reference, &w->distorted, count);
            }
        }
    }
    for (int r = 0; column_sums_are_due(end, setup->height) && r < setup->renditions; r++)
        ((double *)sums)[r] += fovea_flush_column_sums(w->columns[r], setup->width);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const double at_unit_difference = 45;
    const double mean =
        ((const double *)sums[0])[rendition] / ((double)setup->width * setup->height);

    (void)variant;
    *out =
        at_unit_difference + capped_decibels(1, mean * mean, DECIBEL_CEILING - at_unit_difference);
}

const Metric fovea_metric_ciede2000 = {
    .name = "ciede2000",
    .reads = FOVEA_READS_LUMA | FOVEA_READS_CHROMA,
    .min_side = 1,
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
