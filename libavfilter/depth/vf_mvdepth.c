/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Computes a depth map for each photograph of a calibrated scene, with libfovea.
 */
#include <float.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavfilter/formats.h"
#include "libavutil/avstring.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "depth_frames.h"
#include "mvdepth.h"

#define OFFSET(x) offsetof(MvDepthContext, x)

// clang-format off
static const AVOption mvdepth_options[] = {
    { "scene",      "folder of a COLMAP model, an .sfm file or a transforms.json",                   OFFSET(scene_path),            AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "output",     "what to output: depth, range, normal, similarity, confidence, color or source", OFFSET(output_name),           AV_OPT_TYPE_STRING, { .str = "depth" }, .flags = FLAGS },
    { "scale",      "multiplier for 16-bit integer output, or 0 for floats",                         OFFSET(scale),                 AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "preset",     "speed and accuracy: fast, balanced or accurate",                                OFFSET(preset_name),           AV_OPT_TYPE_STRING, { .str = "balanced" }, .flags = FLAGS },
    { "downscale",  "divide the width and height of the maps by this factor",                        OFFSET(params.downscale),      AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, FOVEA_MAX_DOWNSCALE, .flags = FLAGS },
    { "neighbours", "number of views to match each view with, or 0 for the preset's",                OFFSET(params.neighbours),     AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, FOVEA_MAX_NEIGHBOURS, .flags = FLAGS },
    { "min_depth",  "nearest depth to search, or 0 to derive it from the sparse points",             OFFSET(params.min_depth),      AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "max_depth",  "farthest depth to search, or 0 to derive it from the sparse points",            OFFSET(params.max_depth),      AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "tile",       "size in pixels of the tiles in which a map is computed",                        OFFSET(params.tile),           AV_OPT_TYPE_INT,    { .i64 = 1024 }, FOVEA_MIN_TILE, FOVEA_MAX_TILE, .flags = FLAGS },
    { "fill",       "keep the depths that other views do not confirm",                               OFFSET(fill),                  AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "log_path",   "log file for per-frame values, or - for standard output",                       OFFSET(base.options.log_path), AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    LOG_FMT_OPTION,
    GATE_OPTIONS("valid.min>0.5"),
    SIDE_DATA_OPTION,
    { "profile",    "print the time spent in each stage",                                            OFFSET(params.profile),        AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    BACKEND_OPTIONS,
    { "calib",      "calibration files of a rig, joined by '|', instead of a scene",                 OFFSET(calib),                 AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(mvdepth, MvDepthContext);

/* A frame that waits for its neighbouring views. It keeps its pixels only for output=source. */
typedef struct Entry {
    AVFrame *frame;
    int view;
} Entry;

/* ---- Setting up ---- */

static int is_rig_file(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && av_match_name(dot + 1, "yaml,yml,xml,conf");
}

static int parse_options(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    const int output = ff_fovea_parse_enum(ctx, "output", s->output_name, OUTPUT_NAMES);
    const int preset = ff_fovea_parse_enum(ctx, "preset", s->preset_name, PRESET_NAMES);

    if ((output | preset) < 0)
        return AVERROR(EINVAL);
    s->output = output;
    s->params.preset = preset;
    if (s->calib && s->scene_path)
        return REJECT(ctx, "Set either scene or calib: each has the cameras and their poses\n");
    s->is_rig = s->calib || (s->scene_path && is_rig_file(s->scene_path));
    if (s->calib)
        FFSWAP(char *, s->calib, s->scene_path);
    if (!s->scene_path)
        return REJECT(ctx, "Set scene to the folder of a COLMAP model, an AliceVision .sfm file or "
                           "a transforms.json\n");
    if (s->scale > 0 && s->output >= FOVEA_MULTIVIEW_COLOR)
        return REJECT(ctx,
                      "scale does not apply to output=color, output=normal or output=source\n");
    return 0;
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const MvDepthContext *s = ctx->priv;
    const enum AVPixelFormat format =
        s->output == FOVEA_MULTIVIEW_NORMAL
            ? AV_PIX_FMT_GBRPF32
            : depth_format(s->output == FOVEA_MULTIVIEW_COLOR, s->scale);
    int ret;

    if (s->output == OUTPUT_SOURCE)
        return ff_fovea_accept_all_formats(cfg_in[0], cfg_out, 1);
    if ((ret = ff_fovea_set_format(cfg_out[0], format)) < 0)
        return ret;
    /*
     * PNG needs big-endian samples. Offer both byte orders, since an auto-inserted scale filter
     * would also resize every map to the size of the first.
     */
    if (format == AV_PIX_FMT_GRAY16 &&
        (ret = ff_add_format(&cfg_out[0]->formats, av_pix_fmt_swap_endianness(format))) < 0)
        return ret;
    return ff_fovea_accept_all_formats(cfg_in[0], NULL, 0);
}

static int config_output(AVFilterLink *outlink)
{
    const MvDepthContext *s = outlink->src->priv;
    AVFilterLink *inlink = outlink->src->inputs[0];

    if (s->output == OUTPUT_SOURCE)
        return ff_fovea_copy_hw_frames_ctx(outlink, inlink);
    outlink->w = map_size(s, ff_fovea_visible_size(inlink).width);
    outlink->h = map_size(s, ff_fovea_visible_size(inlink).height);
    ff_fovea_depth_clean_link(outlink);
    return 0;
}

/* If the first camera has the input's size, the others may have sizes of their own. */
static int open_rig(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    const FoveaRect size = ff_fovea_visible_size(ctx->inputs[0]);
    const FoveaRigParams params = {
        FOVEA_RIG_PARAMS_INIT,        s->scene_path,    size.width, size.height, .kitti_camera = 2,
        .log = ff_fovea_log_callback, .log_opaque = ctx
    };
    FoveaRig rig = { FOVEA_RIG_INIT };
    int status = fovea_rig_read(&rig, &params);
    const int fits = rig.cameras[0].width == size.width && rig.cameras[0].height == size.height;

    for (int i = 0; i < rig.camera_count && status == FOVEA_OK; i++)
        if (!fits || !rig.cameras[i].width)
            status = fovea_camera_resize(&rig.cameras[i], size.width, size.height, params.log, ctx);
    return status < 0 ? status : fovea_scene_from_rig(&s->scene, &rig, params.log, ctx);
}

static int start(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    int ret = ff_fovea_error(
        s->is_rig ? open_rig(ctx)
                  : fovea_scene_open(&s->scene, s->scene_path, ff_fovea_log_callback, ctx));

    if (ret < 0 || (ret = ff_mvdepth_fit_scene(ctx)) < 0 ||
        (ret = ff_fovea_select_device(&s->base)) < 0)
        return ret;
    SET_SOLVER_PARAMS(&s->params, &s->base);
    s->params.scene = s->scene;
    if ((ret = ff_fovea_error(fovea_multiview_open(&s->multiview, &s->params))) < 0 ||
        (ret = ff_mvdepth_open_results(ctx)) < 0 || (ret = ff_mvdepth_init_views(s)) < 0)
        return ret;
    s->base.is_configured = 1;
    return 0;
}

/* ---- Running ---- */

/* Returns a frame with the same size and properties but no pixels, or NULL. */
static AVFrame *clone_props(const AVFrame *frame)
{
    AVFrame *copy = av_frame_alloc();

    if (!copy || av_frame_copy_props(copy, frame) < 0) {
        av_frame_free(&copy);
        return NULL;
    }
    copy->width = avfilter_fovea_visible_area(frame).width;
    copy->height = avfilter_fovea_visible_area(frame).height;
    return copy;
}

static int filter_frame(AVFilterContext *ctx, AVFrame *frame)
{
    MvDepthContext *s = ctx->priv;
    Entry entry;
    int ret;

    if (!s->frames)
        s->first_pts = frame->pts;
    if ((ret = ff_mvdepth_add_frame(s, frame, &entry.view)) < 0) {
        av_frame_free(&frame);
        return ret;
    }
    entry.frame = s->output == OUTPUT_SOURCE ? av_frame_clone(frame) : clone_props(frame);
    av_frame_free(&frame);
    if (!entry.frame)
        return AVERROR(ENOMEM);
    if ((ret = av_fifo_write(s->queue, &entry, 1)) < 0)
        av_frame_free(&entry.frame);
    return ret;
}

static int on_eof(AVFilterContext *ctx)
{
    const MvDepthContext *s = ctx->priv;
    int ret = ff_mvdepth_check_count(s);

    if (ret < 0 || (ret = ff_fovea_error(fovea_multiview_check_agreement(s->multiview))) < 0)
        return ret;
    return ff_mvdepth_finish(ctx);
}

static int activate(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    Entry entry;
    int ret;

    if (!s->scene && (ret = start(ctx)) < 0)
        return ret;
    if (ff_fovea_forward_eof_back(ctx))
        return ff_mvdepth_finish(ctx);
    if (av_fifo_peek(s->queue, &entry, 1, 0) >= 0 &&
        (entry.view < 0 || ff_mvdepth_is_ready(s, entry.view))) {
        av_fifo_drain2(s->queue, 1);
        ff_filter_set_ready(ctx, 100);
        return ff_mvdepth_send(ctx, entry.frame, entry.view);
    }
    return ff_fovea_pull_frame(ctx, filter_frame, on_eof);
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = ff_mvdepth_finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
};

static av_cold int init(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    int ret;

    if ((ret = ff_fovea_depth_init(ctx, &callbacks, "input", "solved")) < 0 ||
        (ret = parse_options(ctx)) < 0)
        return ret;
    s->queue = av_fifo_alloc2(1, sizeof(Entry), AV_FIFO_FLAG_AUTO_GROW);
    if (!s->queue)
        return AVERROR(ENOMEM);
    av_fifo_auto_grow_limit(s->queue, INT_MAX);
    return 0;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;

    ff_fovea_depth_uninit(ctx);
    for (Entry entry; s->queue && av_fifo_read(s->queue, &entry, 1) >= 0;)
        av_frame_free(&entry.frame);
    av_fifo_freep2(&s->queue);
    ff_mvdepth_free_views(s);
    fovea_multiview_close(&s->multiview);
    fovea_scene_close(&s->scene);
    avfilter_fovea_converter_uninit(&s->converter);
    ff_fovea_base_uninit(&s->base);
}

static const AVFilterPad mvdepth_inputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad mvdepth_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

const FOVEA_FILTER ff_vf_mvdepth = {
    FOVEA_PUBLIC(name) = "mvdepth",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Compute depth maps for the views of a calibrated scene."),
    FOVEA_PUBLIC(priv_class) = &mvdepth_class,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(MvDepthContext),
    .init = init,
    .uninit = uninit,
    .activate = ff_fovea_activate,
    FILTER_INPUTS(mvdepth_inputs),
    FILTER_OUTPUTS(mvdepth_outputs),
    FILTER_QUERY_FUNC2(query_formats),
};
