/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Structural similarity of the luma, downscaled to about 256 lines: libvmaf's float_ssim. */
#include "metrics/ssim/ssim_scale.h"

enum {
    OPT_FACTOR = SSIM_COMMON_OPTIONS
};

static const MetricOption options[] = { SSIM_OPTIONS, INTEGER_OPTION("scale", NULL, 0, 0, 10) };

enum {
    OUT_SSIM,
    OUT_FACTORS, /* in the order of the terms */
};

static const MetricOutput outputs[] = {
    { .name = "float_ssim" },
    { .name = "float_ssim_l" },
    { .name = "float_ssim_c" },
    { .name = "float_ssim_s" },
};

enum {
    LINES = 256,
    MAX_FACTOR = FOVEA_MAX_SIDE / LINES,
};

typedef struct SsimStage {
    SsimScale scale;
    Downscaler *downscalers; /* for each picture */
} SsimStage;

typedef struct SsimWorker {
    const MetricSetup *setup;
    SsimStage stages[METRIC_MAX_VARIANTS];
} SsimWorker;

/* An odd side gets one extra sample, whatever the factor. */
static int downscaled(int side, int factor)
{
    return factor > 1 ? side / factor + side % 2 : side;
}

/* A box is centred on its sample, and not aligned with the corner. */
static void plan_rows(SsimDownscale *s, int height, Arena *arena)
{
    s->rows = ARENA_NEW(arena, Taps, s->height);
    for (int y = 0; y < s->height && !arena->failed; y++) {
        Tap box[MAX_FACTOR];

        for (int i = 0; i < s->factor; i++)
            box[i] = (Tap){ mirror_repeating(y * s->factor - s->factor / 2 + i, height), 1 };
        s->rows[y] = fovea_taps_merge(box, s->factor, arena);
    }
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    SsimDownscale *plans = setup->plan = ARENA_NEW(arena, SsimDownscale, setup->variant_count);

    for (int v = 0; v < setup->variant_count && !arena->failed; v++) {
        MetricVariant *variant = &setup->variants[v];
        const int given = (int)variant->options[OPT_FACTOR];
        const int factor =
            given ? given : MAX((MIN(setup->width, setup->height) + LINES / 2) / LINES, 1);

        plans[v] = (SsimDownscale){ factor, downscaled(setup->width, factor),
                                    downscaled(setup->height, factor), NULL };
        if (MIN(plans[v].width, plans[v].height) < SSIM_SIDE)
            return FAIL(
                log, FOVEA_ERROR_UNSUPPORTED,
                "A picture of %dx%d is too small for ssim at scale %d, which needs at least %dx%d",
                setup->width, setup->height, factor, SSIM_SIDE * factor, SSIM_SIDE * factor);
        if (factor > 1)
            plan_rows(&plans[v], setup->height, arena);
        if (variant->options[SSIM_OPT_FACTORS] == 0)
            variant->left_out = ~(1U << OUT_SSIM);
    }
    setup->sums_size = sizeof(SsimSums) * setup->variant_count * setup->renditions;
    return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    SsimWorker *w = ARENA_NEW(arena, SsimWorker, 1);
    BlurMoments *moments = ARENA_NEW(arena, BlurMoments, 1);

    for (int v = 0; v < setup->variant_count && !arena->failed; v++) {
        const SsimDownscale *s = (const SsimDownscale *)setup->plan + v;
        SsimStage *stage = &w->stages[v];

        w->setup = setup;
        stage->scale = (SsimScale){
            .width = s->width,
            .height = s->height,
            .with_product = 1,
            .with_factors = setup->variants[v].options[SSIM_OPT_FACTORS] != 0,
            .moments = moments,
            .map_row = setup->variants[v].draws_map ? fovea_float_row(arena, BLUR_COLUMNS) : NULL,
        };
        fovea_ssim_scale_init(&stage->scale, setup, arena);
        stage->downscalers = ARENA_NEW(arena, Downscaler, 1 + setup->renditions);
        for (int p = 0; s->rows && p <= setup->renditions && !arena->failed; p++)
            fovea_downscaler_init(&stage->downscalers[p], arena, s->rows, setup->width, s->height,
                                  setup->cpu);
    }
    return w;
}

static void measure_full_size(const SsimScale *scale, const RowRing *rings, int begin, int end,
                              SsimSums *sums)
{
    for (int y = begin; y < end; y++) {
        for (int p = 0; p <= scale->renditions; p++)
            scale->dsp->convert(float_slot(&scale->rings[p], y), ring_slot(&rings[p], y),
                                scale->width);
        fovea_ssim_scale_add_row(scale, y, sums);
    }
}

static void measure_downscaled(const SsimStage *stage, int factor, const RowRing *rings, int begin,
                               int end, SsimSums *sums)
{
    const SsimScale *scale = &stage->scale;

    for (int p = 0; begin == 0 && p <= scale->renditions; p++)
        stage->downscalers[p].done = 0;
    /* All pictures complete an output row in the same iteration. */
    for (int y = stage->downscalers->done;; y++) {
        for (int p = 0; p <= scale->renditions; p++) {
            float *columns = fovea_downscaler_next(&stage->downscalers[p], &rings[p], begin, end);
            if (!columns)
                continue;
            fovea_float_row_mirror(columns, rings->width, (factor + 1) / 2);
            scale->dsp->average(float_slot(&scale->rings[p], y), columns - factor / 2, factor,
                                scale->width);
        }
        if (stage->downscalers->done == y)
            return;
        fovea_ssim_scale_add_row(scale, y, sums);
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    SsimWorker *w = worker;

    for (int v = 0; v < w->setup->variant_count; v++) {
        const int factor = ((const SsimDownscale *)w->setup->plan)[v].factor;
        SsimSums *own = (SsimSums *)sums + v * w->setup->renditions;
        SsimScale *scale = &w->stages[v].scale;

        scale->maps = frame->maps;
        for (int r = 0; begin == 0 && scale->map_row && r < scale->renditions; r++)
            fovea_ssim_add_map_layer(&frame->maps[r], scale->width, scale->height);
        if (factor == 1)
            measure_full_size(scale, frame->planes[0], begin, end, own);
        else
            measure_downscaled(&w->stages[v], factor, frame->planes[0], begin, end, own);
    }
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const SsimDownscale *s = (const SsimDownscale *)setup->plan + variant;
    const SsimSums *own = (const SsimSums *)sums[0] + variant * setup->renditions + rendition;

    out[OUT_SSIM] = fovea_ssim_final_score(setup, variant,
                                           fovea_ssim_mean(own, SSIM_PRODUCT, s->width, s->height));
    for (int t = 0; t < SSIM_PRODUCT; t++)
        out[OUT_FACTORS + t] = fovea_ssim_mean(own, t, s->width, s->height);
}

const Metric fovea_metric_ssim = {
    .name = "ssim",
    .reads = FOVEA_READS_LUMA,
    .min_side = SSIM_SIDE,
    .has_map = 1,
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
