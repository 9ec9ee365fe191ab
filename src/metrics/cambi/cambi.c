/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * CAMBI (Tandon and others): how visible the steps are between flat areas of the luma. It needs no
 * reference, and 0 means no banding. This file plans the work and gives the scores.
 */
#include "metrics/cambi/cambi.h"

#include <math.h>

#include "image/color.h"

enum {
    OPT_DISPLAY_ALIAS,
    OPT_HALVE_FROM,
    OPT_MAX,
    OPT_TOP_K_ALIAS,
    OPT_MIN_LUMINANCE,
    OPT_ENCODE_DEPTH,
    OPT_ENCODE_HEIGHT,
    OPT_ENCODE_WIDTH,
    OPT_DISPLAY,
    OPT_WITH_REFERENCE,
    OPT_LOG2_STEPS,
    OPT_SOURCE_HEIGHT,
    OPT_SOURCE_WIDTH,
    OPT_TOP_K,
    OPT_MIN_CONTRAST,
    OPT_WINDOW,
};

static const char *const displays[] = { "bt1886", "pq", NULL };

/* libvmaf has two names each for the EOTF and for the top-k fraction. */
static const MetricOption options[] = {
    [OPT_DISPLAY_ALIAS] = KEYWORD_OPTION("cambi_eotf", "ceot", displays),
    [OPT_HALVE_FROM] = INTEGER_OPTION("cambi_high_res_speedup", "hrs", 0, 0, 2160),
    [OPT_MAX] = REAL_OPTION("cambi_max_val", "cmxv", 1000, 0, 1000),
    [OPT_TOP_K_ALIAS] = REAL_OPTION("cambi_topk", "ctpk", 0.6, 0.0001, 1),
    [OPT_MIN_LUMINANCE] = REAL_OPTION("cambi_vis_lum_threshold", "vlt", 0, 0, 300),
    [OPT_ENCODE_DEPTH] = INTEGER_OPTION("enc_bitdepth", "encbd", 0, 6, 16),
    [OPT_ENCODE_HEIGHT] = INTEGER_OPTION("enc_height", "ench", 0, 144, 7680),
    [OPT_ENCODE_WIDTH] = INTEGER_OPTION("enc_width", "encw", 0, 144, 7680),
    [OPT_DISPLAY] = KEYWORD_OPTION("eotf", "eotf", displays),
    [OPT_WITH_REFERENCE] = FLAG_OPTION("full_ref", NULL, 0),
    [OPT_LOG2_STEPS] = INTEGER_OPTION("max_log_contrast", "mlc", 2, 0, 5),
    [OPT_SOURCE_HEIGHT] = INTEGER_OPTION("src_height", "srch", 0, 200, 4320),
    [OPT_SOURCE_WIDTH] = INTEGER_OPTION("src_width", "srcw", 0, 320, 7680),
    [OPT_TOP_K] = REAL_OPTION("topk", "topk", 0.6, 0.0001, 1),
    [OPT_MIN_CONTRAST] = REAL_OPTION("tvi_threshold", "tvit", 0.019, 0.0001, 1),
    [OPT_WINDOW] = INTEGER_OPTION("window_size", "ws", 65, 15, 127),
};

enum {
    OUT_DISTORTED,
    OUT_REFERENCE,
    OUT_ADDED,
};

static const MetricOutput outputs[] = {
    [OUT_DISTORTED] = { .name = "cambi", .long_name = "Cambi_feature_cambi_score" },
    [OUT_REFERENCE] = { .name = "cambi_source", .is_bare = 1 },
    [OUT_ADDED] = { .name = "cambi_full_reference", .is_bare = 1 },
};

enum {
    MIN_LONGER_SIDE = 216,
    UNDITHERED_DEPTH = 10, /* video with fewer bits is smoothed to remove dither */
};

typedef struct CambiStage {
    CambiScorer *scorer;
    CambiPicture *distorted[FOVEA_MAX_RENDITIONS];
    CambiPicture *reference[CAMBI_PREPROCESSINGS];
} CambiStage;

typedef struct CambiWorker {
    const MetricSetup *setup;
    CambiStage stages[METRIC_MAX_VARIANTS];
} CambiWorker;

static int is_halving_height(int height)
{
    return height == 1080 || height == 1440 || height == 2160;
}

static int is_halved(const CambiAnalysis *a, int from_height)
{
    return is_halving_height(from_height) &&
           a->width * a->height >= from_height * (from_height * 16 / 9);
}

/* The option is the window's side at 3840x2160. */
static int radius_of(const CambiAnalysis *a, int window_option)
{
    return ceil_shift(window_option * (a->width + a->height) / (3840 + 2160), a->halved) / 2;
}

static int plan_window(CambiAnalysis *a, int window_option, const Log *log)
{
    const char *what = a->width == a->input_width && a->height == a->input_height
                           ? "A picture"
                           : "The requested size";

    a->radius = radius_of(a, window_option);
    if (MAX(a->width, a->height) < MIN_LONGER_SIDE)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "%s of %dx%d is too small for cambi, which the VMAF v1 models use too. It "
                    "needs a side of at least %d",
                    what, a->width, a->height, MIN_LONGER_SIDE);
    if (2 * a->radius + 1 > CAMBI_MAX_WINDOW)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "%s of %dx%d is too large for cambi: its window would be %d wide, and the "
                    "limit is %d. Lower the metric option cambi.window_size",
                    what, a->width, a->height, 2 * a->radius + 1, CAMBI_MAX_WINDOW);
    return FOVEA_OK;
}

/* Reads a pair of width and height options, which must be given together. */
static int read_size_options(CambiAnalysis *a, const double *option, int width, int height,
                             const Log *log)
{
    if ((option[width] == 0) != (option[height] == 0))
        return FAIL(log, FOVEA_ERROR_INVALID, "cambi needs %s and %s together", options[width].name,
                    options[height].name);
    a->width = option[width] != 0 ? (int)option[width] : a->input_width;
    a->height = option[height] != 0 ? (int)option[height] : a->input_height;
    return FOVEA_OK;
}

/* The display follows the video, unless the user or a model sets it. */
static int has_pq_display(const MetricSetup *setup, const MetricVariant *variant)
{
    if (variant->options[OPT_DISPLAY] != 0 || variant->options[OPT_DISPLAY_ALIAS] != 0)
        return 1;
    return variant->is_named && setup->transfer == TRANSFER_PQ &&
           !(variant->given & (1 << OPT_DISPLAY | 1 << OPT_DISPLAY_ALIAS));
}

static int plan_variant(CambiPlan *p, MetricSetup *setup, const MetricVariant *variant,
                        Arena *arena, const Log *log)
{
    const double *option = variant->options;
    const CambiDisplay display = { has_pq_display(setup, variant), option[OPT_MIN_CONTRAST],
                                   option[OPT_MIN_LUMINANCE] };
    const int top_k_option =
        option[OPT_TOP_K] != options[OPT_TOP_K].fallback ? OPT_TOP_K : OPT_TOP_K_ALIAS;
    CambiAnalysis *dis = &p->distorted, *ref = &p->reference;

    fovea_cambi_visibility(&p->visibility, &display, 1 << (int)option[OPT_LOG2_STEPS], arena);
    p->with_reference = option[OPT_WITH_REFERENCE] != 0;
    *dis = *ref = (CambiAnalysis){ .input_width = setup->width,
                                   .input_height = setup->height,
                                   .top_k_fraction = option[top_k_option],
                                   .visibility = &p->visibility };
    int status = read_size_options(dis, option, OPT_ENCODE_WIDTH, OPT_ENCODE_HEIGHT, log);
    if (status < 0)
        return status;
    status = read_size_options(ref, option, OPT_SOURCE_WIDTH, OPT_SOURCE_HEIGHT, log);
    if (status < 0)
        return status;
    if (option[OPT_HALVE_FROM] != 0 && !is_halving_height((int)option[OPT_HALVE_FROM]))
        FOVEA_DIAGNOSE(setup->diagnostics, FOVEA_DIAGNOSTIC_CAMBI_SPEEDUP_IGNORED,
                       FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO);
    if (option[OPT_SOURCE_WIDTH] != 0 && !p->with_reference)
        FOVEA_DIAGNOSE(setup->diagnostics, FOVEA_DIAGNOSTIC_CAMBI_SOURCE_SIZE_IGNORED,
                       FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO);
    /* If the encode was downscaled for scoring, its original size no longer applies. */
    if (dis->width > setup->width || dis->height > setup->height) {
        FOVEA_DIAGNOSE(setup->diagnostics, FOVEA_DIAGNOSTIC_CAMBI_ENCODE_SIZE_IGNORED,
                       FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, dis->width, dis->height,
                       setup->width, setup->height);
        dis->width = setup->width;
        dis->height = setup->height;
    }
    dis->halved = ref->halved = is_halved(dis, (int)option[OPT_HALVE_FROM]);
    status = plan_window(dis, (int)option[OPT_WINDOW], log);
    if (status < 0)
        return status;
    return p->with_reference ? plan_window(ref, (int)option[OPT_WINDOW], log) : FOVEA_OK;
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    CambiPlan *plans = setup->plan = ARENA_NEW(arena, CambiPlan, setup->variant_count);

    for (int v = 0; v < setup->variant_count && !arena->failed; v++) {
        const int status = plan_variant(&plans[v], setup, &setup->variants[v], arena, log);

        if (status < 0)
            return status;
        if (!plans[v].with_reference)
            setup->variants[v].left_out = ~(1U << OUT_DISTORTED);
    }
    setup->sums_size = sizeof(CambiSums) * setup->variant_count * setup->renditions;
    return arena->failed ? FAIL_MEMORY(log) : FOVEA_OK;
}

/* Clamps the radius, since plan() checked the window limit only for the sizes that it knew. */
static CambiAnalysis with_halving(CambiAnalysis a, int halved, const double *option)
{
    a.halved = halved;
    a.radius = MIN(radius_of(&a, (int)option[OPT_WINDOW]), CAMBI_MAX_WINDOW / 2);
    return a;
}

static void init_stage(CambiStage *stage, const MetricSetup *setup, int variant, Arena *arena)
{
    const CambiPlan *p = (const CambiPlan *)setup->plan + variant;
    CambiAnalysis largest = p->distorted;

    for (int r = 0; r < setup->renditions; r++)
        stage->distorted[r] = fovea_cambi_picture_new(&p->distorted, setup->cpu, arena);
    for (int i = 0; p->with_reference && i < CAMBI_PREPROCESSINGS; i++) {
        stage->reference[i] = i && setup->renditions == 1
                                  ? stage->reference[0]
                                  : fovea_cambi_picture_new(&p->reference, setup->cpu, arena);
        largest.width = MAX(largest.width, p->reference.width);
        largest.height = MAX(largest.height, p->reference.height);
    }
    largest = with_halving(largest, 0, setup->variants[variant].options);
    stage->scorer = fovea_cambi_scorer_new(&largest, setup->cpu, arena);
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    CambiWorker *w = ARENA_NEW(arena, CambiWorker, 1);

    for (int v = 0; w && v < setup->variant_count; v++) {
        w->setup = setup;
        init_stage(&w->stages[v], setup, v, arena);
    }
    return w;
}

/*
 * Options override the picture's tags. An encoded size that is too small is raised to the minimum.
 */
CambiAnalysis fovea_cambi_analysis(const MetricSetup *setup, int variant,
                                   const FoveaPicture *encode)
{
    const double *option = setup->variants[variant].options;
    const int depth = encode->encoded_depth ? encode->encoded_depth : encode->depth;
    const int longer = MAX(encode->encoded_width, encode->encoded_height);
    CambiAnalysis a = ((const CambiPlan *)setup->plan)[variant].distorted;

    a.smooths =
        (option[OPT_ENCODE_DEPTH] != 0 ? option[OPT_ENCODE_DEPTH] : depth) < UNDITHERED_DEPTH;
    if (option[OPT_ENCODE_WIDTH] != 0 || !longer || encode->encoded_width > a.width ||
        encode->encoded_height > a.height)
        return a;
    a.width = MIN(encode->encoded_width * MAX(longer, MIN_LONGER_SIDE) / longer, a.width);
    a.height = MIN(encode->encoded_height * MAX(longer, MIN_LONGER_SIDE) / longer, a.height);
    return with_halving(a, is_halved(&a, (int)option[OPT_HALVE_FROM]), option);
}

CambiAnalysis fovea_cambi_source_analysis(const MetricSetup *setup, int variant,
                                          const CambiAnalysis *encode)
{
    CambiAnalysis source = ((const CambiPlan *)setup->plan)[variant].reference;

    source.smooths = encode->smooths;
    return with_halving(source, encode->halved, setup->variants[variant].options);
}

static void measure_variant(const CambiWorker *w, int v, const FrameRows *frame, int begin, int end,
                            CambiSums *sums)
{
    const CambiPlan *p = (const CambiPlan *)w->setup->plan + v;
    const MetricVariant *variant = &w->setup->variants[v];
    const CambiStage *stage = &w->stages[v];
    const RowRing *rings = frame->planes[0];
    const int is_last = end == rings->height;
    double reference[CAMBI_PREPROCESSINGS] = { NAN, NAN, NAN, NAN };

    for (int r = 0; r < w->setup->renditions; r++) {
        const CambiAnalysis own = fovea_cambi_analysis(w->setup, v, &frame->views[1 + r].picture);
        const int preprocessing = cambi_preprocessing(&own);
        CambiPlane plane = fovea_cambi_picture_add(stage->distorted[r], &own, &rings[1 + r], begin,
                                                   end, frame->prefetcher);

        if (is_last)
            sums[r].distorted = fovea_cambi_score(stage->scorer, &own, plane,
                                                  variant->draws_map ? &frame->maps[r] : NULL);
        if (p->with_reference && isnan(reference[preprocessing])) {
            const CambiAnalysis source = fovea_cambi_source_analysis(w->setup, v, &own);

            plane = fovea_cambi_picture_add(stage->reference[preprocessing], &source, rings, begin,
                                            end, frame->prefetcher);
            reference[preprocessing] =
                is_last ? fovea_cambi_score(stage->scorer, &source, plane, NULL) : 0;
        }
        sums[r].reference = p->with_reference ? reference[preprocessing] : 0;
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    const CambiWorker *w = worker;

    for (int v = 0; v < w->setup->variant_count; v++)
        measure_variant(w, v, frame, begin, end, (CambiSums *)sums + v * w->setup->renditions);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const CambiSums *own = (const CambiSums *)sums[0] + variant * setup->renditions + rendition;
    const double max_score = setup->variants[variant].options[OPT_MAX];

    out[OUT_DISTORTED] = fmin(own->distorted, max_score);
    out[OUT_REFERENCE] = fmin(own->reference, max_score);
    out[OUT_ADDED] = fmin(fmax(own->distorted - own->reference, 0), max_score);
}

const Metric fovea_metric_cambi = {
    .name = "cambi",
    .reads = FOVEA_READS_LUMA,
    .min_side = 1,
    .lower_is_better = 1,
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
