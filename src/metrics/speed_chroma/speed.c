/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * SpEED (Bampis and others) on the chroma planes: how the local entropies of a coarse band differ.
 * It is how the VMAF v1 models see colour.
 */
#include "metrics/speed_chroma/speed.h"

#include <math.h>

enum {
    OPT_KERNEL_SCALE,
    OPT_MAX,
    OPT_FLOOR,
    OPT_PRESCALE,
    OPT_BILINEAR,
    OPT_NOISE,
    OPT_MODE,
};

static const char *const methods[] = { "nearest", "bilinear", NULL };

static const MetricOption options[] = {
    [OPT_KERNEL_SCALE] = REAL_OPTION("speed_kernelscale", "ks", 1, 0.1, 4),
    [OPT_MAX] = REAL_OPTION("speed_max_val", "mxv", 1000, 0, 1000),
    [OPT_FLOOR] = REAL_OPTION("speed_nn_floor", "nnf", 0, 0, 1),
    [OPT_PRESCALE] = REAL_OPTION("speed_prescale", "ps", 1, 0.1, 4),
    [OPT_BILINEAR] = KEYWORD_OPTION("speed_prescale_method", "psm", methods),
    [OPT_NOISE] = REAL_OPTION("speed_sigma_nn", "snn", 0.29, 0.1, 2),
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

typedef struct CoarsePlane {
    Downscaler downscaler;
    double *samples;
} CoarsePlane;

typedef struct SpeedStage {
    CoarsePlane (*pictures)[CHROMA_PLANES];
    SpeedScorer scorer;
} SpeedStage;

typedef struct SpeedWorker {
    const MetricSetup *setup;
    const RowsDsp *dsp;
    RowRing ring; /* for one plane's band, unless another metric has the chroma in rings */
    SpeedStage stages[METRIC_MAX_VARIANTS];
} SpeedWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    SpeedPlan *plans = setup->plan = ARENA_NEW(arena, SpeedPlan, setup->variant_count);

    for (int v = 0; v < setup->variant_count && !arena->failed; v++) {
        const double *option = setup->variants[v].options;
        const SpeedFilters filters = { option[OPT_KERNEL_SCALE], option[OPT_PRESCALE],
                                       option[OPT_BILINEAR] != 0 };
        SpeedPlan *p = &plans[v];

        if (filters.is_bilinear && filters.prescale > 1)
            return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                        "speed_chroma takes a bilinear speed_prescale of at most 1, not %g",
                        filters.prescale);
        fovea_speed_plan_axis(&p->x, scored_width(setup, 1), &filters, arena);
        fovea_speed_plan_axis(&p->y, scored_height(setup, 1), &filters, arena);
        if (MAX(p->x.cropped - SPEED_SIDE + 1, 0) * MAX(p->y.cropped - SPEED_SIDE + 1, 0) >
            SPEED_AREA)
            p->block_count = p->x.cropped * p->y.cropped / SPEED_AREA;
        else
            FOVEA_DIAGNOSE(setup->diagnostics, FOVEA_DIAGNOSTIC_TOO_SMALL_FOR_SPEED_CHROMA,
                           FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, setup->width, setup->height);
    }
    setup->rings = 0; /* nearly half of the rows are never read */
    setup->sums_size = sizeof(SpeedSums) * setup->variant_count * setup->renditions;
    return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
}

void fovea_speed_scorer_init(SpeedScorer *s, const MetricSetup *setup, int variant, Arena *arena)
{
    const SpeedPlan *p = (const SpeedPlan *)setup->plan + variant;

    *s = (SpeedScorer){
        .plan = p,
        .options = setup->variants[variant].options,
        .dsp = DSP_FOR_LEVEL(fovea_speed_dsp, setup->cpu),
        .band = ARENA_NEW(arena, double, (size_t)p->x.size * p->y.size),
        .scratch = ARENA_NEW(arena, double, p->x.size),
        .distorted = ARENA_NEW(arena, SpeedBlock, p->block_count),
    };
    for (int c = 0; c < CHROMA_PLANES; c++)
        s->reference[c] = ARENA_NEW(arena, SpeedBlock, p->block_count);
}

static void init_stage(SpeedStage *stage, const MetricSetup *setup, int variant, Arena *arena)
{
    const SpeedPlan *p = (const SpeedPlan *)setup->plan + variant;
    const size_t area = (size_t)p->x.size * p->y.size;

    fovea_speed_scorer_init(&stage->scorer, setup, variant, arena);
    stage->pictures = fovea_arena_alloc(arena, 1 + setup->renditions, sizeof(*stage->pictures));
    for (int i = 0; i < (1 + setup->renditions) * CHROMA_PLANES && !arena->failed; i++) {
        CoarsePlane *plane = &stage->pictures[i / CHROMA_PLANES][i % CHROMA_PLANES];

        fovea_downscaler_init(&plane->downscaler, arena, p->y.wide, p->x.input_size, p->y.size,
                              setup->cpu);
        plane->samples = ARENA_NEW(arena, double, area);
    }
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    SpeedWorker *w = ARENA_NEW(arena, SpeedWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->dsp = DSP_FOR_LEVEL(fovea_rows_dsp, setup->cpu);
    fovea_ring_init(&w->ring, arena, scored_width(setup, 1) + 1, scored_height(setup, 1));
    for (int v = 0; v < setup->variant_count; v++)
        init_stage(&w->stages[v], setup, v, arena);
    return w;
}

static double compare_blocks(const SpeedBlock *reference, const SpeedBlock *distorted, int count,
                             const double *option)
{
    /*
     * For each mode, how much the distorted block's scale contributes to the weight of the
     * reference's entropy, and to that of its own.
     */
    static const double shares[][2] = { { 0, 1 },   { 0, 0 },    { 1, 1 },   { 0.5, 0.5 },
                                        { 0, 0.5 }, { 0, 0.25 }, { 0, 0.75 } };
    /*
     * In this mode libvmaf's roundings leave about this much between identical planes. The v1
     * models depend on that: they take an exact 0 to mean that nothing could be measured.
     */
    const int mode_with_residue = 5;
    const double residue = 1e-7;
    const double *share = shares[(int)option[OPT_MODE]];
    const double threshold = speed_entropy_of((1 + option[OPT_FLOOR]) * option[OPT_NOISE]);
    double sum = 0, min_score = 0;

    for (int i = 0; i < count; i++) {
        const SpeedBlock a = reference[i], b = distorted[i];

        if (a.entropy < threshold && b.entropy < threshold)
            continue;
        sum += fabs(a.entropy * log(1 + a.scale + share[0] * (b.scale - a.scale)) -
                    b.entropy * log(1 + a.scale + share[1] * (b.scale - a.scale)));
        min_score = option[OPT_MODE] == mode_with_residue ? residue : 0;
    }
    return fmax(sum / M_LN2 / count, min_score);
}

static int find_blocks(SpeedBlock *blocks, const SpeedScorer *s, const double *coarse)
{
    const SpeedPlan *p = s->plan;

    fovea_speed_band(s->band, coarse, &p->x, &p->y, s->scratch);
    return s->dsp->describe(blocks, s->band, p->x.cropped, p->y.cropped, s->options[OPT_NOISE],
                            s->scratch);
}

void fovea_speed_set_reference(SpeedScorer *s, int c, const double *coarse)
{
    s->is_regular[c] = find_blocks(s->reference[c], s, coarse);
}

void fovea_speed_compare(const SpeedScorer *s, int c, const double *coarse, SpeedSums *sums)
{
    sums->measured[c] = s->is_regular[c] && find_blocks(s->distorted, s, coarse);
    if (sums->measured[c])
        sums->score[c] =
            compare_blocks(s->reference[c], s->distorted, s->plan->block_count, s->options);
}

static void compare_planes(SpeedStage *stage, int renditions, int c, SpeedSums *sums)
{
    fovea_speed_set_reference(&stage->scorer, c, stage->pictures[0][c].samples);
    for (int r = 0; r < renditions; r++)
        fovea_speed_compare(&stage->scorer, c, stage->pictures[1 + r][c].samples, &sums[r]);
}

static void read_needed_rows(const SpeedWorker *w, const Downscaler *downscaler, Plane source,
                             int begin, int end)
{
    const Taps *taps = downscaler->taps;

    for (int i = downscaler->done; i < downscaler->height && taps[i].first < end; i++)
        for (int y = MAX(begin, taps[i].first); y < MIN(end, taps[i].end); y++)
            fovea_row_read(ring_slot(&w->ring, y), w->dsp, &source, y);
}

static void add_band(const SpeedWorker *w, int variant, const FrameRows *frame, int p, int c,
                     int begin, int end)
{
    const SpeedAxis *x = &((const SpeedPlan *)w->setup->plan)[variant].x;
    const RowRing *ring = frame->planes[1 + c] ? &frame->planes[1 + c][p] : &w->ring;
    CoarsePlane *plane = &w->stages[variant].pictures[p][c];

    if (begin == 0)
        plane->downscaler.done = 0;
    if (ring == &w->ring)
        read_needed_rows(w, &plane->downscaler, frame->views[p].planes[1 + c], begin, end);
    for (const float *row; (row = fovea_downscaler_next(&plane->downscaler, ring, begin, end));)
        fovea_speed_coarse_row(plane->samples + (plane->downscaler.done - 1) * x->size, row, x);
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    SpeedWorker *w = worker;
    const MetricSetup *setup = w->setup;

    for (int v = 0; v < setup->variant_count; v++) {
        const SpeedPlan *plan = (const SpeedPlan *)setup->plan + v;

        for (int c = 0; plan->block_count && c < CHROMA_PLANES; c++) {
            for (int p = 0; p <= setup->renditions; p++)
                add_band(w, v, frame, p, c, scored_rows(setup, 1, begin),
                         scored_rows(setup, 1, end));
            if (end == setup->height)
                compare_planes(&w->stages[v], setup->renditions, c,
                               (SpeedSums *)sums + v * setup->renditions);
        }
    }
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const SpeedSums *own = (const SpeedSums *)sums[0] + variant * setup->renditions + rendition;
    const double max_score = setup->variants[variant].options[OPT_MAX];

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
