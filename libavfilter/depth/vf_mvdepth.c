/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Gives each photograph of a calibrated scene a depth map, with libfovea.
 */
#include <float.h>
#include <math.h>

#include "libavfilter/filters.h"
#include "libavfilter/formats.h"
#include "libavutil/bswap.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "depth_frames.h"
#include "mvdepth.h"

#define OFFSET(x) offsetof(MvDepthContext, x)
#define FLAGS     (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

// clang-format off
static const AVOption mvdepth_options[] = {
    { "scene",      "folder of a COLMAP model, or an AliceVision .sfm file",                  OFFSET(scene_path),         AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "output",     "depth, range, normal, similarity, confidence, color or source",          OFFSET(output_name),        AV_OPT_TYPE_STRING, { .str = "depth" }, .flags = FLAGS },
    { "scale",      "0 for floats, or the factor from a value to a 16-bit word",              OFFSET(scale),              AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "preset",     "fast, balanced or accurate",                                             OFFSET(preset_name),        AV_OPT_TYPE_STRING, { .str = "balanced" }, .flags = FLAGS },
    { "downscale",  "make the maps so many times smaller",                                    OFFSET(params.downscale),   AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, FOVEA_MAX_DOWNSCALE, .flags = FLAGS },
    { "neighbours", "views to compare each with, or 0 for the preset's number",               OFFSET(params.neighbours),  AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, FOVEA_MAX_NEIGHBOURS, .flags = FLAGS },
    { "min_depth",  "nearest depth to search, or 0 to go by the sparse points",               OFFSET(params.min_depth),   AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "max_depth",  "the same for the farthest",                                              OFFSET(params.max_depth),   AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "tile",       "side of the part of a map that is swept at once",                        OFFSET(params.tile),        AV_OPT_TYPE_INT,    { .i64 = 1024 }, FOVEA_MIN_TILE, FOVEA_MAX_TILE, .flags = FLAGS },
    { "fill",       "keep the depths that other views do not confirm",                        OFFSET(fill),               AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "log_path",   "file for each frame's values, or - for standard output",                 OFFSET(results.log_path),   AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "log_fmt",    "json, xml, csv, sub or jsonl (default: by the extension, or json)",      OFFSET(results.log_fmt),    AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "gate",       "conditions joined by '|' that fail the run, as in valid.min>0.5",        OFFSET(results.gates.gate),       AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "allow",      "defects that do not fail the gate, joined by '|'; or all",               OFFSET(results.gates.allow),       AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "side_data",  "none, or sei to attach the values",                                      OFFSET(side_data_name),     AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { "profile",    "print the time spent in each stage",                                     OFFSET(params.profile),     AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "backend",    "auto (where the frames are), cpu, cuda, vulkan or opencl",               OFFSET(backend_name),       AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "device",     "the back end's device, as 'fovea doctor' numbers them, or -1 for any",   OFFSET(device),             AV_OPT_TYPE_INT,    { .i64 = -1 }, -1, INT_MAX, .flags = FLAGS },
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(mvdepth, MvDepthContext, results.gates);

enum {
    MIN,
    MAX,
    MEAN,
    P1,
    P99,
    VALID,
    SERIES
};

/* A frame that waits for its neighbours. It has its pixels only if they are to be passed on. */
typedef struct Entry {
    AVFrame *frame;
    int view;
} Entry;

/* ---- Setting up ---- */

static const char *conflict_of(const MvDepthContext *s)
{
    if (!s->scene_path)
        return "Set scene to the folder of a COLMAP model, or to an AliceVision .sfm file";
    if (s->scale > 0 && s->output >= FOVEA_MULTIVIEW_COLOR)
        return "scale is not for output=color, output=normal or output=source";
    if (s->results.log_fmt && !s->results.log_path)
        return "log_fmt is set but log_path is not";
    if (s->device >= 0 && s->backend <= FOVEA_BACKEND_CPU)
        return "device is set, but backend does not name a GPU's";
    return NULL;
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const MvDepthContext *s = ctx->priv;
    const enum AVPixelFormat format =
        s->output == FOVEA_MULTIVIEW_NORMAL
            ? AV_PIX_FMT_GBRPF32
            : depth_format(s->output == FOVEA_MULTIVIEW_COLOR, s->scale);
    const int passes = s->output == OUTPUT_SOURCE;
    int ret = passes ? 0 : ff_fovea_set_format(cfg_out[0], format);

    /* PNG wants the other byte order. A scale filter for that would give all maps the first one's
     * size. */
    if (ret >= 0 && !passes && format == AV_PIX_FMT_GRAY16)
        ret = ff_add_format(&cfg_out[0]->formats, av_pix_fmt_swap_endianness(format));
    return ret < 0 ? ret : ff_fovea_accept_all_formats(cfg_in[0], cfg_out, passes);
}

static int shrunk(const MvDepthContext *s, int side)
{
    return FFMAX(side / s->params.downscale, 1);
}

static int config_output(AVFilterLink *outlink)
{
    const MvDepthContext *s = outlink->src->priv;
    AVFilterLink *inlink = outlink->src->inputs[0];

    if (s->output == OUTPUT_SOURCE)
        return av_buffer_replace(&ff_filter_link(outlink)->hw_frames_ctx,
                                 ff_filter_link(inlink)->hw_frames_ctx);
    outlink->w = shrunk(s, inlink->w);
    outlink->h = shrunk(s, inlink->h);
    ff_fovea_depth_clean_link(outlink);
    return 0;
}

static int open_results(AVFilterContext *ctx)
{
    static const char *const names[SERIES + 1] = { "min", "max", "mean", "p1", "p99", "valid" };
    MvDepthContext *s = ctx->priv;
    const FoveaMultiviewInfo *info = fovea_multiview_info(s->multiview);
    FoveaLedgerParams params = { FOVEA_LEDGER_PARAMS_INIT,     .series = names,
                                 .lead_series = VALID,         .width = ctx->outputs[0]->w,
                                 .height = ctx->outputs[0]->h, .backend = info->backend,
                                 .device = info->device };

    s->results.inputs[0] = ff_fovea_describe_link(ctx->inputs[0], "input");
    return ff_fovea_depth_open(&s->results, &params);
}

static int start(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    int ret =
        ff_fovea_error(fovea_scene_open(&s->scene, s->scene_path, ff_fovea_log_callback, ctx));

    if (ret < 0 || (ret = ff_fovea_mapper_select_device(&s->mapper, s->backend, s->device)) < 0)
        return ret;
    s->params.struct_size = sizeof(s->params);
    s->params.scene = s->scene;
    s->params.threads = ff_fovea_threads(ctx);
    s->params.cpu = ff_fovea_cpu_level();
    s->params.device = mapper_device(&s->mapper);
    s->params.log = ff_fovea_log_callback;
    s->params.log_opaque = s->results.diag.ctx;
    if ((ret = ff_fovea_error(fovea_multiview_open(&s->multiview, &s->params))) < 0 ||
        (ret = open_results(ctx)) < 0)
        return ret;
    return ff_mvdepth_count_users(s);
}

/* ---- Running ---- */

/* Takes the frame. */
static int take_frame(AVFilterContext *ctx, AVFrame *frame)
{
    MvDepthContext *s = ctx->priv;
    Entry entry = { s->output == OUTPUT_SOURCE ? av_frame_clone(frame) : av_frame_alloc(), 0 };
    int ret = entry.frame ? ff_mvdepth_take(s, frame, &entry.view) : AVERROR(ENOMEM);

    s->first_pts = s->frames > 1 ? s->first_pts : frame->pts;
    if (ret >= 0 && s->output != OUTPUT_SOURCE) {
        entry.frame->width = frame->width;
        entry.frame->height = frame->height;
        ret = av_frame_copy_props(entry.frame, frame);
    }
    if (ret < 0 || (ret = av_fifo_write(s->waiting, &entry, 1)) < 0)
        av_frame_free(&entry.frame);
    av_frame_free(&frame);
    return ret;
}

static void draw_nothing(const MvDepthContext *s, const AVFrame *frame)
{
    const int is_nan = av_pix_fmt_desc_get(frame->format)->flags & AV_PIX_FMT_FLAG_FLOAT &&
                       s->output != FOVEA_MULTIVIEW_CONFIDENCE;

    for (int i = 0; frame->data[i]; i++) {
        memset(frame->data[i], 0, (size_t)frame->height * frame->linesize[i]);
        for (int y = 0; is_nan && y < frame->height; y++)
            for (int x = 0; x < frame->width; x++)
                ((float *)(frame->data[i] + y * frame->linesize[i]))[x] = NAN;
    }
}

static int draw(MvDepthContext *s, int view, const FoveaDepthMap *map, const AVFrame *frame)
{
    const AVComponentDescriptor *components = av_pix_fmt_desc_get(frame->format)->comp;
    FoveaMultiviewDrawing drawing = { FOVEA_MULTIVIEW_DRAWING_INIT, .output = s->output,
                                      .scale = s->scale };

    for (size_t i = 0; i < FF_ARRAY_ELEMS(drawing.data); i++) {
        drawing.data[i] = frame->data[components[i].plane];
        drawing.stride[i] = frame->linesize[components[i].plane];
    }
    const int unfit = fovea_multiview_draw(s->multiview, view, map, &drawing);

    for (int y = 0;
         frame->format == av_pix_fmt_swap_endianness(AV_PIX_FMT_GRAY16) && y < frame->height; y++) {
        uint16_t *row = (uint16_t *)(frame->data[0] + y * frame->linesize[0]);

        for (int x = 0; x < frame->width; x++)
            row[x] = av_bswap16(row[x]);
    }
    s->out_of_range_pixels += FFMAX(unfit, 0);
    return ff_fovea_error(unfit);
}

/* Draws the map, unless the frame is the source, and labels it. */
static int complete(AVFilterContext *ctx, int view, AVFrame *frame)
{
    MvDepthContext *s = ctx->priv;
    const int draws = s->output != OUTPUT_SOURCE;
    const double seconds =
        ((double)frame->pts - (double)s->first_pts) * av_q2d(ctx->inputs[0]->time_base);
    FoveaDepthMap map = { NULL, NULL };
    FoveaRange range = { NAN, NAN, NAN, NAN, NAN };
    double valid = 0;
    int ret = 0;

    if (draws)
        ff_fovea_diagnose_lossy_output(
            &s->results.diag, ctx->outputs[0], frame->width, frame->height,
            s->output > FOVEA_MULTIVIEW_RANGE && s->output != FOVEA_MULTIVIEW_NORMAL);
    if (view < 0 && draws)
        draw_nothing(s, frame);
    if (view >= 0 && (ret = ff_mvdepth_solve(s, view, &map)) >= 0 &&
        (ret = ff_fovea_error(fovea_multiview_measure(s->multiview, view, &map, &valid, &range))) >=
            0 &&
        draws)
        ret = draw(s, view, &map, frame);
    av_free(map.depth);
    const double values[SERIES] = { range.min, range.max, range.mean, range.p1, range.p99, valid };

    return ret < 0 ? ret : ff_fovea_depth_add(&s->results, frame, s->results.rows, seconds, values);
}

/* Takes the entry's frame. */
static int send(AVFilterContext *ctx, Entry entry)
{
    const MvDepthContext *s = ctx->priv;
    AVFrame *frame = entry.frame;

    if (s->output != OUTPUT_SOURCE) {
        frame = ff_fovea_depth_alloc_frame(ctx->outputs[0], frame, shrunk(s, frame->width),
                                     shrunk(s, frame->height));
        av_frame_free(&entry.frame);
    }
    const int ret = frame ? complete(ctx, entry.view, frame) : AVERROR(ENOMEM);

    if (ret < 0)
        av_frame_free(&frame);
    return ret < 0 ? ret : ff_filter_frame(ctx->outputs[0], frame);
}

static int finish(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    if (s->results.rows) {
        const FoveaMultiviewInfo *info = fovea_multiview_info(s->multiview);

        s->results.inputs[0].frames = s->frames;
        ff_fovea_diagnose_out_of_range(&s->results.diag, s->out_of_range_pixels, s->scale);
        ff_fovea_log_run(&s->results.diag, 0, "Made", s->results.rows, "maps", info->backend,
                         info->device, info->cpu, info->threads);
        fovea_multiview_log_profile(s->multiview);
    }
    return ff_fovea_depth_finish(&s->results);
}

static int end_input(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    const int ret = ff_mvdepth_check_count(s);

    return ret < 0 ? ret : finish(ctx);
}

static int advance(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;
    AVFilterLink *inlink = ctx->inputs[0], *outlink = ctx->outputs[0];
    const int ret = s->scene ? 0 : start(ctx);
    Entry entry;

    if (ret < 0)
        return ret;
    if (ff_outlink_get_status(outlink)) {
        ff_inlink_set_status(inlink, AVERROR_EOF);
        return finish(ctx);
    }
    if (av_fifo_peek(s->waiting, &entry, 1, 0) >= 0 &&
        (entry.view < 0 || ff_mvdepth_is_ready(s, entry.view))) {
        av_fifo_drain2(s->waiting, 1);
        ff_filter_set_ready(ctx, 100);
        return send(ctx, entry);
    }
    return ff_fovea_pull_frame(ctx, take_frame, end_input);
}

static const FilterCallbacks callbacks = {
    .advance = advance,
    .finish = finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
};

static av_cold int init(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;

    if (ff_fovea_depth_init(&s->results, &callbacks) < 0)
        return AVERROR(ENOMEM);
    const int output = ff_fovea_parse_enum(ctx, "output", s->output_name, OUTPUT_NAMES);
    const int preset = ff_fovea_parse_enum(ctx, "preset", s->preset_name, PRESET_NAMES);
    const int side_data = ff_fovea_parse_enum(ctx, "side_data", s->side_data_name, "none,sei");
    const int backend = ff_fovea_parse_enum(ctx, "backend", s->backend_name, BACKEND_NAMES);

    if ((output | preset | side_data | backend) < 0)
        return AVERROR(EINVAL);
    s->output = output;
    s->params.preset = preset;
    s->results.with_sei = side_data;
    s->backend = BACKEND_AUTO + backend;
    if (conflict_of(s)) {
        av_log(ctx, AV_LOG_ERROR, "%s\n", conflict_of(s));
        return AVERROR(EINVAL);
    }
    s->results.diag = (Diagnostics){
        .ctx = ctx, .nb_renditions = 1, .roles[FOVEA_REFERENCE] = "input", .done = "solved"
    };
    s->mapper.diag = &s->results.diag;
    s->waiting = av_fifo_alloc2(1, sizeof(Entry), AV_FIFO_FLAG_AUTO_GROW);
    if (!s->waiting)
        return AVERROR(ENOMEM);
    av_fifo_auto_grow_limit(s->waiting, INT_MAX);
    return 0;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    MvDepthContext *s = ctx->priv;

    ff_fovea_end_run(ctx);
    ff_fovea_depth_uninit(&s->results);
    for (Entry entry; s->waiting && av_fifo_read(s->waiting, &entry, 1) >= 0;)
        av_frame_free(&entry.frame);
    av_fifo_freep2(&s->waiting);
    ff_mvdepth_free_views(s);
    fovea_multiview_close(&s->multiview);
    fovea_scene_close(&s->scene);
    avfilter_fovea_converter_uninit(&s->readable);
    ff_fovea_mapper_uninit(&s->mapper);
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
        NULL_IF_CONFIG_SMALL("Find depth in the views of a calibrated scene."),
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
