/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Finds where each pixel of one video lies in another, with a learned model.
 */
#include <float.h>

#include "libavfilter/filters.h"

#include "../depth/depth_pairs.h"
#include "infer_filter.h"

typedef struct DenseMatchContext {
    InferContext common;
    char *sync_name;
    Pairing pairing; /* the first input is its reference */
    int64_t end_pts; /* the end of the last output frame */
} DenseMatchContext;

#define OWN_OFFSET(x) offsetof(DenseMatchContext, x)

// clang-format off
static const AVOption densematch_options[] = {
    MODEL_OPTIONS,
    { "output",    "what to output: warp, flow, disparity, certainty, or source to only measure", OFFSET(output_name),      AV_OPT_TYPE_STRING, { .str = "warp" }, .flags = FLAGS },
    { "threshold", "certainty above which a match counts as valid",                               OFFSET(params.threshold), AV_OPT_TYPE_DOUBLE, { .dbl = 0.5 }, MIN_THRESHOLD, 1, .flags = FLAGS },
    { "scale",     "multiplier for 16-bit integer output, or 0 for floats",                       OFFSET(drawing.scale),    AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "sync",      "how to pair frames: auto (by time from each start), time or index",           OWN_OFFSET(sync_name),    AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "hold",      "reuse the previous second frame where one is missing",                        OWN_OFFSET(pairing.hold), AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    LOG_FMT_OPTION,
    GATE_OPTIONS("valid.min>0.3"),
    SIDE_DATA_OPTION,
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(densematch, InferContext);

enum {
    VALID,
    CERTAINTY,
    FLOW_X,
    FLOW_Y,
};

static void get_values(const FoveaInferResult *r, double *values)
{
    values[VALID] = r->valid;
    values[CERTAINTY] = r->certainty;
    values[FLOW_X] = r->flow_x;
    values[FLOW_Y] = r->flow_y;
}

static const InferFilter filter = {
    .task = FOVEA_TASK_MATCHING,
    .output_names = "warp,flow,disparity,certainty,source",
    .outputs = (const int[]){ FOVEA_INFER_WARP, FOVEA_INFER_FLOW, FOVEA_INFER_DISPARITY,
                              FOVEA_INFER_CONFIDENCE, OUTPUT_SOURCE },
    .series = (const char *const[]){ "valid", "certainty", "flow_x", "flow_y", NULL },
    .get_values = get_values,
};

/* A first frame with no second frame gets no map, but output=source passes it through. */
static int process_step(AVFilterContext *ctx, const FoveaPairingStep *step)
{
    DenseMatchContext *s = ctx->priv;
    const AVFrame *first = step->reference;

    if (!step->distorted && s->common.output != OUTPUT_SOURCE)
        return 0;
    s->end_pts = av_sat_add64(first->pts, first->duration);
    if (step->distorted)
        return ff_fovea_infer_process(ctx, first, step->distorted, step->number, step->time);
    AVFrame *frame = av_frame_clone(first);

    if (!frame)
        return AVERROR(ENOMEM);
    ff_fovea_depth_clear(&s->common.results, frame);
    return ff_filter_frame(ctx->outputs[0], frame);
}

static int finish(AVFilterContext *ctx)
{
    DenseMatchContext *s = ctx->priv;
    const int ret = ff_fovea_depth_count_pairs(&s->common.results, &s->pairing);

    return ret < 0 ? ret : ff_fovea_infer_finish(ctx);
}

static int activate(AVFilterContext *ctx)
{
    DenseMatchContext *s = ctx->priv;
    int ret;

    if (!s->common.infer && ((ret = ff_fovea_infer_start(ctx)) < 0 ||
                             (ret = ff_fovea_pairing_init(&s->pairing, ctx)) < 0))
        return ret;
    if (ff_fovea_forward_eof_back(ctx))
        return finish(ctx);
    return ff_fovea_pull_pair(ctx, &s->pairing, process_step, s->end_pts);
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
    .can_restart = ff_fovea_infer_can_restart,
};

static av_cold int init(AVFilterContext *ctx)
{
    DenseMatchContext *s = ctx->priv;
    const int ret = ff_fovea_infer_init(ctx, &filter, &callbacks, "first");

    if (ret < 0)
        return ret;
    const int sync = ff_fovea_parse_enum(ctx, "sync", s->sync_name, SYNC_NAMES);

    s->common.base.diag.roles[FOVEA_DISTORTED] = "second";
    s->pairing.sync = sync;
    s->pairing.reference_is_first = 1;
    s->pairing.passes_reference = s->common.output == OUTPUT_SOURCE;
    return FFMIN(sync, 0);
}

static av_cold void uninit(AVFilterContext *ctx)
{
    DenseMatchContext *s = ctx->priv;

    ff_fovea_infer_uninit(ctx);
    ff_fovea_pairing_uninit(&s->pairing);
}

static const AVFilterPad densematch_inputs[] = {
    { .name = "first", .type = AVMEDIA_TYPE_VIDEO },
    { .name = "second", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad densematch_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = ff_fovea_infer_config_output },
};

const FOVEA_FILTER ff_vf_densematch = {
    FOVEA_PUBLIC(name) = "densematch",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Match each pixel of one video to another with a learned model."),
    FOVEA_PUBLIC(priv_class) = &densematch_class,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(DenseMatchContext),
    .init = init,
    .uninit = uninit,
    .activate = ff_fovea_activate,
    FILTER_INPUTS(densematch_inputs),
    FILTER_OUTPUTS(densematch_outputs),
    FILTER_QUERY_FUNC2(ff_fovea_infer_query_formats),
};
