/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Scores, watches or finds the pose between a LiDAR and a camera of depths, with libfovea.
 */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"
#include "libavutil/eval.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "depth_frames.h"
#include "lidarcalib.h"

#define OFFSET(x) offsetof(LidarCalibContext, x)
#define FLAGS     (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

// clang-format off
static const AVOption lidarcalib_options[] = {
    { "scans",        "pattern of the scans' files, as in velodyne/%06d.bin",                  OFFSET(scans),                    AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "calib",        "KITTI's calibration, or an earlier result",                             OFFSET(calib),                    AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "pose",         "twelve numbers joined by '|': the rows of [R t], LiDAR to camera",      OFFSET(pose_words),               AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "mode",         "score, monitor or solve",                                               OFFSET(mode_name),                AV_OPT_TYPE_STRING, { .str = "score" }, .flags = FLAGS },
    { "objective",    "metric or classic",                                                     OFFSET(objective_name),           AV_OPT_TYPE_STRING, { .str = "metric" }, .flags = FLAGS },
    { "holdout",      "keep one frame in so many out of the fit, to check it; or none",        OFFSET(holdout_name),             AV_OPT_TYPE_STRING, { .str = "5" }, .flags = FLAGS },
    { "overlay",      "draw the projected points over the depths",                             OFFSET(overlay),                  AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "depth_scale",  "what a metre is in gray16",                                             OFFSET(depth_scale),              AV_OPT_TYPE_DOUBLE, { .dbl = 256 }, FLT_MIN, FLT_MAX, .flags = FLAGS },
    { "start_number", "number of the first frame's scan",                                      OFFSET(start_number),             AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, INT_MAX, .flags = FLAGS },
    { "camera",       "which of a KITTI file's cameras the depths are of",                     OFFSET(calibration.kitti_camera), AV_OPT_TYPE_INT,    { .i64 = 2 }, 0, 3, .flags = FLAGS },
    { "min_depth",    "nearest depth that counts (default: 4 m)",                              OFFSET(params.min_depth),         AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "max_depth",    "farthest depth that counts (default: 80 m)",                            OFFSET(params.max_depth),         AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "window",       "frames in the monitor's refit",                                         OFFSET(window),                   AV_OPT_TYPE_INT,    { .i64 = 4 }, 1, MAX_KEPT, .flags = FLAGS },
    { "max_drift",    "degrees past which the monitor raises its alarm",                       OFFSET(max_drift),                AV_OPT_TYPE_DOUBLE, { .dbl = 0.5 }, 0, 180, .flags = FLAGS },
    { "max_frames",   "most frames that the fit keeps",                                        OFFSET(max_frames),               AV_OPT_TYPE_INT,    { .i64 = 32 }, 2, MAX_KEPT, .flags = FLAGS },
    { "log_path",     "file for the fit or for each frame's values; - is standard output",     OFFSET(results.log_path),         AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "log_fmt",      "json, xml, csv, sub or jsonl (default: by the extension, or json)",     OFFSET(results.log_fmt),          AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "gate",         "conditions joined by '|' that fail the run, as in drift_deg.max<0.5",   OFFSET(results.gates.gate),             AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "allow",        "defects that do not fail the gate, joined by '|'; or all",              OFFSET(results.gates.allow),             AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "side_data",    "none, or sei to attach the values",                                     OFFSET(side_data_name),           AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { "profile",      "print the time spent in each stage",                                    OFFSET(params.profile),           AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "backend",      "auto (where the frames are), cpu, cuda, vulkan or opencl",              OFFSET(backend_name),             AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "device",       "the back end's device, as 'fovea doctor' numbers them, or -1 for any",  OFFSET(device),                   AV_OPT_TYPE_INT,    { .i64 = -1 }, -1, INT_MAX, .flags = FLAGS },
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(lidarcalib, LidarCalibContext, results.gates);

/* The last two are the monitor's. */
enum {
    MI,
    NMI,
    PROJECTED,
    PAIRS,
    DRIFT_DEG,
    ALARM,
    SERIES
};

/* ---- Setting up ---- */

static int parse_options(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    const int mode = ff_fovea_parse_enum(ctx, "mode", s->mode_name, MODE_NAMES);
    const int objective =
        ff_fovea_parse_enum(ctx, "objective", s->objective_name, "metric,classic");
    const int side_data = ff_fovea_parse_enum(ctx, "side_data", s->side_data_name, "none,sei");
    const int backend = ff_fovea_parse_enum(ctx, "backend", s->backend_name, BACKEND_NAMES);

    if ((mode | objective | side_data | backend) < 0)
        return AVERROR(EINVAL);
    s->mode = mode;
    s->params.objective = objective;
    s->results.with_sei = side_data;
    s->backend = BACKEND_AUTO + backend;
    return 0;
}

/* These two return whether the option is sound. */
static int parse_holdout(LidarCalibContext *s)
{
    char *end = NULL;

    s->holdout = (int)av_clip64(strtol(s->holdout_name, &end, 10), 0, INT_MAX);
    return !av_strcasecmp(s->holdout_name, "none") || (!*end && s->holdout >= 2);
}

static int parse_pose(FoveaPose *pose, const char *words)
{
    for (int i = 0; i < 12; i++) {
        char *end = NULL;
        const double value = av_strtod(words, &end);

        *(i % 4 < 3 ? &pose->rotation[i / 4][i % 4] : &pose->translation[i / 4]) = value;
        if (end == words || end[strspn(end, " ")] != (i < 11 ? '|' : 0))
            return 0;
        words = end + strspn(end, " ") + 1;
    }
    return 1;
}

static int is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* `calib` can be the folder of KITTI's two files. */
static int is_calibration(const char *path, const char *calib)
{
    char *copy = av_strdup(path);
    const int is_inside =
        copy && av_match_name(av_basename(path), "calib_cam_to_cam.txt,calib_velo_to_cam.txt") &&
        is_same_file(av_dirname(copy), calib);

    av_free(copy);
    return is_inside || is_same_file(path, calib);
}

static const char *conflict_of(LidarCalibContext *s)
{
    const DepthResults *a = &s->results;

    if (!s->scans || !s->calib)
        return "Set scans to a pattern of files, such as velodyne/%06d.bin, and calib to the "
               "camera's calibration";
    if (!parse_holdout(s))
        return "holdout takes a number from 2, to keep one frame in so many out of the fit, or "
               "none";
    if (s->pose_words && !parse_pose(&s->calibration.pose, s->pose_words))
        return "pose takes twelve numbers joined by '|': the rows of [R t], from the LiDAR to the "
               "camera";
    if (a->log_fmt && !a->log_path)
        return "log_fmt is set but log_path is not";
    if (a->log_path && is_calibration(a->log_path, s->calib))
        return "log_path is the file that calib names, which would be lost. Choose another";
    if (s->mode == MODE_SOLVE &&
        (a->gates.gate || (a->log_fmt && av_strcasecmp(a->log_fmt, "json"))))
        return "mode=solve takes no gate, and its result is JSON. A fit that fails makes the run "
               "fail";
    if (s->device >= 0 && s->backend <= FOVEA_BACKEND_CPU)
        return "device is set, but backend does not name a GPU's";
    return NULL;
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const LidarCalibContext *s = ctx->priv;
    const int ret = s->overlay ? ff_fovea_set_format(cfg_out[0], AV_PIX_FMT_RGB24) : 0;

    return ret < 0 ? ret : ff_fovea_accept_all_formats(cfg_in[0], cfg_out, !s->overlay);
}

static int config_output(AVFilterLink *outlink)
{
    const LidarCalibContext *s = outlink->src->priv;

    return s->overlay ? 0
                      : av_buffer_replace(&ff_filter_link(outlink)->hw_frames_ctx,
                                          ff_filter_link(outlink->src->inputs[0])->hw_frames_ctx);
}

static int is_resized(const AVFilterLink *link)
{
    for (; link->src->nb_inputs; link = link->src->inputs[0])
        if (av_match_name(link->src->filter->name, "scale,zscale,crop,pad") &&
            (link->w != link->src->inputs[0]->w || link->h != link->src->inputs[0]->h))
            return 1;
    return 0;
}

static int read_calibration(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    FoveaLidarCalibration *c = &s->calibration;
    const AVFilterLink *link = ctx->inputs[0];
    const FoveaPose given = c->pose;

    c->struct_size = sizeof(*c);
    const int status = fovea_lidar_read_calibration(c, s->calib, ff_fovea_log_callback, ctx);

    if (status < 0)
        return ff_fovea_error(status);
    if (c->width && (c->width != link->w || c->height != link->h)) {
        av_log(ctx, AV_LOG_ERROR,
               "The calibration '%s' is of %dx%d pixels, and the depth maps have %dx%d\n", s->calib,
               c->width, c->height, link->w, link->h);
        return AVERROR(EINVAL);
    }
    if (!c->width && (is_resized(link) || fabs(c->cx / link->w - 0.5) > 0.04 ||
                      fabs(c->cy / link->h - 0.5) > 0.1))
        DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_CALIBRATION_SIZE_UNKNOWN, 0, FOVEA_WHOLE_VIDEO,
                 link->w, link->h, c->cx, c->cy);
    if (c->kitti_camera >= 0)
        DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_KITTI_CAMERA, 0, FOVEA_WHOLE_VIDEO,
                 c->kitti_camera);
    c->width = link->w;
    c->height = link->h;
    c->has_pose |= s->pose_words != NULL;
    c->pose = s->pose_words ? given : c->pose;
    return 0;
}

static int open_results(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    const char *const names[SERIES + 1] = {
        "mi", "nmi", "projected", "pairs", s->mode == MODE_MONITOR ? "drift_deg" : NULL, "alarm"
    };
    const FoveaLidarInfo *info = fovea_lidar_info(s->lidar);
    FoveaLedgerParams params = { FOVEA_LEDGER_PARAMS_INIT,
                                 .series = names,
                                 .lead_series = NMI,
                                 .width = s->calibration.width,
                                 .height = s->calibration.height,
                                 .backend = info->backend,
                                 .device = info->device };

    if (s->mode == MODE_SOLVE)
        FFSWAP(char *, s->result_path, s->results.log_path);
    const FoveaOutputParams result = { FOVEA_OUTPUT_PARAMS_INIT, s->result_path, FOVEA_OUTPUT_POSE,
                                       .log = ff_fovea_log_callback, .log_opaque = ctx };
    const int status = s->result_path ? fovea_output_open(&s->result, &result) : FOVEA_OK;

    if (status < 0)
        return ff_fovea_error(status);
    s->results.inputs[0] = ff_fovea_describe_link(ctx->inputs[0], "depth");
    return ff_fovea_depth_open(&s->results, &params);
}

static int start(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    int ret = ff_lidarcalib_check_input(ctx);

    if (ret < 0 || (ret = read_calibration(ctx)) < 0 ||
        (ret = ff_fovea_mapper_select_device(&s->mapper, s->backend, s->device)) < 0)
        return ret;
    s->params.struct_size = sizeof(s->params);
    s->params.calibration = &s->calibration;
    s->params.threads = ff_fovea_threads(ctx);
    s->params.cpu = ff_fovea_cpu_level();
    s->params.device = mapper_device(&s->mapper);
    s->params.log = ff_fovea_log_callback;
    s->params.log_opaque = s->results.diag.ctx;
    if ((ret = ff_fovea_error(fovea_lidar_open(&s->lidar, &s->params))) < 0 ||
        (ret = open_results(ctx)) < 0)
        return ret;
    s->depths = av_malloc_array(s->calibration.height, s->calibration.width * sizeof(float));
    s->results.life.is_configured = s->depths != NULL;
    return s->depths ? 0 : AVERROR(ENOMEM);
}

/* ---- Running ---- */

static int draw_overlay(AVFilterContext *ctx, AVFrame **frame)
{
    LidarCalibContext *s = ctx->priv;
    AVFrame *picture =
        ff_fovea_depth_alloc_frame(ctx->outputs[0], *frame, (*frame)->width, (*frame)->height);

    av_frame_free(frame);
    *frame = picture;
    return picture ? ff_fovea_error(fovea_lidar_draw(s->lidar, s->slots[s->kept], picture->data[0],
                                                     picture->linesize[0]))
                   : AVERROR(ENOMEM);
}

static int label(LidarCalibContext *s, AVFrame *frame, const FoveaLidarScore *score, double seconds)
{
    double drift = NAN;
    const int status = s->mode == MODE_MONITOR && score->frames
                           ? fovea_lidar_drift(s->lidar, s->slots, s->kept, &drift)
                           : FOVEA_OK;
    const int is_alarm = drift > s->max_drift;
    const double values[SERIES] = { score->mi,
                                    score->nmi,
                                    (double)score->projected,
                                    (double)score->pairs,
                                    drift,
                                    isnan(drift) ? drift : is_alarm };

    if (s->mode == MODE_MONITOR ? isnan(drift) : !score->frames)
        fovea_count_frame(&s->skipped, &s->skipped_frames, s->results.rows);
    if (is_alarm && !s->alarms++)
        DIAGNOSE(&s->results.diag, FOVEA_DIAGNOSTIC_RIG_DRIFTED, 0, current_frame(&s->results.diag),
                 s->results.rows, drift);
    return status < 0 ? ff_fovea_error(status)
                      : ff_fovea_depth_add(&s->results, frame, s->results.rows, seconds, values);
}

/* Takes the frame. */
static int take_frame(AVFilterContext *ctx, AVFrame *frame)
{
    LidarCalibContext *s = ctx->priv;
    FoveaLidarScore score = { .frames = 0 };

    s->results.diag.frame = s->results.rows;
    int ret = ff_lidarcalib_take(s, frame, &score);

    s->first_pts = s->results.rows ? s->first_pts : frame->pts;
    const double seconds =
        ((double)frame->pts - (double)s->first_pts) * av_q2d(ctx->inputs[0]->time_base);

    if (ret >= 0 && s->overlay)
        ret = draw_overlay(ctx, &frame);
    if (ret >= 0) {
        ff_lidarcalib_keep(s);
        ret = label(s, frame, &score, seconds);
    }
    if (ret < 0)
        av_frame_free(&frame);
    return ret < 0 ? ret : ff_filter_frame(ctx->outputs[0], frame);
}

static int finish(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    const FoveaLidarInfo *info = fovea_lidar_info(s->lidar);
    DepthResults *a = &s->results;

    a->inputs[0].frames = a->rows;
    if (!a->rows) {
        ff_fovea_log(&a->diag, 0, AV_LOG_ERROR, "Nothing to score: the depth video has no frames");
        return AVERROR(EINVAL);
    }
    if (s->mode != MODE_SOLVE &&
        (s->skipped == a->rows || (a->gates.gate && 2 * s->skipped > a->rows))) {
        ff_fovea_log(&a->diag, 0, AV_LOG_ERROR,
                     "%" PRId64 " of %" PRId64
                     " frames could not be measured: too few of their points meet a depth that "
                     "tells anything. Check the pose with overlay=1, and depth_scale",
                     s->skipped, a->rows);
        return AVERROR(EINVAL);
    }
    if (s->skipped)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_FRAMES_UNMEASURED, 0, s->skipped_frames, s->skipped,
                 a->rows);
    fovea_ledger_count_unmatched(a->ledger, s->skipped, 0);
    if (ff_fovea_depth_pool(a, MI, FOVEA_POOL_MAX) == 0)
        DIAGNOSE(&a->diag, FOVEA_DIAGNOSTIC_SCORES_ALL_ZERO, 0, FOVEA_WHOLE_VIDEO);
    ff_fovea_log_run(&a->diag, 0, "Scored", a->rows, "frames", info->backend, info->device,
                     info->cpu, info->threads);
    int ret = ff_fovea_depth_finish(a);

    if (ret >= 0 && s->mode == MODE_SOLVE)
        ret = ff_lidarcalib_fit(s);
    fovea_lidar_log_profile(s->lidar);
    return ret;
}

static int end_input(AVFilterContext *ctx)
{
    return finish(ctx);
}

static int advance(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    AVFilterLink *inlink = ctx->inputs[0], *outlink = ctx->outputs[0];
    const int ret = s->depths ? 0 : start(ctx);

    if (ret < 0)
        return ret;
    if (ff_outlink_get_status(outlink)) {
        ff_inlink_set_status(inlink, AVERROR_EOF);
        return finish(ctx);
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
    LidarCalibContext *s = ctx->priv;

    if (ff_fovea_depth_init(&s->results, &callbacks) < 0)
        return AVERROR(ENOMEM);
    const int ret = parse_options(ctx);

    if (ret < 0)
        return ret;
    if (conflict_of(s)) {
        av_log(ctx, AV_LOG_ERROR, "%s\n", conflict_of(s));
        return AVERROR(EINVAL);
    }
    s->results.diag = (Diagnostics){
        .ctx = ctx, .nb_renditions = 1, .roles[FOVEA_REFERENCE] = "depth", .done = "scored"
    };
    s->mapper.diag = &s->results.diag;
    s->spacing = 1;
    for (int i = 0; i < FOVEA_LIDAR_SLOTS; i++)
        s->slots[i] = i;
    return 0;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;

    ff_fovea_end_run(ctx);
    ff_fovea_depth_uninit(&s->results);
    fovea_lidar_close(&s->lidar);
    av_freep(&s->depths);
    fovea_output_discard(&s->result);
    av_freep(&s->result_path);
    ff_fovea_mapper_uninit(&s->mapper);
}

static const AVFilterPad lidarcalib_inputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad lidarcalib_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

const FOVEA_FILTER ff_vf_lidarcalib = {
    FOVEA_PUBLIC(name) = "lidarcalib",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Calibrate a LiDAR against a camera's depths, or watch for drift."),
    FOVEA_PUBLIC(priv_class) = &lidarcalib_class,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(LidarCalibContext),
    .init = init,
    .uninit = uninit,
    .activate = ff_fovea_activate,
    FILTER_INPUTS(lidarcalib_inputs),
    FILTER_OUTPUTS(lidarcalib_outputs),
    FILTER_QUERY_FUNC2(query_formats),
};
