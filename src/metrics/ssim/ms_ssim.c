/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Structural similarity of the luma at five scales: libvmaf's float_ms_ssim. */
#include <math.h>

#include "metrics/ssim/ssim_scale.h"

static const MetricOption options[] = { SSIM_OPTIONS };

enum {
    OUT_MS_SSIM,
    OUT_FACTORS, /* for each term, the scales */
};

#define AT_EACH_SCALE(term)                                                                        \
    { .name = "float_ms_ssim_" term "_scale0" }, { .name = "float_ms_ssim_" term "_scale1" },      \
        { .name = "float_ms_ssim_" term "_scale2" }, { .name = "float_ms_ssim_" term "_scale3" },  \
    {                                                                                              \
        .name = "float_ms_ssim_" term "_scale4"                                                    \
    }

static const MetricOutput outputs[] = {
    { .name = "float_ms_ssim" },
    AT_EACH_SCALE("l"),
    AT_EACH_SCALE("c"),
    AT_EACH_SCALE("s"),
};

/* A frame's sums are, for each scale, those of each rendition. */
typedef struct MsSsimWorker {
    SsimScale scales[MS_SSIM_SCALES];
    int next_row[MS_SSIM_SCALES];
    float *low_passed;
} MsSsimWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    (void)arena;
    (void)log;
    for (int v = 0; v < setup->variant_count; v++)
        if (setup->variants[v].options[SSIM_OPT_FACTORS] == 0)
            setup->variants[v].left_out = ~(1U << OUT_MS_SSIM);
    setup->sums_size = sizeof(SsimSums) * MS_SSIM_SCALES * setup->renditions;
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    MsSsimWorker *w = ARENA_NEW(arena, MsSsimWorker, 1);
    BlurMoments *moments = ARENA_NEW(arena, BlurMoments, 1);

    if (arena->failed)
        return NULL;
    w->low_passed = fovea_float_row(arena, setup->width);
    for (int s = 0; s < MS_SSIM_SCALES; s++) {
        w->scales[s] = (SsimScale){ .width = ceil_shift(setup->width, s),
                                    .height = ceil_shift(setup->height, s),
                                    .with_factors = 1,
                                    .moments = moments };
        fovea_ssim_scale_init(&w->scales[s], setup, arena);
    }
    return w;
}

/* Makes row y of the scale after `from`. */
static void halve(const MsSsimWorker *w, const SsimScale *from, int y)
{
    const SsimScale *to = from + 1;

    for (int p = 0; p <= from->renditions; p++) {
        const float *rows[2 * HALVING_RADIUS + 1];

        for (int i = 0; i < COUNT_OF(rows); i++)
            rows[i] = float_slot(&from->rings[p],
                                 mirror_repeating(2 * y - HALVING_RADIUS + i, from->height));
        from->dsp->halve_vertical(w->low_passed, rows, from->width);
        fovea_float_row_mirror(w->low_passed, from->width, HALVING_RADIUS);
        from->dsp->halve_horizontal(float_slot(&to->rings[p], y), w->low_passed, to->width);
    }
}

/*
 * Processes the row just added to a scale's rings, and the rows that it completes in coarser
 * scales.
 */
static void add_row(MsSsimWorker *w, int s, SsimSums *sums)
{
    const SsimScale *scale = &w->scales[s];

    fovea_ssim_scale_add_row(scale, w->next_row[s]++, sums + s * scale->renditions);
    while (s + 1 < MS_SSIM_SCALES && w->next_row[s + 1] < scale[1].height &&
           MIN(2 * w->next_row[s + 1] + HALVING_RADIUS + 1, scale->height) <= w->next_row[s]) {
        halve(w, scale, w->next_row[s + 1]);
        add_row(w, s + 1, sums);
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    MsSsimWorker *w = worker;
    const SsimScale *first = w->scales;

    for (int s = 0; begin == 0 && s < MS_SSIM_SCALES; s++)
        w->next_row[s] = 0;
    for (int y = begin; y < end; y++) {
        for (int p = 0; p <= first->renditions; p++)
            first->dsp->convert(float_slot(&first->rings[p], y), ring_slot(&frame->planes[0][p], y),
                                first->width);
        add_row(w, 0, sums);
    }
}

/* libvmaf averages each term separately, whereas the literature averages their product. */
static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    static const float weights[MS_SSIM_SCALES] = { 0.0448F, 0.2856F, 0.3001F, 0.2363F, 0.1333F };
    double product = 1;

    for (int s = 0; s < MS_SSIM_SCALES; s++) {
        const SsimSums *own = (const SsimSums *)sums[0] + s * setup->renditions + rendition;

        for (int t = 0; t < SSIM_PRODUCT; t++) {
            const double mean =
                fovea_ssim_mean(own, t, ceil_shift(setup->width, s), ceil_shift(setup->height, s));

            out[OUT_FACTORS + t * MS_SSIM_SCALES + s] = mean;
            /* A negative mean, as for an inverted picture, counts as zero similarity. */
            if (t != SSIM_LUMINANCE || s == MS_SSIM_SCALES - 1)
                product *= pow(fmax(mean, 0), weights[s]);
        }
    }
    out[OUT_MS_SSIM] = fovea_ssim_final_score(setup, variant, product);
}

const Metric fovea_metric_ms_ssim = {
    .name = "ms_ssim",
    .reads = FOVEA_READS_LUMA,
    .min_side = SSIM_SIDE << (MS_SSIM_SCALES - 1),
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
