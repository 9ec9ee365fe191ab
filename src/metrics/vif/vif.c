/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Visual information fidelity (Sheikh and Bovik), as libvmaf's integer code defines it: the share
 * of the reference's local variation that survives in the distorted picture, at four scales.
 *
 * The scales run as a cascade. Each strip of one scale adds four rows to the next scale's ring.
 */
#include "metrics/vif/vif.h"

enum {
    OPT_GAIN_LIMIT,
    OPT_SKIP_SCALE0,
};

static const MetricOption options[] = {
    [OPT_GAIN_LIMIT] = REAL_OPTION("vif_enhn_gain_limit", "egl", 100, 1, 100),
    [OPT_SKIP_SCALE0] = FLAG_OPTION("vif_skip_scale0", "ssclz", 0),
};

static const MetricOutput outputs[VIF_SCALES] = {
    { .name = "integer_vif_scale0", .long_name = "VMAF_integer_feature_vif_scale0_score" },
    { .name = "integer_vif_scale1", .long_name = "VMAF_integer_feature_vif_scale1_score" },
    { .name = "integer_vif_scale2", .long_name = "VMAF_integer_feature_vif_scale2_score" },
    { .name = "integer_vif_scale3", .long_name = "VMAF_integer_feature_vif_scale3_score" },
};

_Static_assert((int)VIF_MAX_GAINS >= METRIC_MAX_VARIANTS, "each variant can have its own limit");

/* A map shows the bits of information that are lost, as the mean of the scales. */
enum {
    MAP_BITS = 16, /* a layer's largest value */
    SEVERE_BITS = 4,
};

typedef struct VifWorker {
    const MetricSetup *setup;
    const VifDsp *dsp;
    RowRing *pyramid[VIF_SCALES]; /* for each picture; scale 0 is the frame's own */
    int next_row[VIF_SCALES];
    VifPicture *pictures;
    void *scratch;
    FoveaMap *maps;
    int32_t *positions, *losses; /* lists, for the maps */
} VifWorker;

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    VifPlan *p = setup->plan = ARENA_NEW(arena, VifPlan, 1);

    if (!p)
        return FAIL_MEMORY(log);
    for (int v = 0; v < setup->variant_count; v++) {
        const double limit = setup->variants[v].options[OPT_GAIN_LIMIT];

        p->gain_of_variant[v] = distinct_index(p->gain_limits, &p->gain_count, limit);
        if (setup->variants[v].draws_map)
            p->map_gain_limit = limit;
    }
    setup->sums_size = setup->renditions * sizeof(VifSums);
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    const int picture_count = 1 + setup->renditions;
    const int list_size = VIF_STRIP_ROWS * setup->width + VIF_LIST_SLACK;
    VifWorker *w = ARENA_NEW(arena, VifWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->dsp = DSP_FOR_LEVEL(fovea_vif_dsp, setup->cpu);
    w->scratch = fovea_arena_alloc(arena, 1, w->dsp->scratch_size(setup->width, picture_count));
    w->pictures = ARENA_NEW(arena, VifPicture, picture_count);
    if (((const VifPlan *)setup->plan)->map_gain_limit != 0) {
        w->positions = ARENA_NEW(arena, int32_t, list_size);
        w->losses = ARENA_NEW(arena, int32_t, list_size);
    }
    for (int s = 1; s < VIF_SCALES; s++)
        w->pyramid[s] = ARENA_NEW(arena, RowRing, picture_count);

    for (int p = 0; p < picture_count && !arena->failed; p++) {
        w->pictures[p].variance = ARENA_NEW(arena, int32_t, list_size);
        w->pictures[p].covariance = p ? ARENA_NEW(arena, int32_t, list_size) : NULL;
        for (int s = 1; s < VIF_SCALES; s++)
            fovea_ring_init(&w->pyramid[s][p], arena, setup->width >> s, setup->height >> s);
    }
    return w;
}

static void add_information(const VifWorker *w, const VifStrip *strip, int textured, VifSums *sums)
{
    const VifPlan *p = w->setup->plan;
    int32_t *reference_variance = strip->pictures[0].variance;
    const int64_t reference_info = w->dsp->reference_info(reference_variance, textured);

    for (int r = 0; r < w->setup->renditions; r++) {
        const VifPicture *picture = &strip->pictures[1 + r];
        VifScaleSums *sum = &sums[r].scales[strip->scale];

        sum->flat_count += strip->width * strip->height - textured;
        sum->reference_info += reference_info;
        sum->flat_variance += picture->flat_variance;
        w->dsp->distorted_info(reference_variance, picture->variance, picture->covariance, textured,
                               p->gain_limits, p->gain_count, sum->distorted_info);
    }
}

/* Flat positions have no information, and stay 0. */
static void draw_strip(const VifWorker *w, const VifStrip *strip, int y, int textured)
{
    const VifPlan *p = w->setup->plan;

    for (int r = 0; r < w->setup->renditions; r++) {
        const VifPicture *picture = &strip->pictures[1 + r];
        uint16_t *values = map_row(&w->maps[r].layers[strip->scale], y);

        w->dsp->lost_info(w->losses, strip->pictures->variance, picture->variance,
                          picture->covariance, textured, p->map_gain_limit);
        for (int i = 0; i < textured; i++)
            values[w->positions[i]] = map_value((float)w->losses[i] / (MAP_BITS * VIF_LOG_ONE));
    }
}

static void measure_strip(VifWorker *w, const RowRing *rings, int scale, int y, VifSums *sums)
{
    const RowRing *next = scale + 1 < VIF_SCALES ? w->pyramid[scale + 1] : NULL;
    const VifStrip strip = {
        .width = rings->width,
        .height = MIN(rings->height - y, VIF_STRIP_ROWS),
        .scale = scale,
        .is_8bit = scale == 0 && w->setup->depth == 8,
        .picture_count = 1 + w->setup->renditions,
        .pictures = w->pictures,
        .scratch = w->scratch,
        .positions = w->positions,
    };

    for (int p = 0; p < strip.picture_count; p++) {
        ring_rows(&rings[p], y - ROW_MARGIN, VIF_INPUT_ROWS, w->pictures[p].rows);
        /* Rows past the next scale's end go to slots of their own, not onto their mirror images. */
        for (int i = 0; next && i < VIF_STRIP_ROWS / 2; i++)
            w->pictures[p].halved[i] = ring_slot(&next[p], y / 2 + i);
    }
    const int textured = w->dsp->moments(&strip);
    add_information(w, &strip, textured, sums);
    if (w->positions)
        draw_strip(w, &strip, y, textured);
    for (int p = 0; next && p < strip.picture_count; p++)
        for (int i = 0; i < VIF_STRIP_ROWS / 2; i++)
            fovea_row_mirror_margins(w->pictures[p].halved[i], next->width);
}

/* Measures every strip that the first `ready` rows of a scale allow, and the scales below it. */
static void advance(VifWorker *w, const RowRing *rings, int scale, int ready, VifSums *sums)
{
    const int needed = VIF_STRIP_ROWS + vif_windows[scale].radius;
    int *y = &w->next_row[scale];

    while (*y < rings->height && MIN(*y + needed, rings->height) <= ready) {
        measure_strip(w, rings, scale, *y, sums);
        *y += VIF_STRIP_ROWS;
        if (scale + 1 < VIF_SCALES)
            advance(w, w->pyramid[scale + 1], scale + 1, *y / 2, sums);
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    VifWorker *w = worker;

    w->maps = frame->maps;
    for (int s = 0; begin == 0 && s < VIF_SCALES; s++) {
        w->next_row[s] = 0;
        for (int r = 0; w->positions && r < w->setup->renditions; r++)
            fovea_map_add_layer(&w->maps[r], w->setup->width >> s, w->setup->height >> s,
                                (float)MAP_BITS / VIF_SCALES / SEVERE_BITS);
    }
    for (int p = 0; p <= w->setup->renditions; p++) {
        const Plane luma = picture_plane(&frame->pictures[p], 0);

        w->pictures[p].next_band =
            (VifPrefetch){ luma.data, end * luma.stride, luma.stride, sample_bytes(luma.depth) };
    }
    advance(w, frame->planes[0], 0, end, sums);
}

/* The roundings to single precision are libvmaf's, and show in the sixth decimal. */
static double scale_score(const VifScaleSums *sum, int gain)
{
    /* A flat position counts as 1, minus its distorted variance over the largest possible. */
    const double flat = (double)sum->flat_count;
    const double flat_loss = (double)sum->flat_variance / 16384 / (255 * 255);
    const float distorted_info =
        (float)((double)sum->distorted_info[gain] / VIF_LOG_ONE + (flat - flat_loss));
    const float reference_info = (float)((double)sum->reference_info / VIF_LOG_ONE + flat);

    return distorted_info / reference_info;
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const VifPlan *p = setup->plan;
    const VifSums *sum = (const VifSums *)sums[0] + rendition;

    for (int s = 0; s < VIF_SCALES; s++)
        out[s] = scale_score(&sum->scales[s], p->gain_of_variant[variant]);
    if (setup->variants[variant].options[OPT_SKIP_SCALE0] != 0)
        out[0] = 0;
}

const Metric fovea_metric_vif = {
    .name = "vif",
    .reads = FOVEA_READS_LUMA,
    .min_side = 2 << (VIF_SCALES - 1), /* the last scale needs two samples to mirror */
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
