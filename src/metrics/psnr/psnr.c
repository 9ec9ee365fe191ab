/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Peak signal to noise ratio of each plane: for each frame, and from the whole video's error. */
#include "metrics/psnr/psnr.h"

#include <float.h>

#include "metrics/decibels.h"
#include "metrics/psnr/psnr_dsp.h"

enum {
    OPT_AGGREGATE,
    OPT_CHROMA,
    OPT_MSE,
    OPT_MIN_ERROR,
    OPT_REDUCED_PEAK,
};

static const MetricOption options[] = {
    [OPT_AGGREGATE] = FLAG_OPTION("enable_apsnr", NULL, 1),
    [OPT_CHROMA] = FLAG_OPTION("enable_chroma", NULL, 1),
    [OPT_MSE] = FLAG_OPTION("enable_mse", NULL, 0),
    [OPT_MIN_ERROR] = REAL_OPTION("min_sse", NULL, 0, 0, FLT_MAX),
    [OPT_REDUCED_PEAK] = FLAG_OPTION("reduced_hbd_peak", NULL, 0),
};

/* Each plane has these. */
enum {
    OUT_PSNR,
    OUT_MSE,
    OUT_AGGREGATE,
    PLANE_OUTPUTS
};

static const MetricOutput outputs[PLANES * PLANE_OUTPUTS] = {
    { .name = "psnr_y" },  { .name = "mse_y" },  { .name = "apsnr_y", .is_aggregate = 1 },
    { .name = "psnr_cb" }, { .name = "mse_cb" }, { .name = "apsnr_cb", .is_aggregate = 1 },
    { .name = "psnr_cr" }, { .name = "mse_cr" }, { .name = "apsnr_cr", .is_aggregate = 1 },
};

typedef struct PsnrWorker {
    const MetricSetup *setup;
    const PsnrDsp *dsp;
    const RowsDsp *rows_dsp;
    int16_t *rows[2];
} PsnrWorker;

static void plan_sums(MetricSetup *setup)
{
    /* Converting bytes would take longer than the metric. */
    setup->rings = setup->depth > 8 ? setup->reads : 0;
    setup->sums_size = setup->renditions * sizeof(PsnrSums);
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    (void)arena;
    (void)log;
    setup->reads = FOVEA_READS_LUMA;
    for (int v = 0; v < setup->variant_count; v++) {
        MetricVariant *variant = &setup->variants[v];
        const int planes = setup->has_chroma && variant->options[OPT_CHROMA] != 0 ? PLANES : 1;
        const int wanted[PLANE_OUTPUTS] = { 1, variant->options[OPT_MSE] != 0,
                                            variant->options[OPT_AGGREGATE] != 0 };

        for (int o = 0; o < COUNT_OF(outputs); o++)
            variant->left_out |= (o / PLANE_OUTPUTS >= planes || !wanted[o % PLANE_OUTPUTS]) << o;
        setup->reads |= planes > 1 ? FOVEA_READS_CHROMA : 0;
    }
    plan_sums(setup);
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    PsnrWorker *w = ARENA_NEW(arena, PsnrWorker, 1);

    if (w)
        *w = (PsnrWorker){ setup,
                           DSP_FOR_LEVEL(fovea_psnr_dsp, setup->cpu),
                           DSP_FOR_LEVEL(fovea_rows_dsp, setup->cpu),
                           { ARENA_NEW(arena, int16_t, setup->width),
                             ARENA_NEW(arena, int16_t, setup->width) } };
    return w;
}

static uint64_t band_error(const PsnrWorker *w, const FrameRows *frame, int picture, int plane,
                           int begin, int end)
{
    const Plane a = frame->views[0].planes[plane];
    const Plane b = frame->views[picture].planes[plane];
    const RowRing *rings = frame->planes[plane];
    const int width = scored_width(w->setup, plane);
    uint64_t sum = 0;

    if (a.depth == 8 && b.depth == 8 && a.step == 1 && b.step == 1 && !b.scaler)
        return w->dsp->sse_8bit((const uint8_t *)plane_row(&a, begin), a.stride,
                                (const uint8_t *)plane_row(&b, begin), b.stride, width, end - begin)
               << 16;
    for (int y = begin; y < end; y++) {
        if (rings) {
            sum += w->dsp->sse_16bit(ring_slot(rings, y), ring_slot(rings + picture, y), width);
        } else {
            fovea_row_read(w->rows[0], w->rows_dsp, &a, y);
            fovea_row_read(w->rows[1], w->rows_dsp, &b, y);
            sum += w->dsp->sse_16bit(w->rows[0], w->rows[1], width);
        }
    }
    return sum;
}

static void add_rows(const PsnrWorker *w, const FrameRows *frame, int plane, int begin, int end,
                     PsnrSums *sums)
{
    for (int y = begin; y < end; y += ROW_BAND)
        for (int r = 0; r < w->setup->renditions; r++)
            sums[r].error[plane] += band_error(w, frame, 1 + r, plane, y, MIN(y + ROW_BAND, end));
}

/*
 * A plane that is in the rings anyway is processed band by band, while it is cached. Any other is
 * read fastest in one pass.
 */
static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    const PsnrWorker *w = worker;
    const MetricSetup *setup = w->setup;

    for (int i = 0; i < (setup->reads & FOVEA_READS_CHROMA ? PLANES : 1); i++) {
        if (frame->planes[i])
            add_rows(w, frame, i, scored_rows(setup, i, begin), scored_rows(setup, i, end), sums);
        else if (end == setup->height)
            add_rows(w, frame, i, 0, scored_height(setup, i), sums);
    }
}

/* Returns the squared error of a plane in which every sample is off by the peak value. */
static double peak_error(const MetricSetup *setup, int variant, int plane)
{
    const double peak = setup->variants[variant].options[OPT_REDUCED_PEAK] != 0
                            ? 255 << (setup->depth - 8)
                            : (1 << setup->depth) - 1;

    return peak * peak * scored_width(setup, plane) * scored_height(setup, plane);
}

/* In code values of the video's depth. */
static double squared_error(const MetricSetup *setup, const PsnrSums *sums, int rendition,
                            int plane)
{
    return (double)(sums[rendition].error[plane] >> 2 * (16 - setup->depth));
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const double min_sse = setup->variants[variant].options[OPT_MIN_ERROR];

    for (int i = 0; i < PLANES; i++, out += PLANE_OUTPUTS) {
        const double error = squared_error(setup, sums[0], rendition, i);
        const double peak = peak_error(setup, variant, i);

        out[OUT_PSNR] = capped_decibels(
            peak, error, min_sse > 0 ? ceil(decibels(peak / min_sse)) : psnr_ceiling(setup->depth));
        out[OUT_MSE] = error / ((double)scored_width(setup, i) * scored_height(setup, i));
        out[OUT_AGGREGATE] = error;
    }
}

/* Zero error counts as about half a unit. */
static double aggregate(const MetricSetup *setup, int variant, int output, double total,
                        int64_t frames)
{
    const double peak = peak_error(setup, variant, output / PLANE_OUTPUTS) * (double)frames;
    return capped_decibels(peak, total, ceil(decibels(2 * peak)));
}

const Metric fovea_metric_psnr = {
    .name = "psnr",
    .reads = FOVEA_READS_LUMA | FOVEA_READS_CHROMA,
    .min_side = 1,
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
    .aggregate = aggregate,
};

/* ---- libvmaf's float_psnr, which is psnr_y without options ---- */

static const MetricOutput float_outputs[] = { { .name = "float_psnr" } };

static int float_plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    (void)arena;
    (void)log;
    plan_sums(setup);
    return FOVEA_OK;
}

static void float_score(const MetricSetup *setup, const void *const *sums, int rendition,
                        int variant, double *out)
{
    const double peak = (1 << setup->depth) - 1;

    (void)variant;
    out[0] =
        capped_decibels(peak * peak * setup->width * setup->height,
                        squared_error(setup, sums[0], rendition, 0), psnr_ceiling(setup->depth));
}

const Metric fovea_metric_float_psnr = {
    .name = "float_psnr",
    .reads = FOVEA_READS_LUMA,
    .min_side = 1,
    .outputs = float_outputs,
    .output_count = COUNT_OF(float_outputs),
    .plan = float_plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = float_score,
};
