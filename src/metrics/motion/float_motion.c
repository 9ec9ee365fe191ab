/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Motion as libvmaf's floating-point code defines it: the mean magnitude of the difference between
 * blurred reference frames. The distorted pictures play no part.
 */
#include <math.h>

#include "image/floats_dsp.h"
#include "image/floats_resize.h"
#include "metrics/motion/motion_scores.h"

enum {
    OPT_ADD_HALF_SIZE,
    OPT_ADD_CHROMA,
    OPT_BLEND_FACTOR,
    OPT_BLEND_OFFSET,
    OPT_FILTER_SIZE,
    OPT_FORCE_ZERO,
    OPT_FPS_WEIGHT,
    OPT_MAX,
};

static const MetricOption options[] = {
    [OPT_ADD_HALF_SIZE] = FLAG_OPTION("motion_add_scale1", "mdc", 0),
    [OPT_ADD_CHROMA] = FLAG_OPTION("motion_add_uv", "mau", 0),
    [OPT_BLEND_FACTOR] = REAL_OPTION("motion_blend_factor", "mbf", 1, 0, 1),
    [OPT_BLEND_OFFSET] = REAL_OPTION("motion_blend_offset", "mbo", 40, 0, 1000),
    [OPT_FILTER_SIZE] = INTEGER_OPTION("motion_filter_size", "mfs", 5, 0, 9),
    [OPT_FORCE_ZERO] = FLAG_OPTION("motion_force_zero", "force_0", 0),
    [OPT_FPS_WEIGHT] = REAL_OPTION("motion_fps_weight", "mfw", 1, 0, 5),
    [OPT_MAX] = REAL_OPTION("motion_max_val", "mmxv", 10000, 0, 10000),
};

enum {
    OUT_MOTION2,
    OUT_MOTION3,
    OUT_CHANGE,
};

static const MetricOutput outputs[] = {
    [OUT_MOTION2] = { .name = "motion2",
                      .long_name = "VMAF_feature_motion2_score",
                      .looks_ahead = LOOKS_AHEAD_AFTER_FIRST_FRAME },
    [OUT_MOTION3] = { .name = "motion3",
                      .long_name = "VMAF_feature_motion3_score",
                      .time = OUTPUT_AT_SECOND_FRAME,
                      .looks_ahead = LOOKS_AHEAD_ALWAYS },
    [OUT_CHANGE] = { .name = "motion", .long_name = "VMAF_feature_motion_score", .is_debug = 1 },
};

enum {
    MAX_RADIUS = 2,
    FRAMES = 2, /* the previous one, then the current one */
};

/* A frame has one for each variant. */
typedef struct FloatMotionSums {
    float full_size[PLANES], half_size[PLANES];
} FloatMotionSums;

/* One plane of one variant. */
typedef struct MotionPlane {
    int width, height;
    const Convolution *filter;
    FloatRing *inputs, *blurred; /* for each of the FRAMES */
    Resizer halver;              /* has no rows unless it is used */
    int measured, halved;        /* rows */
} MotionPlane;

typedef struct FloatMotionWorker {
    const MetricSetup *setup;
    const FloatsDsp *floats;
    const RowsDsp *rows_dsp;
    MotionPlane planes[METRIC_MAX_VARIANTS][PLANES];
    int16_t *unpacked;
    FloatRing differences;
} FloatMotionWorker;

static int planes_of(const MetricVariant *variant)
{
    if (variant->options[OPT_FORCE_ZERO] != 0)
        return 0;
    return variant->options[OPT_ADD_CHROMA] != 0 ? PLANES : 1;
}

/* libvmaf takes every size other than 1 and 3 for 5. */
static const Convolution *filter_of(const MetricVariant *variant)
{
    static const Convolution filters[] = {
        { 0, { 1 } },
        { 1, { 0.166378498F, 0.667243004F, 0.166378498F } },
        { 2, { 0.054488685F, 0.244201342F, 0.402619947F, 0.244201342F, 0.054488685F } },
    };
    const int size = (int)variant->options[OPT_FILTER_SIZE];

    return &filters[size == 1 || size == 3 ? size / 2 : MAX_RADIUS];
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    (void)arena;
    for (int v = 0; v < setup->variant_count; v++) {
        setup->variants[v].is_immediate = !planes_of(&setup->variants[v]);
        if (planes_of(&setup->variants[v]) > 1)
            setup->reads |= FOVEA_READS_CHROMA;
    }
    if (setup->reads & FOVEA_READS_CHROMA &&
        MIN(scored_width(setup, 1), scored_height(setup, 1)) <= MAX_RADIUS)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                    "A picture of %dx%d is too small for motion_add_uv, which needs at least %dx%d "
                    "in each plane",
                    setup->width, setup->height, MAX_RADIUS + 1, MAX_RADIUS + 1);
    setup->reach = 1;
    setup->sums_size = setup->variant_count * sizeof(FloatMotionSums);
    return FOVEA_OK;
}

static void init_plane(MotionPlane *plane, const MetricSetup *setup, const MetricVariant *variant,
                       int index, Arena *arena)
{
    const int width = scored_width(setup, index), height = scored_height(setup, index);
    const Convolution *filter = filter_of(variant);

    *plane = (MotionPlane){
        .width = width,
        .height = height,
        .filter = filter,
        .inputs = fovea_float_rings(arena, FRAMES, width, BLUR_ROWS + 2 * filter->radius,
                                    -filter->radius),
        /* A row of half the size can need the last row of the strip before. */
        .blurred = fovea_float_rings(arena, FRAMES, width, 2 * BLUR_ROWS, 0),
    };
    if (variant->options[OPT_ADD_HALF_SIZE] != 0)
        fovea_resizer_init(&plane->halver, arena, RESIZE_BILINEAR, width, height, 0.5);
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    FloatMotionWorker *w = ARENA_NEW(arena, FloatMotionWorker, 1);

    if (!w)
        return NULL;
    w->setup = setup;
    w->floats = DSP_FOR_LEVEL(fovea_floats_dsp, setup->cpu);
    w->rows_dsp = DSP_FOR_LEVEL(fovea_rows_dsp, setup->cpu);
    w->unpacked = ARENA_NEW(arena, int16_t, setup->width + ROW_SLACK);
    fovea_float_ring_init(&w->differences, arena, setup->width, BLUR_ROWS, 0);
    for (int v = 0; v < setup->variant_count; v++)
        for (int i = 0; i < planes_of(&setup->variants[v]); i++)
            init_plane(&w->planes[v][i], setup, &setup->variants[v], i, arena);
    return w;
}

static void measure_strip(const FloatMotionWorker *w, const MotionPlane *plane, float *sum)
{
    const int top = plane->measured, radius = plane->filter->radius;
    float row_sums[BLUR_ROWS] = { 0 };

    for (int f = 0; f < FRAMES; f++) {
        const float *rows[BLUR_ROWS + 2 * MAX_RADIUS];

        fovea_float_ring_rows(&plane->inputs[f], plane->height, top - radius,
                              BLUR_ROWS + 2 * radius, rows);
        for (int x = 0; x < plane->width; x += BLUR_COLUMNS)
            w->floats->convolve(float_slot(&plane->blurred[f], top) + x, plane->blurred[f].stride,
                                BLUR_A, rows, rows, x - radius, MIN(plane->width - x, BLUR_COLUMNS),
                                plane->filter);
    }
    for (int y = 0; y < BLUR_ROWS; y++)
        w->floats->distance(float_slot(&w->differences, y), float_slot(&plane->blurred[0], top + y),
                            float_slot(&plane->blurred[1], top + y), plane->width);
    fovea_add_in_order(row_sums, w->differences.first, w->differences.stride, plane->width);
    for (int y = 0; y < MIN(plane->height - top, BLUR_ROWS); y++)
        *sum += row_sums[y];
}

static float half_size_difference(const FloatMotionWorker *w, const MotionPlane *plane, int y)
{
    float *rows[FRAMES], sum = 0;

    for (int f = 0; f < FRAMES; f++) {
        rows[f] = float_slot(&w->differences, f);
        fovea_resize_row(rows[f], &plane->halver, &plane->blurred[f], y);
    }
    for (int x = 0; x < plane->halver.width; x++)
        sum += fabsf(rows[0][x] - rows[1][x]);
    return sum;
}

/* The engine keeps only the luma of the previous frame in a ring. */
static const int16_t *source_row(const FloatMotionWorker *w, const FrameRows *frame, int f,
                                 int index, int y)
{
    if (index == 0)
        return ring_slot(f ? frame->planes[0] : frame->earlier[0], y);
    const Plane source =
        f ? frame->views->planes[index] : picture_plane(frame->previous_reference, index);

    fovea_row_read(w->unpacked, w->rows_dsp, &source, y);
    return w->unpacked;
}

static void add_row(const FloatMotionWorker *w, const FrameRows *frame, MotionPlane *plane,
                    int index, int y, FloatMotionSums *sums)
{
    if (y == 0)
        plane->measured = plane->halved = 0;
    for (int f = 0; f < FRAMES; f++) {
        float *row = float_slot(&plane->inputs[f], y);

        w->floats->convert(row, source_row(w, frame, f, index, y), plane->width);
        fovea_float_row_reflect(row, plane->width, plane->filter->radius);
    }
    while (strip_is_ready(plane->measured, plane->filter->radius, y + 1, plane->height)) {
        measure_strip(w, plane, &sums->full_size[index]);
        plane->measured += BLUR_ROWS;
        while (fovea_resizer_is_ready(&plane->halver, plane->halved, plane->measured))
            sums->half_size[index] += half_size_difference(w, plane, plane->halved++);
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    FloatMotionWorker *w = worker;
    const MetricSetup *setup = w->setup;
    const int is_still = !changes_in_rows(frame->changes, 0, 0, setup->height);

    for (int v = 0; frame->previous_reference && v < setup->variant_count; v++)
        for (int i = is_still; i < planes_of(&setup->variants[v]); i++)
            for (int y = scored_rows(setup, i, begin); y < scored_rows(setup, i, end); y++)
                add_row(w, frame, &w->planes[v][i], i, y, (FloatMotionSums *)sums + v);
}

static double mean_change(const MetricSetup *setup, const void *sums, int variant)
{
    const FloatMotionSums *own = (const FloatMotionSums *)sums + variant;
    double total = 0;

    for (int i = 0; i < planes_of(&setup->variants[variant]); i++) {
        const int width = scored_width(setup, i), height = scored_height(setup, i);

        total += own->full_size[i] / (float)(width * height) +
                 own->half_size[i] / (float)(ceil_shift(width, 1) * ceil_shift(height, 1));
    }
    return total;
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const double *option = setup->variants[variant].options;
    const MotionScores scores =
        fovea_motion_scores(setup, sums, variant,
                            &(MotionRules){ .mean_change = mean_change,
                                            .lag = 1,
                                            .weight = option[OPT_FPS_WEIGHT],
                                            .max_change = INFINITY,
                                            .max = option[OPT_MAX],
                                            .blend_factor = option[OPT_BLEND_FACTOR],
                                            .blend_offset = option[OPT_BLEND_OFFSET] });

    (void)rendition;
    out[OUT_MOTION2] = scores.motion2;
    out[OUT_MOTION3] = scores.motion3;
    out[OUT_CHANGE] = scores.change;
}

const Metric fovea_metric_float_motion = {
    .name = "float_motion",
    .reads = FOVEA_READS_LUMA,
    .min_side = MAX_RADIUS + 1,
    .debugs_by_default = 1,
    .options = options,
    .option_count = COUNT_OF(options),
    .outputs = outputs,
    .output_count = COUNT_OF(outputs),
    .plan = plan,
    .new_worker = new_worker,
    .measure = measure,
    .score = score,
};
