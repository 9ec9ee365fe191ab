/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * SpEED on the luma's differences from the previous frame.
 *
 * The filters are linear, so a frame's sums are its coarse planes, and these are subtracted when it
 * is scored. No earlier picture is read again.
 */
#include "metrics/speed_chroma/speed.h"

enum {
    OPT_FROM_REFERENCE = SPEED_COMMON_OPTIONS
};

/* As in libvmaf, speed_max_val changes only the series' name. */
static const MetricOption options[] = {
    SPEED_OPTIONS,
    [OPT_FROM_REFERENCE] = FLAG_OPTION("speed_use_ref_diff", "urd", 0),
};

static const MetricOutput outputs[] = {
    { .name = "speed_temporal", .long_name = "Speed_temporal_feature_speed_temporal_score" },
};

/* The plan has one for each variant. */
typedef struct TemporalPlan {
    SpeedPlan speed;
    size_t offset; /* in a frame's sums, of the coarse planes of all pictures */
    /* Scratch for score(), which only one thread calls: */
    SpeedScorer *scorer;
    double *difference;
} TemporalPlan;

typedef struct TemporalWorker {
    const MetricSetup *setup;
    SpeedReader reader;
    Downscaler *downscalers[METRIC_MAX_VARIANTS]; /* for each picture */
} TemporalWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    TemporalPlan *plans = setup->plan = ARENA_NEW(arena, TemporalPlan, setup->variant_count);
    size_t samples = 0;

    for (int v = 0; v < setup->variant_count && !arena->failed; v++) {
        TemporalPlan *p = &plans[v];

        fovea_speed_plan(&p->speed, setup->width, setup->height, setup->variants[v].options, arena);
        p->offset = samples;
        samples += (1 + setup->renditions) * speed_coarse_area(&p->speed);
        p->difference = ARENA_NEW(arena, double, speed_coarse_area(&p->speed));
        p->scorer = ARENA_NEW(arena, SpeedScorer, 1);
        if (p->scorer)
            fovea_speed_scorer_init(p->scorer, &p->speed, setup->cpu, arena);
        if (!p->speed.block_count)
            fovea_log(log, FOVEA_LOG_WARNING,
                      "A picture of %dx%d is too small for speed_temporal, so that feature is 0",
                      setup->width, setup->height);
    }
    setup->reach = 1;
    setup->sums_size = MAX(samples, 1) * sizeof(double);
    return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    const TemporalPlan *plans = setup->plan;
    TemporalWorker *w = ARENA_NEW(arena, TemporalWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    fovea_speed_reader_init(&w->reader, setup, 0, arena);
    for (int v = 0; v < setup->variant_count; v++)
        w->downscalers[v] =
            fovea_speed_downscalers(&plans[v].speed, 1 + setup->renditions, setup->cpu, arena);
    return w;
}

static size_t offset_of(const TemporalPlan *p, int picture)
{
    return p->offset + picture * speed_coarse_area(&p->speed);
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    const TemporalWorker *w = worker;

    for (int v = 0; v < w->setup->variant_count; v++) {
        const TemporalPlan *p = (const TemporalPlan *)w->setup->plan + v;

        for (int i = 0; p->speed.block_count && i <= w->setup->renditions; i++)
            fovea_speed_add_rows((double *)sums + offset_of(p, i), &p->speed, &w->downscalers[v][i],
                                 &w->reader, frame->views[i].planes, i ? NULL : frame->planes[0],
                                 begin, end);
    }
}

/* Returns a picture of the previous frame minus one of the current frame. */
static const double *subtract(const TemporalPlan *p, const void *const *sums, int previous,
                              int current)
{
    const double *a = (const double *)sums[-1] + offset_of(p, previous);
    const double *b = (const double *)sums[0] + offset_of(p, current);

    for (size_t i = 0; i < speed_coarse_area(&p->speed); i++)
        p->difference[i] = a[i] - b[i];
    return p->difference;
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const TemporalPlan *p = (const TemporalPlan *)setup->plan + variant;
    const int current =
        setup->variants[variant].options[OPT_FROM_REFERENCE] != 0 ? 0 : 1 + rendition;
    SpeedSums result = { .score = { 0 } };

    if (sums[-1] && p->speed.block_count) {
        fovea_speed_set_reference(p->scorer, 0, subtract(p, sums, 0, 0));
        fovea_speed_compare(p->scorer, 0, subtract(p, sums, 1 + rendition, current), &result);
    }
    out[0] = result.score[0];
}

const Metric fovea_metric_speed_temporal = {
    .name = "speed_temporal",
    .reads = FOVEA_READS_LUMA,
    .min_side = 1,
    .lower_is_better = 1,
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
