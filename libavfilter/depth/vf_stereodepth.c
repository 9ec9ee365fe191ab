/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Finds disparity or depth in a rectified pair of views with libfovea, and checks the pair.
 */
#include <float.h>
#include <math.h>

#include "libavfilter/filters.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "depth_frames.h"
#include "stereodepth.h"

#define OFFSET(x) offsetof(StereoDepthContext, x)
#define FLAGS     (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

// clang-format off
static const AVOption stereodepth_options[] = {
    { "layout",        "pair (two inputs), sbs, tb, sbs_half, tb_half, or auto (by side data)", OFFSET(layout_name),          AV_OPT_TYPE_STRING, { .str = "pair" }, .flags = FLAGS },
    { "min_disparity", "least disparity to search for; it may be negative",                     OFFSET(params.min_disparity), AV_OPT_TYPE_INT,    { .i64 = 0 }, -FOVEA_MAX_SIDE, FOVEA_MAX_SIDE, .flags = FLAGS },
    { "disparities",   "number of disparities to search",                                       OFFSET(params.disparities),   AV_OPT_TYPE_INT,    { .i64 = 128 }, 1, FOVEA_MAX_DISPARITIES, .flags = FLAGS },
    { "preset",        "fast, balanced or accurate",                                            OFFSET(preset_name),          AV_OPT_TYPE_STRING, { .str = "balanced" }, .flags = FLAGS },
    { "output",        "disparity, depth, confidence, color, or source to measure only",        OFFSET(output_name),          AV_OPT_TYPE_STRING, { .str = "disparity" }, .flags = FLAGS },
    { "calib",         "KITTI or Middlebury calibration file",                                  OFFSET(calib),                AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "focal",         "focal length in pixels, in place of calib",                             OFFSET(rig.focal),            AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "baseline",      "distance between the cameras in metres, with focal",                    OFFSET(rig.baseline),         AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "doffs",         "the right principal point's x less the left's, with focal",             OFFSET(rig.doffs),            AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "fill",          "give doubtful pixels their neighbours' values",                         OFFSET(fill),                 AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "temporal",      "how much to steady still parts over time",                              OFFSET(params.temporal),      AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, 1, .flags = FLAGS },
    { "scale",         "0 for floats, or the factor from a value to a 16-bit word",             OFFSET(drawing.scale),        AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "cameras",       "the pair in a KITTI file: gray, color, or auto (color if it can)",      OFFSET(cameras_name),         AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "swap",          "take the second view as the left one",                                  OFFSET(swap),                 AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "color_min",     "disparity at the blue end of output=color (default: the search's)",     OFFSET(drawing.color_min),    AV_OPT_TYPE_DOUBLE, { .dbl = NAN }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "color_max",     "the same for the red end",                                              OFFSET(drawing.color_max),    AV_OPT_TYPE_DOUBLE, { .dbl = NAN }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "max_memory",    "refuse a job that needs more MB than this",                             OFFSET(params.max_memory),    AV_OPT_TYPE_INT,    { .i64 = 4000 }, 1, INT_MAX, .flags = FLAGS },
    { "sync",          "pair frames by: auto (time from each start), time or index",            OFFSET(sync_name),            AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "hold",          "use the right frame still on screen where one is missing",              OFFSET(pairing.hold),         AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "log_path",      "file for each frame's values, or - for standard output",                OFFSET(results.log_path),     AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "log_fmt",       "json, xml, csv, sub or jsonl (default: by the extension, or json)",     OFFSET(results.log_fmt),      AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "gate",          "conditions joined by '|' that fail the run, as in near_pct.max<=2",     OFFSET(results.gates.gate),         AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "allow",         "defects that do not fail the gate, joined by '|'; or all",              OFFSET(results.gates.allow),         AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "side_data",     "none, or sei to attach the values",                                     OFFSET(side_data_name),       AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { "profile",       "print the time spent in each stage",                                    OFFSET(params.profile),       AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "backend",       "auto (where the frames are), cpu, cuda, vulkan or opencl",              OFFSET(backend_name),         AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "device",        "the back end's device, as 'fovea doctor' numbers them, or -1 for any",  OFFSET(device),               AV_OPT_TYPE_INT,    { .i64 = -1 }, -1, INT_MAX, .flags = FLAGS },
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(stereodepth, StereoDepthContext, results.gates);

/* ---- Setting up ---- */

static int parse_options(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const int layout = ff_fovea_parse_enum(ctx, "layout", s->layout_name, LAYOUT_NAMES);
    const int preset = ff_fovea_parse_enum(ctx, "preset", s->preset_name, PRESET_NAMES);
    const int output = ff_fovea_parse_enum(ctx, "output", s->output_name, OUTPUT_NAMES);
    const int cameras = ff_fovea_parse_enum(ctx, "cameras", s->cameras_name, CAMERAS_NAMES);
    const int side_data = ff_fovea_parse_enum(ctx, "side_data", s->side_data_name, "none,sei");
    const int sync = ff_fovea_parse_enum(ctx, "sync", s->sync_name, SYNC_NAMES);
    const int backend = ff_fovea_parse_enum(ctx, "backend", s->backend_name, BACKEND_NAMES);

    if ((layout | preset | output | cameras | side_data | sync | backend) < 0)
        return AVERROR(EINVAL);
    s->layout = layout;
    s->params.preset = preset;
    s->output = output;
    s->cameras = cameras;
    s->results.with_sei = side_data;
    s->pairing.sync = sync;
    s->backend = BACKEND_AUTO + backend;
    return 0;
}

static const char *conflict_of(const StereoDepthContext *s)
{
    const int has_numbers = s->rig.focal != 0 || s->rig.baseline != 0 || s->rig.doffs != 0;

    if (s->calib && has_numbers)
        return "Set either calib, or focal and baseline, but not both";
    if (has_numbers && !(s->rig.focal > 0 && s->rig.baseline > 0))
        return "A rig needs both focal, in pixels, and baseline, in metres";
    if (s->output == FOVEA_STEREO_DEPTH && !s->calib && !has_numbers)
        return "output=depth needs a calibration: set calib, or focal and baseline";
    if (s->drawing.scale > 0 && s->output >= FOVEA_STEREO_COLOR)
        return "scale is for maps of numbers, and not for output=color or output=source";
    if (s->results.log_fmt && !s->results.log_path)
        return "log_fmt is set but log_path is not";
    if (s->device >= 0 && s->backend <= FOVEA_BACKEND_CPU)
        return "device is set, but backend does not name a GPU's";
    return NULL;
}

static int left_input(const StereoDepthContext *s)
{
    return s->results.diag.reference_input;
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const StereoDepthContext *s = ctx->priv;
    const int passes = s->output == OUTPUT_SOURCE;
    int ret = passes ? 0
                     : ff_fovea_set_format(cfg_out[0], depth_format(s->output == FOVEA_STEREO_COLOR,
                                                                    s->drawing.scale));

    for (int i = 0; i < (int)ctx->nb_inputs && ret >= 0; i++)
        ret = ff_fovea_accept_all_formats(cfg_in[i], cfg_out, passes && i == left_input(s));
    return ret;
}

static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    StereoDepthContext *s = ctx->priv;
    AVFilterLink *left = ctx->inputs[left_input(s)];
    AVRational pixel_shape;
    int ret = ff_stereodepth_find_views(ctx, &pixel_shape);

    if (ret < 0 || (ret = ff_stereodepth_find_rig(ctx)) < 0)
        return ret;
    s->results.life.is_configured = 1;
    outlink->time_base = left->time_base;
    ff_filter_link(outlink)->frame_rate = ff_filter_link(left)->frame_rate;
    if (s->output == OUTPUT_SOURCE) {
        outlink->sample_aspect_ratio = left->sample_aspect_ratio;
        return av_buffer_replace(&ff_filter_link(outlink)->hw_frames_ctx,
                                 ff_filter_link(left)->hw_frames_ctx);
    }
    outlink->w = s->params.width;
    outlink->h = s->params.height;
    outlink->sample_aspect_ratio = pixel_shape;
    ff_fovea_depth_clean_link(outlink);
    return 0;
}

/* ---- Running ---- */

/* A job is refused before its frames are waited for. */
static int start(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    Diagnostics *diag = &s->results.diag;
    int ret = ff_fovea_mapper_select_device(&s->mapper, s->backend, s->device);

    s->params.leaves_holes = !s->fill;
    s->params.threads = ff_fovea_threads(ctx);
    s->params.cpu = ff_fovea_cpu_level();
    s->params.device = mapper_device(&s->mapper);
    s->params.log = ff_fovea_log_callback;
    s->params.log_opaque = diag->ctx;
    if (ret < 0 || (ret = ff_fovea_error(fovea_stereo_open(&s->stereo, &s->params))) < 0 ||
        (ret = ff_stereodepth_open_results(s)) < 0)
        return ret;
    for (int i = 0; i < (int)ctx->nb_inputs; i++)
        s->results.inputs[i != left_input(s)] =
            ff_fovea_describe_link(ctx->inputs[i], role_of_input(diag, i));
    if (s->output <= FOVEA_STEREO_DEPTH)
        ff_fovea_diagnose_lossy_output(diag, ctx->outputs[0], s->params.width, s->params.height, 0);
    return ff_fovea_pairing_init(&s->pairing, ctx);
}

/* A format that libfovea cannot read is converted, to one with the same levels. */
static int take_picture(AVFilterContext *ctx, int input, const AVFrame *frame,
                        FoveaPicture *picture)
{
    StereoDepthContext *s = ctx->priv;
    const enum AVPixelFormat format = ff_fovea_frame_format(frame);

    if (frame->width != s->results.inputs->width || frame->height != s->results.inputs->height) {
        av_log(ctx, AV_LOG_ERROR,
               "The %s video has changed from %dx%d to %dx%d. Put a scale filter with a fixed size "
               "before this one\n",
               role_of_input(&s->results.diag, input), s->results.inputs->width,
               s->results.inputs->height, frame->width, frame->height);
        return AVERROR(EINVAL);
    }
    if (!ff_fovea_supports_format(format)) {
        const int is_rgb = avfilter_fovea_is_rgb(format),
                  is_deep = avfilter_fovea_depth(format) > 8;
        const FrameFormat from = { frame->width, frame->height, format, AVCOL_SPC_UNSPECIFIED,
                                   AVCOL_RANGE_JPEG };
        FrameFormat to = from;
        int ret = ff_fovea_mapper_download(&s->mapper, input, &frame);

        if (is_rgb)
            to.format = is_deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
        else
            to.format = is_deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
        if (ret < 0 || (ret = avfilter_fovea_convert(&s->readable[input], frame, &from, &to,
                                                     "bilinear", s->params.threads)) < 0)
            return ret;
        frame = s->readable[input].output;
    }
    return ff_fovea_mapper_map(&s->mapper, input, &frame, picture);
}

static int match(AVFilterContext *ctx, const FoveaPairingStep *step,
                 const FoveaStereoMeasures **measures)
{
    StereoDepthContext *s = ctx->priv;
    const int is_pair = s->layout == LAYOUT_PAIR;
    FoveaPicture left, right;

    s->results.diag.frame = step->number;
    int ret = take_picture(ctx, left_input(s), step->reference, &left);

    if (ret >= 0 && is_pair)
        ret = take_picture(ctx, !left_input(s), step->distorted, &right);
    return ret < 0 ? ret
                   : ff_fovea_error(
                         fovea_stereo_match(s->stereo, &left, is_pair ? &right : NULL, measures));
}

static int draw(StereoDepthContext *s, const AVFrame *frame)
{
    s->drawing.data = frame->data[0];
    s->drawing.stride = frame->linesize[0];
    const int unfit = fovea_stereo_draw(s->stereo, &s->drawing);

    s->doubts.out_of_range_pixels += FFMAX(unfit, 0);
    return ff_fovea_error(unfit);
}

/* A left frame with no partner has no map, but as a source it is passed on. */
static int take_row(AVFilterContext *ctx, const FoveaPairingStep *step)
{
    StereoDepthContext *s = ctx->priv;
    const int is_whole = s->layout != LAYOUT_PAIR || step->distorted,
              passes = s->output == OUTPUT_SOURCE;
    const FoveaStereoMeasures *measures = NULL;
    int ret = is_whole ? match(ctx, step, &measures) : 0;

    if (ret < 0 || (!is_whole && !passes))
        return ret;
    AVFrame *frame = passes ? av_frame_clone(step->reference)
                            : ff_fovea_depth_alloc_frame(ctx->outputs[0], step->reference,
                                                   s->params.width, s->params.height);

    if (!frame)
        return AVERROR(ENOMEM);
    s->end_pts = av_sat_add64(frame->pts, frame->duration);
    ff_fovea_depth_clear(&s->results, frame);
    ret = passes ? 0 : draw(s, frame);
    if (ret >= 0 && measures)
        ret = ff_stereodepth_record(s, frame, step, measures);
    if (ret < 0)
        av_frame_free(&frame);
    return ret < 0 ? ret : ff_filter_frame(ctx->outputs[0], frame);
}

static int finish(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const Pairing *p = &s->pairing;

    if (!p->reference.frames || (s->layout == LAYOUT_PAIR && !p->inputs->input.frames)) {
        av_log(ctx, AV_LOG_ERROR, "Nothing to match: the %s video has no frames\n",
               s->results.diag.roles[p->reference.frames ? FOVEA_DISTORTED : FOVEA_REFERENCE]);
        return AVERROR(EINVAL);
    }
    const int ret = ff_stereodepth_finish(ctx);

    if (ret >= 0)
        ff_outlink_set_status(ctx->outputs[0], AVERROR_EOF,
                              s->output == OUTPUT_SOURCE || s->layout != LAYOUT_PAIR ||
                                      !p->inputs->stats->past_end
                                  ? p->reference.end_pts
                                  : s->end_pts);
    return ret;
}

static int advance(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const FoveaPairingStep *step = NULL;

    if (ff_outlink_get_status(ctx->outputs[0])) {
        for (unsigned i = 0; i < ctx->nb_inputs; i++)
            ff_inlink_set_status(ctx->inputs[i], AVERROR_EOF);
        return ff_stereodepth_finish(ctx);
    }
    int ret = s->stereo ? 0 : start(ctx);

    if (ret >= 0)
        ret = ff_fovea_pairing_next(&s->pairing, 0, &step);
    if (ret == AVERROR_EOF)
        return finish(ctx);
    if (ret == AVERROR(EAGAIN)) {
        if (ff_outlink_frame_wanted(ctx->outputs[0]))
            ff_fovea_pairing_request(&s->pairing);
        return 0;
    }
    ff_fovea_pairing_free_first_frames(&s->pairing);
    ff_filter_set_ready(ctx, 100);
    return ret >= 0 && step && step->reference ? take_row(ctx, step) : ret;
}

static int can_restart(AVFilterContext *ctx)
{
    const StereoDepthContext *s = ctx->priv;

    return !s->results.log_path && !s->results.gates.gate;
}

static const FilterCallbacks callbacks = {
    .advance = advance,
    .finish = ff_stereodepth_finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
    .can_restart = can_restart,
};

static av_cold int init(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;

    if (ff_fovea_depth_init(&s->results, &callbacks) < 0)
        return AVERROR(ENOMEM);
    int ret = parse_options(ctx);
    const int is_pair = s->layout == LAYOUT_PAIR;
    const char *const pad_names[] = { is_pair ? "left" : "default", "right" };

    if (ret < 0)
        return ret;
    if (conflict_of(s)) {
        av_log(ctx, AV_LOG_ERROR, "%s\n", conflict_of(s));
        return AVERROR(EINVAL);
    }
    s->params.struct_size = sizeof(s->params);
    s->rig.struct_size = sizeof(s->rig);
    s->drawing.struct_size = sizeof(s->drawing);
    s->drawing.output = s->output;
    if (isnan(s->drawing.color_min))
        s->drawing.color_min = s->params.min_disparity;
    if (isnan(s->drawing.color_max))
        s->drawing.color_max = s->params.min_disparity + s->params.disparities;
    s->pairing.reference_is_first = !is_pair || !s->swap;
    s->pairing.passes_reference = s->output == OUTPUT_SOURCE;
    s->results.diag = (Diagnostics){
        .ctx = ctx,
        .nb_renditions = 1,
        .roles = { [FOVEA_REFERENCE] = is_pair ? "left" : "stereo", [FOVEA_DISTORTED] = "right" },
        .done = "measured",
        .reference_input = !s->pairing.reference_is_first,
    };
    s->mapper.diag = &s->results.diag;
    for (int i = 0; i <= is_pair && ret >= 0; i++)
        ret = ff_append_inpad(ctx,
                              &(AVFilterPad){ .name = pad_names[i], .type = AVMEDIA_TYPE_VIDEO });
    return ret;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;

    ff_fovea_end_run(ctx);
    ff_fovea_depth_uninit(&s->results);
    fovea_stereo_close(&s->stereo);
    ff_fovea_pairing_uninit(&s->pairing);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(s->readable); i++)
        avfilter_fovea_converter_uninit(&s->readable[i]);
    ff_fovea_mapper_uninit(&s->mapper);
}

static const AVFilterPad stereodepth_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

const FOVEA_FILTER ff_vf_stereodepth = {
    FOVEA_PUBLIC(name) = "stereodepth",
    FOVEA_PUBLIC(description) = NULL_IF_CONFIG_SMALL("Find disparity or depth in stereo video."),
    FOVEA_PUBLIC(priv_class) = &stereodepth_class,
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_DYNAMIC_INPUTS,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(StereoDepthContext),
    .init = init,
    .uninit = uninit,
    .activate = ff_fovea_activate,
    FILTER_OUTPUTS(stereodepth_outputs),
    FILTER_QUERY_FUNC2(query_formats),
};
