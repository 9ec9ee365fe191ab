/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Separates the foreground from the background with a learned model.
 */
#include "libavfilter/filters.h"
#include "libavutil/avstring.h"

#include "infer_filter.h"

typedef struct MatteContext {
    InferContext common;
    char *activation_name;
} MatteContext;

// clang-format off
static const AVOption matte_options[] = {
    MODEL_OPTIONS,
    { "output",     "what to output: mask (black or white), soft (gray), alpha (the picture with alpha) or source", OFFSET(output_name),      AV_OPT_TYPE_STRING, { .str = "mask" }, .flags = FLAGS },
    { "threshold",  "probability above which a pixel is foreground",                                                OFFSET(params.threshold), AV_OPT_TYPE_DOUBLE, { .dbl = 0.5 }, MIN_THRESHOLD, 1, .flags = FLAGS },
    { "activation", "function to apply to the model's output: auto, none or sigmoid",         offsetof(MatteContext, activation_name),        AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    LOG_FMT_OPTION,
    GATE_OPTIONS("coverage.min>0.05"),
    SIDE_DATA_OPTION,
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(matte, InferContext);

static void get_values(const FoveaInferResult *result, double *values)
{
    values[0] = result->valid;
}

static const InferFilter filter = {
    .task = FOVEA_TASK_MATTE,
    .output_names = "mask,soft,alpha,source",
    .outputs =
        (const int[]){ FOVEA_INFER_MASK, FOVEA_INFER_SOFT_MASK, FOVEA_INFER_ALPHA, OUTPUT_SOURCE },
    .series = (const char *const[]){ "coverage", NULL },
    .get_values = get_values,
};

/* Follows the frames through the filters that ffmpeg adds for an encoder, which may drop the alpha.
 */
static int check_alpha_is_kept(AVFilterContext *ctx)
{
    for (const AVFilterLink *link = ctx->outputs[0]; av_match_name(
             link->dst->filter->name, "scale,format,null,trim,fps,setsar,setpts,metadata");) {
        link = link->dst->outputs[0];
        if (!(av_pix_fmt_desc_get(link->format)->flags & AV_PIX_FMT_FLAG_ALPHA))
            return REJECT(
                ctx,
                "The output becomes %s, which loses the alpha. Write PNG, FFV1 or ProRes 4444, "
                "or put the overlay filter after this one\n",
                av_get_pix_fmt_name(link->format));
    }
    return 0;
}

static int start(AVFilterContext *ctx)
{
    const InferContext *s = ctx->priv;
    const int ret = s->output == FOVEA_INFER_ALPHA ? check_alpha_is_kept(ctx) : 0;

    return ret < 0 ? ret : ff_fovea_infer_start(ctx);
}

static int activate(AVFilterContext *ctx)
{
    const InferContext *s = ctx->priv;
    int ret;

    if (!s->infer && (ret = start(ctx)) < 0)
        return ret;
    return ff_fovea_infer_pull(ctx, ff_fovea_infer_finish);
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = ff_fovea_infer_finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
    .can_restart = ff_fovea_infer_can_restart,
};

static av_cold int init(AVFilterContext *ctx)
{
    MatteContext *s = ctx->priv;
    const int ret = ff_fovea_infer_init(ctx, &filter, &callbacks, "input");

    if (ret < 0)
        return ret;
    const int activation =
        ff_fovea_parse_enum(ctx, "activation", s->activation_name, "auto,none,sigmoid");

    s->common.params.activation = activation;
    return FFMIN(activation, 0);
}

static const AVFilterPad matte_inputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad matte_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = ff_fovea_infer_config_output },
};

const FOVEA_FILTER ff_vf_matte = {
    FOVEA_PUBLIC(name) = "matte",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Compute a foreground mask with a learned model."),
    FOVEA_PUBLIC(priv_class) = &matte_class,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(MatteContext),
    .init = init,
    .uninit = ff_fovea_infer_uninit,
    .activate = ff_fovea_activate,
    FILTER_INPUTS(matte_inputs),
    FILTER_OUTPUTS(matte_outputs),
    FILTER_QUERY_FUNC2(ff_fovea_infer_query_formats),
};
