/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>

#include "libavfilter/filters.h"

#include "../common/formats.h"
#include "../depth/depth_frames.h"
#include "infer_filter.h"

/* In the order of FoveaNormalization. */
#define NORMALIZE_NAMES "auto,unit,imagenet,symmetric"

/* ---- Setting up ---- */

int ff_fovea_infer_init(AVFilterContext *ctx, const InferFilter *filter,
                        const FilterCallbacks *callbacks, const char *role)
{
    InferContext *s = ctx->priv;
    const int ret = ff_fovea_depth_init(ctx, callbacks, role, "processed");

    if (ret < 0)
        return ret;
    const int normalize = ff_fovea_parse_enum(ctx, "normalize", s->normalize_name, NORMALIZE_NAMES);
    const int output =
        filter->outputs ? ff_fovea_parse_enum(ctx, "output", s->output_name, filter->output_names)
                        : 0;

    if ((normalize | output) < 0)
        return AVERROR(EINVAL);
    s->filter = filter;
    s->params.normalization = normalize;
    s->output = filter->outputs ? filter->outputs[output] : OUTPUT_SOURCE;
    s->drawing.struct_size = sizeof(s->drawing);
    s->drawing.output = s->output;
    if (s->output == OUTPUT_SOURCE && s->drawing.scale > 0)
        return REJECT(ctx, "scale does not apply to output=source\n");
    /* ffmpeg has started no thread yet, which loading the runtime needs. */
    const char *fault = fovea_runtime_info()->fault;

    return fault ? REJECT(ctx, "%s\n", fault) : 0;
}

static int has_alpha_plane(enum AVPixelFormat format)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(format);

    return ff_fovea_supports_format(format) && desc->nb_components == 4 &&
           desc->comp[3].plane == 3 && !desc->comp[3].shift;
}

static int keeps_picture(const InferContext *s)
{
    return s->output == OUTPUT_SOURCE || s->output == FOVEA_INFER_ALPHA;
}

static enum AVPixelFormat map_format(const InferContext *s)
{
    switch (s->output) {
    case FOVEA_INFER_MASK:
    case FOVEA_INFER_SOFT_MASK:
        return AV_PIX_FMT_GRAY8;
    case FOVEA_INFER_NORMAL:
    case FOVEA_INFER_WARP:
    case FOVEA_INFER_FLOW:
        return AV_PIX_FMT_GBRPF32;
    default:
        return depth_format(s->output == FOVEA_INFER_COLOR, s->drawing.scale);
    }
}

int ff_fovea_infer_query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                                 AVFilterFormatsConfig **cfg_out)
{
    const InferContext *s = ctx->priv;
    int ret;

    if (!keeps_picture(s) && (ret = ff_fovea_set_format(cfg_out[0], map_format(s))) < 0)
        return ret;
    if (s->output == FOVEA_INFER_ALPHA && ((ret = ff_fovea_require_straight_alpha(cfg_in[0])) < 0 ||
                                           (ret = ff_fovea_require_straight_alpha(cfg_out[0])) < 0))
        return ret;
    if (ctx->nb_inputs > 1 && (ret = ff_fovea_accept_all_formats(cfg_in[1], NULL, 0)) < 0)
        return ret;
    return ff_fovea_accept_formats_if(cfg_in[0], cfg_out, keeps_picture(s),
                                      s->output == FOVEA_INFER_ALPHA ? has_alpha_plane : NULL);
}

int ff_fovea_infer_config_output(AVFilterLink *outlink)
{
    const InferContext *s = outlink->src->priv;
    AVFilterLink *inlink = outlink->src->inputs[0];

    ff_filter_link(outlink)->frame_rate = ff_filter_link(inlink)->frame_rate;
    if (keeps_picture(s))
        return ff_fovea_copy_hw_frames_ctx(outlink, inlink);
    outlink->w = ff_fovea_visible_size(inlink).width;
    outlink->h = ff_fovea_visible_size(inlink).height;
    ff_fovea_depth_clean_link(outlink);
    return 0;
}

int ff_fovea_infer_start(AVFilterContext *ctx)
{
    InferContext *s = ctx->priv;
    const AVFilterLink *link = ctx->inputs[0];
    FoveaInferParams *p = &s->params;
    FoveaLedgerParams ledger = { FOVEA_LEDGER_PARAMS_INIT, .series = s->filter->series,
                                 .lead_series = s->filter->lead_series,
                                 .width = ff_fovea_visible_size(link).width,
                                 .height = ff_fovea_visible_size(link).height };
    int status;

    p->struct_size = sizeof(*p);
    p->task = s->filter->task;
    p->model = s->model;
    p->provider = s->provider;
    p->pixel_aspect = link->sample_aspect_ratio.num > 0 ? av_q2d(link->sample_aspect_ratio) : 1;
    p->threads = ff_fovea_threads(ctx);
    p->cpu = ff_fovea_cpu_level();
    p->log = ff_fovea_log_callback;
    p->log_opaque = ctx;
    if ((status = fovea_infer_open(&s->infer, p)) < 0 ||
        (s->output != OUTPUT_SOURCE &&
         (status = fovea_infer_check_drawing(s->infer, &s->drawing)) < 0))
        return ff_fovea_error(status);
    for (int i = 0; i < (int)ctx->nb_inputs; i++)
        s->results.inputs[i] =
            ff_fovea_describe_link(ctx->inputs[i], role_of_input(&s->base.diag, i));
    const int ret = ff_fovea_depth_open(&s->results, &ledger);

    s->base.is_configured = ret >= 0;
    return ret;
}

/* ---- Running ---- */

/* The nearest format that libfovea can read. */
static enum AVPixelFormat readable_format(enum AVPixelFormat format)
{
    const int is_deep = avfilter_fovea_depth(format) > 8;

    if (avfilter_fovea_is_rgb(format))
        return is_deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
    if (avfilter_fovea_is_gray(format))
        return is_deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
    return is_deep ? AV_PIX_FMT_YUV444P16 : AV_PIX_FMT_YUV444P;
}

static int get_picture(InferContext *s, int input, const AVFrame *frame, FoveaPicture *picture)
{
    int ret = ff_fovea_mapper_download(&s->base.mapper, input, &frame);

    if (ret < 0)
        return ret;
    if (!ff_fovea_supports_format(frame->format)) {
        const FrameFormat from = { frame->width, frame->height, frame->format, frame->colorspace,
                                   frame->color_range };
        FrameFormat to = from;

        to.format = readable_format(frame->format);
        ret = avfilter_fovea_convert(&s->converters[input], frame, &from, &to, "bilinear",
                                     s->params.threads);
        if (ret < 0)
            return ret;
        frame = s->converters[input].output;
    }
    *picture = avfilter_fovea_picture(frame);
    return 0;
}

static int draw(AVFilterContext *ctx, AVFrame *out)
{
    InferContext *s = ctx->priv;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(out->format);
    const int is_alpha = s->output == FOVEA_INFER_ALPHA;
    const int is_for_viewing = s->output == FOVEA_INFER_CONFIDENCE ||
                               s->output == FOVEA_INFER_COLOR || desc->comp[0].depth == 8;
    const int ret = is_alpha ? av_frame_make_writable(out) : 0;

    if (ret < 0)
        return ret;
    if (!is_alpha)
        ff_fovea_diagnose_lossy_output(&s->base.diag, ctx->outputs[0], out->width, out->height,
                                       is_for_viewing);
    if (!is_alpha && avfilter_fovea_is_gray(out->format))
        out->color_range = AVCOL_RANGE_JPEG;
    s->drawing.bit_depth = is_alpha ? desc->comp[3].depth : 0;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(s->drawing.data); i++) {
        const int plane = desc->comp[is_alpha ? 3 : i].plane;

        s->drawing.data[i] = out->data[plane];
        s->drawing.stride[i] = out->linesize[plane];
    }
    const int out_of_range = fovea_infer_draw(s->infer, &s->drawing);

    s->out_of_range_pixels += FFMAX(out_of_range, 0);
    return ff_fovea_error(out_of_range);
}

static void diagnose_model(InferContext *s)
{
    const FoveaInferInfo *info = fovea_infer_info(s->infer);

    DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_NETWORK_RECOGNISED, 0, FOVEA_WHOLE_VIDEO,
             info->contract, info->input_width, info->input_height, info->provider);
}

int ff_fovea_infer_process(AVFilterContext *ctx, const AVFrame *in, const AVFrame *second,
                           int64_t number, double seconds)
{
    InferContext *s = ctx->priv;
    const FoveaInferResult *result = NULL;
    FoveaPicture pictures[DEPTH_MAX_INPUTS];
    double values[DEPTH_MAX_SERIES];
    int ret;

    s->base.diag.frame = number;
    if ((ret = get_picture(s, 0, in, &pictures[0])) < 0 ||
        (second && (ret = get_picture(s, 1, second, &pictures[1])) < 0) ||
        (ret = ff_fovea_error(
             fovea_infer_run(s->infer, &pictures[0], second ? &pictures[1] : NULL, &result))) < 0)
        return ret;
    if (!s->results.nb_frames)
        diagnose_model(s);
    AVFrame *out = keeps_picture(s) ? av_frame_clone(in)
                                    : ff_fovea_depth_alloc_frame(ctx->outputs[0], in,
                                                                 pictures->width, pictures->height);

    if (!out)
        return AVERROR(ENOMEM);
    s->filter->get_values(result, values);
    if ((s->output != OUTPUT_SOURCE && (ret = draw(ctx, out)) < 0) ||
        (s->filter->on_result && (ret = s->filter->on_result(ctx, in, out, result)) < 0) ||
        (ret = ff_fovea_depth_add(&s->results, out, number, seconds, values)) < 0) {
        av_frame_free(&out);
        return ret;
    }
    return ff_filter_frame(ctx->outputs[0], out);
}

static int filter_frame(AVFilterContext *ctx, AVFrame *frame)
{
    InferContext *s = ctx->priv;

    if (!s->results.nb_frames)
        s->first_pts = frame->pts;
    const double seconds =
        ((double)frame->pts - (double)s->first_pts) * av_q2d(ctx->inputs[0]->time_base);
    const int ret = ff_fovea_infer_process(ctx, frame, NULL, s->results.nb_frames, seconds);

    s->results.inputs[0].frames++;
    av_frame_free(&frame);
    return ret;
}

int ff_fovea_infer_pull(AVFilterContext *ctx, int (*on_eof)(AVFilterContext *ctx))
{
    const InferContext *s = ctx->priv;

    if (ff_fovea_forward_eof_back(ctx))
        return s->base.callbacks->finish(ctx);
    return ff_fovea_pull_frame(ctx, filter_frame, on_eof);
}

int ff_fovea_infer_finish(AVFilterContext *ctx)
{
    InferContext *s = ctx->priv;

    if (s->results.nb_frames) {
        const FoveaInferInfo *info = fovea_infer_info(s->infer);

        ff_fovea_diagnose_out_of_range(&s->base.diag, s->out_of_range_pixels, s->drawing.scale);
        ff_fovea_log(&s->base.diag, 0, AV_LOG_INFO,
                     "Processed %" PRId64 " frames (provider:%s threads:%d)", s->results.nb_frames,
                     info->provider, info->threads);
        if (s->profile)
            fovea_infer_log_profile(s->infer);
    }
    return ff_fovea_depth_finish(&s->results);
}

int ff_fovea_infer_can_restart(AVFilterContext *ctx)
{
    const InferContext *s = ctx->priv;

    return !s->base.options.log_path && !s->base.options.gate;
}

void ff_fovea_infer_uninit(AVFilterContext *ctx)
{
    InferContext *s = ctx->priv;

    ff_fovea_depth_uninit(ctx);
    fovea_infer_close(&s->infer);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(s->converters); i++)
        avfilter_fovea_converter_uninit(&s->converters[i]);
    ff_fovea_base_uninit(&s->base);
}
