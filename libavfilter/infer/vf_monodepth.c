/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Estimates depth from one camera with a learned model.
 */
#include <float.h>
#include <math.h>

#include "libavfilter/filters.h"

#include "../depth/cloud_output.h"
#include "infer_filter.h"

typedef struct MonoDepthContext {
    InferContext common;
    char *depth_type_name;
    CloudOutput cloud;
    int64_t unscaled; /* frames of a metric model whose scale is unknown */
    FoveaFrameRange unscaled_frames;
} MonoDepthContext;

#define OWN_OFFSET(x) offsetof(MonoDepthContext, x)

// clang-format off
static const AVOption monodepth_options[] = {
    MODEL_OPTIONS,
    { "output",     "what to output: depth, disparity, confidence, color, normal, or source to only measure", OFFSET(output_name),         AV_OPT_TYPE_STRING, { .str = "depth" }, .flags = FLAGS },
    { "scale",      "multiplier for 16-bit integer output, or 0 for floats",                                  OFFSET(drawing.scale),       AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "depth_type", "what the model's values are: auto, metric, relative or inverse",                         OWN_OFFSET(depth_type_name), AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "depth_unit", "metres for each unit of the model's values, which makes them metric",                    OFFSET(params.depth_unit),   AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "focal",      "focal length in pixels, if it is known",                                                 OFFSET(params.focal),        AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "fov",        "horizontal field of view in degrees, in place of focal",                                 OFFSET(params.fov),          AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, 179, .flags = FLAGS },
    { "baseline",   "distance to a second camera in metres, for disparities in pixels",                       OFFSET(drawing.baseline),    AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "tokens",     "number of MoGe-2's tokens, from 1200 (faster) to 3600, or 0 for 3600",                   OFFSET(params.tokens),       AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, FOVEA_MAX_TOKENS, .flags = FLAGS },
    { "temporal",   "strength of temporal smoothing",                                                         OFFSET(params.temporal),     AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, 1, .flags = FLAGS },
    { "color_min",  "disparity at the blue end of output=color (default: from the picture)",                  OFFSET(drawing.color_min),   AV_OPT_TYPE_DOUBLE, { .dbl = NAN }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "color_max",  "disparity at the red end of output=color (default: from the picture)",                   OFFSET(drawing.color_max),   AV_OPT_TYPE_DOUBLE, { .dbl = NAN }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "cloud",      "PLY file for a coloured point cloud; %d stands for the frame number",                    OWN_OFFSET(cloud.path),      AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    LOG_FMT_OPTION,
    GATE_OPTIONS("p1.min>0.5"),
    SIDE_DATA_OPTION,
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(monodepth, InferContext);

enum {
    MIN,
    MAX,
    MEAN,
    P1,
    P99,
    VALID,
    METRIC,
    FOCAL,
    FOV,
};

static void get_values(const FoveaInferResult *r, double *values)
{
    values[MIN] = r->depth.min;
    values[MAX] = r->depth.max;
    values[MEAN] = r->depth.mean;
    values[P1] = r->depth.p1;
    values[P99] = r->depth.p99;
    values[VALID] = r->valid;
    values[METRIC] = r->is_metric;
    values[FOCAL] = r->focal;
    values[FOV] = r->fov;
}

static FoveaInferDrawing points_drawing(float *points, ptrdiff_t stride)
{
    return (FoveaInferDrawing){ FOVEA_INFER_DRAWING_INIT, FOVEA_INFER_POINTS, .data = { points },
                                .stride = { stride } };
}

static int draw_points(AVFilterContext *ctx, float *points, ptrdiff_t stride)
{
    const InferContext *s = ctx->priv;
    const FoveaInferDrawing drawing = points_drawing(points, stride);

    return fovea_infer_draw(s->infer, &drawing);
}

static int on_result(AVFilterContext *ctx, const AVFrame *in, AVFrame *out,
                     const FoveaInferResult *result)
{
    static const char *const types[] = { [FOVEA_DEPTH_METRIC] = "metric",
                                         [FOVEA_DEPTH_RELATIVE] = "relative",
                                         [FOVEA_DEPTH_INVERSE] = "inverse" };
    MonoDepthContext *s = ctx->priv;
    const FoveaDepthType type = fovea_infer_info(s->common.infer)->depth_type;
    const FoveaRect area = avfilter_fovea_visible_area(in);
    const int64_t number = s->common.results.nb_frames;

    if (!number)
        DIAGNOSE(&s->common.base.diag, FOVEA_DIAGNOSTIC_DEPTH_TYPE, 0, FOVEA_WHOLE_VIDEO,
                 types[type]);
    if (type == FOVEA_DEPTH_METRIC && !result->is_metric && result->valid > 0)
        fovea_count_frame(&s->unscaled, &s->unscaled_frames, number);
    if (!s->cloud.path)
        return 0;
    return ff_fovea_cloud_write(&s->cloud, &s->common.base, in,
                                (FoveaRect){ 0, 0, area.width, area.height }, number);
}

static const InferFilter filter = {
    .task = FOVEA_TASK_DEPTH,
    .output_names = "depth,disparity,confidence,color,normal,source",
    .outputs = (const int[]){ FOVEA_INFER_DEPTH, FOVEA_INFER_DISPARITY, FOVEA_INFER_CONFIDENCE,
                              FOVEA_INFER_COLOR, FOVEA_INFER_NORMAL, OUTPUT_SOURCE },
    .series = (const char *const[]){ "min", "max", "mean", "p1", "p99", "valid", "metric", "focal",
                                     "fov", NULL },
    .lead_series = VALID,
    .get_values = get_values,
    .on_result = on_result,
};

static int finish(AVFilterContext *ctx)
{
    MonoDepthContext *s = ctx->priv;

    if (s->unscaled)
        DIAGNOSE(&s->common.base.diag, FOVEA_DIAGNOSTIC_FOCAL_UNDETERMINED, 0, s->unscaled_frames,
                 s->unscaled, s->common.results.nb_frames);
    return ff_fovea_infer_finish(ctx);
}

static int start(AVFilterContext *ctx)
{
    const MonoDepthContext *s = ctx->priv;
    const FoveaInferDrawing points = points_drawing(NULL, 0);
    const int ret = ff_fovea_infer_start(ctx);

    if (ret < 0 || !s->cloud.path)
        return ret;
    return ff_fovea_error(fovea_infer_check_drawing(s->common.infer, &points));
}

static int activate(AVFilterContext *ctx)
{
    const InferContext *s = ctx->priv;
    int ret;

    if (!s->infer && (ret = start(ctx)) < 0)
        return ret;
    return ff_fovea_infer_pull(ctx, finish);
}

static int can_restart(AVFilterContext *ctx)
{
    const MonoDepthContext *s = ctx->priv;

    return ff_fovea_infer_can_restart(ctx) && !s->cloud.path;
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
    .can_restart = can_restart,
};

static av_cold int init(AVFilterContext *ctx)
{
    MonoDepthContext *s = ctx->priv;
    const int ret = ff_fovea_infer_init(ctx, &filter, &callbacks, "input");

    if (ret < 0)
        return ret;
    const int type =
        ff_fovea_parse_enum(ctx, "depth_type", s->depth_type_name, "auto,metric,relative,inverse");

    s->common.params.depth_type = type;
    s->cloud.draw = draw_points;
    return FFMIN(type, 0);
}

static av_cold void uninit(AVFilterContext *ctx)
{
    MonoDepthContext *s = ctx->priv;

    ff_fovea_infer_uninit(ctx);
    ff_fovea_cloud_uninit(&s->cloud);
}

static const AVFilterPad monodepth_inputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad monodepth_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = ff_fovea_infer_config_output },
};

const FOVEA_FILTER ff_vf_monodepth = {
    FOVEA_PUBLIC(name) = "monodepth",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Estimate depth from one camera with a learned model."),
    FOVEA_PUBLIC(priv_class) = &monodepth_class,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(MonoDepthContext),
    .init = init,
    .uninit = uninit,
    .activate = ff_fovea_activate,
    FILTER_INPUTS(monodepth_inputs),
    FILTER_OUTPUTS(monodepth_outputs),
    FILTER_QUERY_FUNC2(ff_fovea_infer_query_formats),
};
