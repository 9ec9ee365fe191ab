/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Computes disparity or depth from stereo views with libfovea, and checks the views.
 */
#include <float.h>
#include <math.h>

#include "libavfilter/filters.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "depth_frames.h"
#include "stereodepth.h"

#define OFFSET(x) offsetof(StereoDepthContext, x)

// clang-format off
static const AVOption stereodepth_options[] = {
    { "layout",        "input layout: pair (two inputs), sbs, tb, sbs_half, tb_half, or auto (by side data)", OFFSET(layout_name),           AV_OPT_TYPE_STRING, { .str = "pair" }, .flags = FLAGS },
    { "min_disparity", "minimum disparity to search for (default: 0 with disparities, or from the pictures)",  OFFSET(min_disparity),         AV_OPT_TYPE_INT,    { .i64 = AUTO_DISPARITY }, AUTO_DISPARITY, FOVEA_MAX_SIDE, .flags = FLAGS },
    { "disparities",   "number of disparities to search, or 0 to find the range in the pictures",              OFFSET(params.disparities),    AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, FOVEA_MAX_DISPARITIES, .flags = FLAGS },
    { "preset",        "speed and accuracy: fast, balanced or accurate",                                      OFFSET(preset_name),           AV_OPT_TYPE_STRING, { .str = "balanced" }, .flags = FLAGS },
    { "output",        "what to output: disparity, depth, confidence, color, or source to only measure",      OFFSET(output_name),           AV_OPT_TYPE_STRING, { .str = "disparity" }, .flags = FLAGS },
    { "calib",         "calibration files, joined by |: OpenCV, ROS, Kalibr, EuRoC, ZED, KITTI or Middlebury", OFFSET(calib),                 AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "focal",         "focal length in pixels, in place of calib",                                           OFFSET(focal),                 AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "baseline",      "distance between the cameras in metres, with focal or in place of that in calib",      OFFSET(params.baseline),       AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "doffs",         "x of the right principal point minus x of the left, with focal",                      OFFSET(doffs),                 AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "fill",          "fill invalid pixels from their neighbours",                                           OFFSET(fill),                  AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "temporal",      "strength of temporal smoothing in static areas",                                      OFFSET(params.temporal),       AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, 1, .flags = FLAGS },
    { "scale",         "multiplier for 16-bit integer output, or 0 for floats",                               OFFSET(drawing.scale),         AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "cameras",       "camera pair in a KITTI file: gray, color, or auto (color if present)",                OFFSET(cameras_name),          AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "swap",          "use the second view as the left one",                                                 OFFSET(swap),                  AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "color_min",     "disparity at the blue end of output=color (default: the start of the search)",        OFFSET(drawing.color_min),     AV_OPT_TYPE_DOUBLE, { .dbl = NAN }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "color_max",     "disparity at the red end of output=color (default: the end of the search)",           OFFSET(drawing.color_max),     AV_OPT_TYPE_DOUBLE, { .dbl = NAN }, -FLT_MAX, FLT_MAX, .flags = FLAGS },
    { "max_memory",    "fail if matching needs more memory than this, in MB",                                 OFFSET(params.max_memory),     AV_OPT_TYPE_INT,    { .i64 = 4000 }, 1, INT_MAX, .flags = FLAGS },
    { "sync",          "how to pair frames: auto (by time from each start), time or index",                   OFFSET(sync_name),             AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "hold",          "reuse the previous right frame where one is missing",                                 OFFSET(pairing.hold),          AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "log_path",      "log file for per-frame values, or - for standard output",                             OFFSET(base.options.log_path), AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    LOG_FMT_OPTION,
    GATE_OPTIONS("near_pct.max<=2"),
    SIDE_DATA_OPTION,
    { "profile",       "print the time spent in each stage",                                                  OFFSET(params.profile),        AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    BACKEND_OPTIONS,
    { "view",          "picture that the maps of a raw rig are aligned with: camera or rectified",             OFFSET(view_name),             AV_OPT_TYPE_STRING, { .str = "camera" }, .flags = FLAGS },
    { "cloud",         "PLY file for a coloured point cloud; %d stands for the frame number",                  OFFSET(cloud.path),            AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(stereodepth, StereoDepthContext);

/* ---- Setting up ---- */

static int parse_options(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    const int layout = ff_fovea_parse_enum(ctx, "layout", s->layout_name, LAYOUT_NAMES);
    const int preset = ff_fovea_parse_enum(ctx, "preset", s->preset_name, PRESET_NAMES);
    const int output = ff_fovea_parse_enum(ctx, "output", s->output_name, OUTPUT_NAMES);
    const int cameras = ff_fovea_parse_enum(ctx, "cameras", s->cameras_name, CAMERAS_NAMES);
    const int sync = ff_fovea_parse_enum(ctx, "sync", s->sync_name, SYNC_NAMES);
    const int view = ff_fovea_parse_enum(ctx, "view", s->view_name, VIEW_NAMES);

    if ((layout | preset | output | cameras | sync | view) < 0)
        return AVERROR(EINVAL);
    s->layout = layout;
    s->params.preset = preset;
    s->output = output;
    s->cameras = cameras;
    s->pairing.sync = sync;
    s->params.view = view;
    s->params.has_min_disparity = s->min_disparity != AUTO_DISPARITY;
    s->params.min_disparity = s->params.has_min_disparity ? s->min_disparity : 0;
    return 0;
}

static int check_options(AVFilterContext *ctx)
{
    const StereoDepthContext *s = ctx->priv;

    if (s->calib && (s->focal != 0 || s->doffs != 0))
        return REJECT(ctx, "Set either calib, or focal and baseline, but not both\n");
    if (!s->calib && (s->focal != 0 || s->params.baseline != 0 || s->doffs != 0) &&
        !(s->focal > 0 && s->params.baseline > 0))
        return REJECT(ctx, "A rig needs both focal, in pixels, and baseline, in metres\n");
    if (needs_depth(s) && !has_rig(s))
        return REJECT(ctx, "%s needs a calibration: set calib, or focal and baseline\n",
                      s->cloud.path ? "cloud" : "output=depth");
    if (s->drawing.scale > 0 && s->output >= FOVEA_STEREO_COLOR)
        return REJECT(ctx, "scale does not apply to output=color or output=source\n");
    return 0;
}

static int left_input(const StereoDepthContext *s)
{
    return s->base.diag.reference_input;
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const StereoDepthContext *s = ctx->priv;
    const int passthrough = s->output == OUTPUT_SOURCE;
    const enum AVPixelFormat format =
        depth_format(s->output == FOVEA_STEREO_COLOR, s->drawing.scale);
    int ret;

    if (!passthrough && (ret = ff_fovea_set_format(cfg_out[0], format)) < 0)
        return ret;
    for (int i = 0; i < (int)ctx->nb_inputs; i++) {
        ret = ff_fovea_accept_all_formats(cfg_in[i], cfg_out, passthrough && i == left_input(s));
        if (ret < 0)
            return ret;
    }
    return 0;
}

static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    StereoDepthContext *s = ctx->priv;
    AVFilterLink *left = ctx->inputs[left_input(s)];
    AVRational sar;
    int ret = ff_stereodepth_find_views(ctx, &sar);

    if (ret < 0 || (ret = ff_stereodepth_find_rig(ctx)) < 0)
        return ret;
    s->base.is_configured = 1;
    outlink->time_base = left->time_base;
    ff_filter_link(outlink)->frame_rate = ff_filter_link(left)->frame_rate;
    if (s->output == OUTPUT_SOURCE) {
        outlink->sample_aspect_ratio = left->sample_aspect_ratio;
        return ff_fovea_copy_hw_frames_ctx(outlink, left);
    }
    outlink->w = s->params.width;
    outlink->h = s->params.height;
    outlink->sample_aspect_ratio = sar;
    ff_fovea_depth_clean_link(outlink);
    return 0;
}

/* ---- Running ---- */

/* Runs before any frame is requested, so that invalid settings fail at once. */
static int start(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    Diagnostics *diag = &s->base.diag;
    int ret = ff_fovea_select_device(&s->base);

    if (ret < 0)
        return ret;
    SET_SOLVER_PARAMS(&s->params, &s->base);
    s->params.leaves_holes = !s->fill;
    if ((ret = ff_fovea_error(fovea_stereo_open(&s->stereo, &s->params))) < 0 ||
        (ret = ff_stereodepth_open_results(s)) < 0)
        return ret;
    ff_stereodepth_log_rig(ctx);
    for (int i = 0; i < (int)ctx->nb_inputs; i++)
        s->results.inputs[i != left_input(s)] =
            ff_fovea_describe_link(ctx->inputs[i], role_of_input(diag, i));
    if (s->output <= FOVEA_STEREO_DEPTH)
        ff_fovea_diagnose_lossy_output(diag, ctx->outputs[0], s->params.width, s->params.height, 0);
    return ff_fovea_pairing_init(&s->pairing, ctx);
}

/* Converts a frame to gray or RGB without changing its levels. */
static int convert_to_supported(StereoDepthContext *s, int input, const AVFrame **frame)
{
    const enum AVPixelFormat format = ff_fovea_frame_format(*frame);
    const int is_deep = avfilter_fovea_depth(format) > 8;
    const FoveaRect area = avfilter_fovea_visible_area(*frame);
    const FrameFormat from = { area.width, area.height, format, AVCOL_SPC_UNSPECIFIED,
                               AVCOL_RANGE_JPEG };
    FrameFormat to = from;
    int ret;

    if (avfilter_fovea_is_rgb(format))
        to.format = is_deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
    else
        to.format = is_deep ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_GRAY8;
    if ((ret = ff_fovea_mapper_download(&s->base.mapper, input, frame)) < 0 ||
        (ret = avfilter_fovea_convert(&s->converters[input], *frame, &from, &to, "bilinear",
                                      s->params.threads)) < 0)
        return ret;
    *frame = s->converters[input].output;
    return 0;
}

static int map_frame(AVFilterContext *ctx, int input, const AVFrame *frame, FoveaPicture *picture)
{
    StereoDepthContext *s = ctx->priv;
    const int width = s->results.inputs[0].width, height = s->results.inputs[0].height;
    const FoveaRect area = avfilter_fovea_visible_area(frame);
    int ret;

    /* The mapper refuses a frame that is cropped to another size. */
    if (area.width == frame->width && area.height == frame->height &&
        (area.width != width || area.height != height))
        return REJECT(
            ctx,
            "The %s video has changed from %dx%d to %dx%d. Put a scale filter with a fixed size "
            "before this one\n",
            role_of_input(&s->base.diag, input), width, height, area.width, area.height);
    if (!ff_fovea_supports_format(ff_fovea_frame_format(frame)) &&
        (ret = convert_to_supported(s, input, &frame)) < 0)
        return ret;
    return ff_fovea_mapper_map(&s->base.mapper, input, &frame, picture);
}

static int match(AVFilterContext *ctx, const FoveaPairingStep *step,
                 const FoveaStereoMeasures **measures)
{
    StereoDepthContext *s = ctx->priv;
    const int is_pair = s->layout == LAYOUT_PAIR;
    FoveaPicture left, right;
    int ret;

    s->base.diag.frame = step->number;
    if ((ret = map_frame(ctx, left_input(s), step->reference, &left)) < 0)
        return ret;
    if (is_pair && (ret = map_frame(ctx, !left_input(s), step->distorted, &right)) < 0)
        return ret;
    return ff_fovea_error(fovea_stereo_match(s->stereo, &left, is_pair ? &right : NULL, measures));
}

static int draw(StereoDepthContext *s, const AVFrame *frame)
{
    s->drawing.data = frame->data[0];
    s->drawing.stride = frame->linesize[0];
    const int out_of_range = fovea_stereo_draw(s->stereo, &s->drawing);

    s->counts.out_of_range_pixels += FFMAX(out_of_range, 0);
    return ff_fovea_error(out_of_range);
}

static int draw_points(AVFilterContext *ctx, float *points, ptrdiff_t stride)
{
    const StereoDepthContext *s = ctx->priv;

    return fovea_stereo_draw(s->stereo,
                             &(FoveaStereoDrawing){ FOVEA_STEREO_DRAWING_INIT, FOVEA_STEREO_POINTS,
                                                    .data = points, .stride = stride });
}

static int write_cloud(StereoDepthContext *s, const FoveaPairingStep *step)
{
    const FoveaStereoParams *p = &s->params;
    const FoveaRect left = { p->packing == FOVEA_PACKING_RIGHT_LEFT ? p->width : 0,
                             p->packing == FOVEA_PACKING_RIGHT_ON_TOP ? p->height : 0, p->width,
                             p->height };

    return ff_fovea_cloud_write(&s->cloud, &s->base, step->reference, left, step->number);
}

/* A left frame with no right frame gets no map, but output=source passes it through. */
static int process_step(AVFilterContext *ctx, const FoveaPairingStep *step)
{
    StereoDepthContext *s = ctx->priv;
    const int has_both_views = s->layout != LAYOUT_PAIR || step->distorted;
    const int passthrough = s->output == OUTPUT_SOURCE;
    const FoveaStereoMeasures *measures = NULL;
    int ret;

    if (!has_both_views && !passthrough)
        return 0;
    if (has_both_views && (ret = match(ctx, step, &measures)) < 0)
        return ret;
    if (has_both_views && s->cloud.path && (ret = write_cloud(s, step)) < 0)
        return ret;
    AVFrame *frame = passthrough ? av_frame_clone(step->reference)
                                 : ff_fovea_depth_alloc_frame(ctx->outputs[0], step->reference,
                                                              s->params.width, s->params.height);

    if (!frame)
        return AVERROR(ENOMEM);
    s->end_pts = av_sat_add64(frame->pts, frame->duration);
    ff_fovea_depth_clear(&s->results, frame);
    if (!passthrough && (ret = draw(s, frame)) < 0)
        goto fail;
    if (measures && (ret = ff_stereodepth_record(s, frame, step, measures)) < 0)
        goto fail;
    return ff_filter_frame(ctx->outputs[0], frame);

fail:
    av_frame_free(&frame);
    return ret;
}

static int activate(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    int ret;

    if (ff_fovea_forward_eof_back(ctx))
        return ff_stereodepth_finish(ctx);
    if (!s->stereo && (ret = start(ctx)) < 0)
        return ret;
    return ff_fovea_pull_pair(ctx, &s->pairing, process_step, s->end_pts);
}

static int can_restart(AVFilterContext *ctx)
{
    const StereoDepthContext *s = ctx->priv;

    return !s->base.options.log_path && !s->base.options.gate && !s->cloud.path;
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = ff_stereodepth_finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
    .can_restart = can_restart,
};

static int add_input(AVFilterContext *ctx, const char *name)
{
    return ff_append_inpad(ctx, &(AVFilterPad){ .name = name, .type = AVMEDIA_TYPE_VIDEO });
}

static av_cold int init(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;
    Diagnostics *diag = &s->base.diag;
    int ret;

    if ((ret = ff_fovea_depth_init(ctx, &callbacks, "stereo", "measured")) < 0 ||
        (ret = parse_options(ctx)) < 0 || (ret = check_options(ctx)) < 0)
        return ret;
    s->rig.struct_size = sizeof(s->rig);
    s->drawing.struct_size = sizeof(s->drawing);
    s->drawing.output = s->output;
    s->cloud.draw = draw_points;
    s->pairing.reference_is_first = s->layout != LAYOUT_PAIR || !s->swap;
    s->pairing.passes_reference = s->output == OUTPUT_SOURCE;
    diag->reference_input = !s->pairing.reference_is_first;
    diag->roles[FOVEA_DISTORTED] = "right";
    if (s->layout != LAYOUT_PAIR)
        return add_input(ctx, "default");
    diag->roles[FOVEA_REFERENCE] = "left";
    if ((ret = add_input(ctx, "left")) < 0)
        return ret;
    return add_input(ctx, "right");
}

static av_cold void uninit(AVFilterContext *ctx)
{
    StereoDepthContext *s = ctx->priv;

    ff_fovea_depth_uninit(ctx);
    fovea_stereo_close(&s->stereo);
    ff_fovea_pairing_uninit(&s->pairing);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(s->converters); i++)
        avfilter_fovea_converter_uninit(&s->converters[i]);
    ff_fovea_cloud_uninit(&s->cloud);
    ff_fovea_base_uninit(&s->base);
}

static const AVFilterPad stereodepth_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

const FOVEA_FILTER ff_vf_stereodepth = {
    FOVEA_PUBLIC(name) = "stereodepth",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Compute disparity or depth from stereo video."),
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
