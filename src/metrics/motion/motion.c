/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Motion, as libvmaf's integer code defines it: the mean magnitude of the blurred difference
 * between reference frames. The distorted pictures play no part.
 */
#include "metrics/motion/motion.h"

#include "metrics/motion/motion_dsp.h"
#include "metrics/motion/motion_scores.h"

enum {
    OPT_BLEND_FACTOR,
    OPT_BLEND_OFFSET,
    OPT_FIVE_FRAMES,
    OPT_FORCE_ZERO,
    OPT_FPS_WEIGHT,
    OPT_MAX,
    OPT_MOVING_AVERAGE,
};

static const MetricOption options[] = {
    [OPT_BLEND_FACTOR] = REAL_OPTION("motion_blend_factor", "mbf", 1, 0, 1),
    [OPT_BLEND_OFFSET] = REAL_OPTION("motion_blend_offset", "mbo", 40, 0, 1000),
    [OPT_FIVE_FRAMES] = FLAG_OPTION("motion_five_frame_window", "mffw", 0),
    [OPT_FORCE_ZERO] = FLAG_OPTION("motion_force_zero", "force_0", 0),
    [OPT_FPS_WEIGHT] = REAL_OPTION("motion_fps_weight", "mfw", 1, 0, 5),
    [OPT_MAX] = REAL_OPTION("motion_max_val", "mmxv", 10000, 0, 10000),
    [OPT_MOVING_AVERAGE] = FLAG_OPTION("motion_moving_average", "mma", 0),
};

enum {
    OUT_CHANGE,
    OUT_MOTION2,
    OUT_MOTION3,
    OUT_DEBUG_CHANGE,
};

static const MetricOutput outputs[] = {
    [OUT_CHANGE] = { .name = "VMAF_integer_feature_motion_sad_score",
                     .long_name = "VMAF_integer_feature_motion_score" },
    [OUT_MOTION2] = { .name = "integer_motion2",
                      .long_name = "VMAF_integer_feature_motion2_score",
                      .time = OUTPUT_AT_END,
                      .looks_ahead = LOOKS_AHEAD_AFTER_FIRST_FRAME },
    [OUT_MOTION3] = { .name = "integer_motion3",
                      .long_name = "VMAF_integer_feature_motion3_score",
                      .time = OUTPUT_AT_END,
                      .looks_ahead = LOOKS_AHEAD_ALWAYS },
    [OUT_DEBUG_CHANGE] = DEBUG_OUTPUT("integer_motion"),
};

/* libvmaf called this algorithm motion_v2 until it replaced the earlier one, for release 3.2.0. */
static const MetricOutput v2_outputs[] = {
    [OUT_CHANGE] = { .name = "VMAF_integer_feature_motion_v2_sad_score" },
    [OUT_MOTION2] = { .name = "VMAF_integer_feature_motion2_v2_score",
                      .time = OUTPUT_AT_END,
                      .looks_ahead = LOOKS_AHEAD_AFTER_FIRST_FRAME },
    [OUT_MOTION3] = { .name = "VMAF_integer_feature_motion3_v2_score",
                      .time = OUTPUT_AT_END,
                      .looks_ahead = LOOKS_AHEAD_ALWAYS },
};

typedef struct MotionWorker {
    const MotionDsp *dsp;
    const MotionPlan *plan;
    int next_row;
} MotionWorker;

static int lag_of(const MetricVariant *variant)
{
    return variant->options[OPT_FIVE_FRAMES] != 0 ? 2 : 1;
}

static int plan(MetricSetup *setup, Arena *arena, const Log *log)
{
    MotionPlan *p = setup->plan = ARENA_NEW(arena, MotionPlan, 1);

    if (!p)
        return FAIL_MEMORY(log);
    for (int v = 0; v < setup->variant_count; v++) {
        p->lag_is_used[lag_of(&setup->variants[v]) - 1] = 1;
        setup->reach = MAX(setup->reach, lag_of(&setup->variants[v]));
    }
    setup->sums_size = sizeof(MotionSums);
    return FOVEA_OK;
}

static void *new_worker(const MetricSetup *setup, Arena *arena)
{
    MotionWorker *w = ARENA_NEW(arena, MotionWorker, 1);

    if (!w)
        return NULL;
    w->dsp = VNNI_DSP_FOR_LEVEL(fovea_motion_dsp, setup->cpu);
    w->plan = setup->plan;
    return w;
}

/* Only the columns from `begin` to `end` can differ. */
static uint64_t difference(const MotionWorker *w, const RowRing *earlier, const RowRing *later,
                           int y, int begin, int end)
{
    const int16_t *rows[2][MOTION_INPUT_ROWS];
    const int x = ALIGN_DOWN(MAX(begin - MOTION_RADIUS, 0), FOVEA_ALIGNMENT);

    ring_rows_from(earlier, x, y - MOTION_RADIUS, MOTION_INPUT_ROWS, rows[0]);
    ring_rows_from(later, x, y - MOTION_RADIUS, MOTION_INPUT_ROWS, rows[1]);
    return w->dsp->difference(rows[0], rows[1], MIN(end + MOTION_RADIUS, later->width) - x,
                              MIN(later->height - y, MOTION_STRIP_ROWS));
}

static void measure_strip(const MotionWorker *w, const FrameRows *frame, int y, MotionSums *sums)
{
    const int shift = frame->changes->log2_block_width;

    for (int i = 0; i < MAX_LAG; i++) {
        /* Changes are known only since the previous frame. */
        const uint64_t changed = i ? UINT64_MAX
                                   : changes_in_rows(frame->changes, 0, y - MOTION_RADIUS,
                                                     y + MOTION_STRIP_ROWS + MOTION_RADIUS);

        if (w->plan->lag_is_used[i] && frame->earlier[i] && changed)
            sums->difference[i] +=
                difference(w, frame->earlier[i], frame->planes[0], y,
                           __builtin_ctzll(changed) << shift, (floor_log2(changed) + 1) << shift);
    }
}

static void measure(void *worker, const FrameRows *frame, int begin, int end, void *sums)
{
    MotionWorker *w = worker;
    const int height = frame->planes[0]->height;

    if (begin == 0)
        w->next_row = 0;
    while (w->next_row < height &&
           MIN(w->next_row + MOTION_STRIP_ROWS + MOTION_RADIUS, height) <= end) {
        measure_strip(w, frame, w->next_row, sums);
        w->next_row += MOTION_STRIP_ROWS;
    }
}

static double mean_change(const MetricSetup *setup, const void *sums, int variant)
{
    const uint64_t *differences = ((const MotionSums *)sums)->difference;

    return (double)differences[lag_of(&setup->variants[variant]) - 1] / 256 /
           ((double)setup->width * setup->height);
}

static void score(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *out)
{
    const double *option = setup->variants[variant].options;
    const MotionRules rules = {
        .mean_change = mean_change,
        .lag = lag_of(&setup->variants[variant]),
        .weight = option[OPT_FORCE_ZERO] != 0 ? 0 : option[OPT_FPS_WEIGHT],
        .max_change = option[OPT_MAX],
        .max = option[OPT_MAX],
        .blend_factor = option[OPT_BLEND_FACTOR],
        .blend_offset = option[OPT_BLEND_OFFSET],
        .has_moving_average = option[OPT_MOVING_AVERAGE] != 0,
    };
    const MotionScores scores = fovea_motion_scores(setup, sums, variant, &rules);

    (void)rendition;
    out[OUT_CHANGE] = out[OUT_DEBUG_CHANGE] = scores.change;
    out[OUT_MOTION2] = scores.motion2;
    out[OUT_MOTION3] = scores.motion3;
}

#define MOTION_METRIC(metric_name, metric_outputs)                                                 \
    {                                                                                              \
        .name = (metric_name), .reads = FOVEA_READS_LUMA, .min_side = MOTION_RADIUS + 1,           \
        .options = options, .option_count = COUNT_OF(options), .outputs = (metric_outputs),        \
        .output_count = COUNT_OF(metric_outputs), .plan = plan, .new_worker = new_worker,          \
        .measure = measure, .score = score,                                                        \
    }

const Metric fovea_metric_motion = MOTION_METRIC("motion", outputs);
const Metric fovea_metric_motion_v2 = MOTION_METRIC("motion_v2", v2_outputs);
