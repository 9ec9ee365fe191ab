/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * SpEED (Bampis and others) on the chroma planes: how the local entropies of a coarse band differ.
 * It is how the VMAF v1 models see colour.
 */
#include "metrics/speed_chroma/speed.h"

#include <math.h>

enum {
    OPT_MODE = SPEED_COMMON_OPTIONS
};

static const MetricOption options[] = {
    SPEED_OPTIONS,
    [OPT_MODE] = INTEGER_OPTION("speed_weight_var_mode", "wvm", 0, 0, 6),
};

enum {
    OUT_BOTH = CHROMA_PLANES
};

static const MetricOutput outputs[] = {
    { .name = "speed_chroma_u", .long_name = "Speed_chroma_feature_speed_chroma_u_score" },
    { .name = "speed_chroma_v", .long_name = "Speed_chroma_feature_speed_chroma_v_score" },
    { .name = "speed_chroma_uv", .long_name = "Speed_chroma_feature_speed_chroma_uv_score" },
};

typedef struct SpeedStage {
    Downscaler *downscalers; /* for each picture, those of its chroma planes */
    double *coarse;          /* the planes, in the same order */
    SpeedScorer scorer;
} SpeedStage;

typedef struct SpeedWorker {
    const MetricSetup *setup;
    SpeedReader reader;
    SpeedStage stages[METRIC_MAX_VARIANTS];
} SpeedWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    SpeedPlan *plans = setup->plan = ARENA_NEW(arena, SpeedPlan, setup->variant_count);

    for (int v = 0; v < setup->variant_count && !arena->failed; v++) {
        const double *option = setup->variants[v].options;

        fovea_speed_plan(&plans[v], scored_width(setup, 1), scored_height(setup, 1), option, arena);
        plans[v].mode = (int)option[OPT_MODE];
        if (!plans[v].block_count)
            FOVEA_DIAGNOSE(setup->diagnostics, FOVEA_DIAGNOSTIC_TOO_SMALL_FOR_SPEED_CHROMA,
                           FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, setup->width, setup->height);
    }
    setup->rings = 0; /* nearly half of the rows are never read */
    setup->sums_size = sizeof(SpeedSums) * setup->variant_count * setup->renditions;
    return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    SpeedWorker *w = ARENA_NEW(arena, SpeedWorker, 1);
    const int planes = (1 + setup->renditions) * CHROMA_PLANES;

    if (!w)
        return NULL;
    w->setup = setup;
    fovea_speed_reader_init(&w->reader, setup, 1, arena);
    for (int v = 0; v < setup->variant_count; v++) {
        const SpeedPlan *p = (const SpeedPlan *)setup->plan + v;
        SpeedStage *stage = &w->stages[v];

        stage->downscalers = fovea_speed_downscalers(p, planes, setup->cpu, arena);
        stage->coarse = ARENA_NEW(arena, double, planes *speed_coarse_area(p));
        fovea_speed_scorer_init(&stage->scorer, p, setup->cpu, arena);
    }
    return w;
}

static double *coarse_plane(const SpeedStage *stage, int picture, int c)
{
    return stage->coarse + (picture * CHROMA_PLANES + c) * speed_coarse_area(stage->scorer.plan);
}

static void compare_planes(SpeedStage *stage, int renditions, int c, SpeedSums *sums)
{
    fovea_speed_set_reference(&stage->scorer, c, coarse_plane(stage, 0, c));
    for (int r = 0; r < renditions; r++)
        fovea_speed_compare(&stage->scorer, c, coarse_plane(stage, 1 + r, c), &sums[r]);
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    SpeedWorker *w = worker;
    const MetricSetup *setup = w->setup;

    for (int v = 0; v < setup->variant_count; v++) {
        SpeedStage *stage = &w->stages[v];
        const SpeedPlan *plan = stage->scorer.plan;

        for (int c = 0; plan->block_count && c < CHROMA_PLANES; c++) {
            for (int p = 0; p <= setup->renditions; p++)
                fovea_speed_add_rows(coarse_plane(stage, p, c), plan,
                                     &stage->downscalers[p * CHROMA_PLANES + c], &w->reader,
                                     &frame->views[p].planes[1 + c],
                                     frame->planes[1 + c] ? &frame->planes[1 + c][p] : NULL,
                                     scored_rows(setup, 1, begin), scored_rows(setup, 1, end));
            if (end == setup->height)
                compare_planes(stage, setup->renditions, c,
                               (SpeedSums *)sums + v * setup->renditions);
        }
    }
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const SpeedSums *own = (const SpeedSums *)sums[0] + variant * setup->renditions + rendition;
    const double max_score = setup->variants[variant].options[SPEED_OPT_MAX];

    for (int c = 0; c < CHROMA_PLANES; c++)
        out[c] = fmin(own->score[c], max_score);
    out[OUT_BOTH] = fmin(
        (own->score[0] + own->score[1]) / MAX(own->measured[0] + own->measured[1], 1), max_score);
}

const Metric fovea_metric_speed_chroma = {
    .name = "speed_chroma",
    .reads = FOVEA_READS_CHROMA,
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
