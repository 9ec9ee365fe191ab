/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Scores, monitors or solves the extrinsic calibration between a LiDAR and a depth camera.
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

// clang-format off
static const AVOption lidarcalib_options[] = {
    { "scans",        "the scans: a folder, a glob, or a pattern such as velodyne/%06d.bin",    OFFSET(scans),                    AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "calib",        "calibration files joined by '|', or the result of an earlier mode=solve",OFFSET(calib),                    AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "pose",         "twelve numbers joined by '|': the rows of [R t], LiDAR to camera",       OFFSET(pose_text),                AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "mode",         "what to do with the pose: score, monitor or solve",                      OFFSET(mode_name),                AV_OPT_TYPE_STRING, { .str = "score" }, .flags = FLAGS },
    { "objective",    "objective function: metric, classic, relative, or auto (by the source)", OFFSET(objective_name),           AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "holdout",      "hold out every Nth frame to validate the fit, or none",                  OFFSET(holdout_name),             AV_OPT_TYPE_STRING, { .str = "5" }, .flags = FLAGS },
    { "overlay",      "draw the projected points over the depth map",                           OFFSET(overlay),                  AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "photo",        "draw the points over the photographs of a second input instead",         OFFSET(photo),                    AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "depth_scale",  "value of one metre in gray16 input",                                     OFFSET(depth_scale),              AV_OPT_TYPE_DOUBLE, { .dbl = 256 }, FLT_MIN, FLT_MAX, .flags = FLAGS },
    { "start_number", "number of the first frame's scan",                                       OFFSET(start_number),             AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, INT_MAX, .flags = FLAGS },
    { "camera",       "camera in a KITTI file that the depth maps belong to",                   OFFSET(calibration.kitti_camera), AV_OPT_TYPE_INT,    { .i64 = DEFAULT_KITTI_CAMERA }, 0, 3, .flags = FLAGS },
    { "rig_camera",   "camera in any other rig's files that the depth maps belong to",          OFFSET(calibration.rig_camera),   AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, FOVEA_MAX_RIG_CAMERAS - 1, .flags = FLAGS },
    { "min_depth",    "nearest depth to use (default: 4 m)",                                    OFFSET(params.min_depth),         AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "max_depth",    "farthest depth to use (default: 80 m)",                                  OFFSET(params.max_depth),         AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "window",       "number of recent frames over which mode=monitor refits the pose",        OFFSET(window),                   AV_OPT_TYPE_INT,    { .i64 = 4 }, 1, MAX_KEPT, .flags = FLAGS },
    { "max_drift",    "drift in degrees above which mode=monitor raises an alarm",              OFFSET(max_drift),                AV_OPT_TYPE_DOUBLE, { .dbl = 0.5 }, 0, 180, .flags = FLAGS },
    { "max_frames",   "maximum number of frames that mode=solve keeps",                         OFFSET(max_frames),               AV_OPT_TYPE_INT,    { .i64 = 32 }, 2, MAX_KEPT, .flags = FLAGS },
    { "log_path",     "file for the solved pose or per-frame values, or - for standard output", OFFSET(base.options.log_path),    AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    LOG_FMT_OPTION,
    GATE_OPTIONS("drift_deg.max<0.5"),
    SIDE_DATA_OPTION,
    { "profile",      "print the time spent in each stage",                                     OFFSET(params.profile),           AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    BACKEND_OPTIONS,
    { NULL }
};
// clang-format on

DEFINE_CLASS_WITH_GATE(lidarcalib, LidarCalibContext);

/* Only mode=monitor has the last two series. */
enum {
    MI,
    NMI,
    PROJECTED,
    PAIRS,
    DRIFT_DEG,
    ALARM,
    NB_SERIES
};

/* ---- Setting up ---- */

static int parse_options(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    const int mode = ff_fovea_parse_enum(ctx, "mode", s->mode_name, MODE_NAMES);
    const int objective =
        ff_fovea_parse_enum(ctx, "objective", s->objective_name, "metric,classic,relative,auto");

    if ((mode | objective) < 0)
        return AVERROR(EINVAL);
    s->mode = mode;
    s->params.objective = objective;
    s->overlay |= s->photo;
    return 0;
}

/* These two return whether the option is valid. */
static int parse_holdout(LidarCalibContext *s)
{
    char *end = NULL;

    s->holdout = (int)av_clip64(strtol(s->holdout_name, &end, 10), 0, INT_MAX);
    return !av_strcasecmp(s->holdout_name, "none") || (!*end && s->holdout >= 2);
}

static int parse_pose(FoveaPose *pose, const char *text)
{
    for (int i = 0; i < 12; i++) {
        char *end = NULL;
        const double value = av_strtod(text, &end);

        *(i % 4 < 3 ? &pose->rotation[i / 4][i % 4] : &pose->translation[i / 4]) = value;
        if (end == text || end[strspn(end, " ")] != (i < 11 ? '|' : 0))
            return 0;
        text = end + strspn(end, " ") + 1;
    }
    return 1;
}

static int is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Whether a path is one of the calibration's files. `calib` can be the folder of KITTI's two. */
static int is_calibration(const char *path, const char *calib)
{
    char *copy = av_strdup(path);
    const int is_inside =
        copy && av_match_name(av_basename(path), "calib_cam_to_cam.txt,calib_velo_to_cam.txt") &&
        is_same_file(av_dirname(copy), calib);

    int is_listed = 0;

    av_free(copy);
    for (const char *at = calib; *at; at += *at == '|') {
        char *name = av_strndup(at, strcspn(at, "|"));

        is_listed |= name && is_same_file(path, name);
        av_free(name);
        at += strcspn(at, "|");
    }
    return is_inside || is_listed || is_same_file(path, calib);
}

static int check_options(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    const CommonOptions *options = &s->base.options;

    if (!s->scans || !s->calib)
        return REJECT(ctx, "Set scans to a folder, or to a pattern such as velodyne/%%06d.bin, and "
                           "calib to the camera's calibration\n");
    if (!parse_holdout(s))
        return REJECT(ctx, "holdout takes none, or a number N of at least 2 to hold out every Nth "
                           "frame from the fit\n");
    if (s->pose_text && !parse_pose(&s->calibration.pose, s->pose_text))
        return REJECT(ctx, "pose takes twelve numbers joined by '|': the rows of [R t], from the "
                           "LiDAR to the camera\n");
    if (options->log_path && is_calibration(options->log_path, s->calib))
        return REJECT(ctx, "log_path is the file that calib names, which would be lost. Choose "
                           "another path\n");
    if (s->mode == MODE_SOLVE &&
        (options->gate || (options->log_fmt && av_strcasecmp(options->log_fmt, "json"))))
        return REJECT(ctx, "mode=solve takes no gate, and its result is always JSON. A failed fit "
                           "already fails the run\n");
    return 0;
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const LidarCalibContext *s = ctx->priv;
    int ret;

    if (s->overlay && (ret = ff_fovea_set_format(cfg_out[0], AV_PIX_FMT_RGB24)) < 0)
        return ret;
    if (s->photo && (ret = ff_fovea_set_format(cfg_in[1], AV_PIX_FMT_RGB24)) < 0)
        return ret;
    return ff_fovea_accept_all_formats(cfg_in[0], cfg_out, !s->overlay);
}

static int config_output(AVFilterLink *outlink)
{
    const LidarCalibContext *s = outlink->src->priv;
    AVFilterLink *inlink = outlink->src->inputs[0];

    if (!s->overlay)
        return ff_fovea_copy_hw_frames_ctx(outlink, inlink);
    outlink->w = ff_fovea_visible_size(inlink).width;
    outlink->h = ff_fovea_visible_size(inlink).height;
    return 0;
}

static int open_results(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    const char *const names[NB_SERIES + 1] = {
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
        FFSWAP(char *, s->result_path, s->base.options.log_path);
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
    int ret;

    if ((ret = ff_lidarcalib_check_input(ctx)) < 0 ||
        (ret = ff_lidarcalib_read_calibration(ctx)) < 0 ||
        (ret = ff_lidarcalib_list_scans(ctx)) < 0 || (ret = ff_fovea_select_device(&s->base)) < 0)
        return ret;
    SET_SOLVER_PARAMS(&s->params, &s->base);
    s->params.calibration = &s->calibration;
    if ((ret = ff_fovea_error(fovea_lidar_open(&s->lidar, &s->params))) < 0 ||
        (ret = open_results(ctx)) < 0)
        return ret;
    s->depths = av_malloc_array(s->calibration.height, s->calibration.width * sizeof(float));
    if (!s->depths)
        return AVERROR(ENOMEM);
    s->base.is_configured = 1;
    return 0;
}

/* ---- Running ---- */

/* Copies the next photograph, which activate() has waited for. */
static int copy_photo(AVFilterContext *ctx, AVFrame *out)
{
    const LidarCalibContext *s = ctx->priv;
    AVFrame *photo = NULL;
    int ret = ff_inlink_consume_frame(ctx->inputs[1], &photo);

    if (ret < 0)
        return ret;
    if (!ret)
        return REJECT(ctx, "There are more depth maps than the %" PRId64 " photographs\n",
                      s->results.nb_frames);
    if (photo->width != out->width || photo->height != out->height)
        ret = REJECT(ctx, "The photographs are %dx%d, and the depth maps are %dx%d\n", photo->width,
                     photo->height, out->width, out->height);
    else
        ret = av_frame_copy(out, photo);
    av_frame_free(&photo);
    return ret;
}

/* Replaces the frame by the projected points, over its depths or its photograph. */
static int draw_overlay(AVFilterContext *ctx, AVFrame **frame)
{
    LidarCalibContext *s = ctx->priv;
    AVFrame *out = ff_fovea_depth_alloc_frame(ctx->outputs[0], *frame, s->calibration.width,
                                              s->calibration.height);
    int ret;

    if (!out)
        return AVERROR(ENOMEM);
    av_frame_free(frame);
    *frame = out;
    if (s->photo && (ret = copy_photo(ctx, out)) < 0)
        return ret;
    return ff_fovea_error((s->photo ? fovea_lidar_draw_points : fovea_lidar_draw)(
        s->lidar, s->slots[s->nb_kept], out->data[0], out->linesize[0]));
}

static int record(LidarCalibContext *s, AVFrame *frame, const FoveaLidarScore *score,
                  double seconds)
{
    double drift = NAN;
    const int status = s->mode == MODE_MONITOR && score->frames
                           ? fovea_lidar_drift(s->lidar, s->slots, s->nb_kept, &drift)
                           : FOVEA_OK;

    if (status < 0)
        return ff_fovea_error(status);
    const int is_alarm = drift > s->max_drift;
    const double values[NB_SERIES] = { score->mi,
                                       score->nmi,
                                       (double)score->projected,
                                       (double)score->pairs,
                                       drift,
                                       isnan(drift) ? drift : is_alarm };

    if (s->mode == MODE_MONITOR ? isnan(drift) : !score->frames)
        fovea_count_frame(&s->skipped, &s->skipped_frames, s->results.nb_frames);
    if (is_alarm && !s->alarms++)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_RIG_DRIFTED, 0, current_frame(&s->base.diag),
                 s->results.nb_frames, drift);
    return ff_fovea_depth_add(&s->results, frame, s->results.nb_frames, seconds, values);
}

static int filter_frame(AVFilterContext *ctx, AVFrame *frame)
{
    LidarCalibContext *s = ctx->priv;
    FoveaLidarScore score = { .frames = 0 };
    int ret;

    if (!s->results.nb_frames)
        s->first_pts = frame->pts;
    const double seconds =
        ((double)frame->pts - (double)s->first_pts) * av_q2d(ctx->inputs[0]->time_base);

    s->base.diag.frame = s->results.nb_frames;
    if ((ret = ff_lidarcalib_load(s, frame, &score)) < 0)
        goto fail;
    if (s->overlay && (ret = draw_overlay(ctx, &frame)) < 0)
        goto fail;
    ff_lidarcalib_keep(s);
    if ((ret = record(s, frame, &score, seconds)) < 0)
        goto fail;
    return ff_filter_frame(ctx->outputs[0], frame);

fail:
    av_frame_free(&frame);
    return ret;
}

static int finish(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    const FoveaLidarInfo *info = fovea_lidar_info(s->lidar);
    DepthResults *results = &s->results;

    results->inputs[0].frames = results->nb_frames;
    if (s->photo)
        ff_inlink_set_status(ctx->inputs[1], AVERROR_EOF);
    if (!results->nb_frames)
        return REJECT(ctx, "Nothing to score: the depth video has no frames\n");
    if (s->mode != MODE_SOLVE && (s->skipped == results->nb_frames ||
                                  (s->base.options.gate && 2 * s->skipped > results->nb_frames))) {
        ff_fovea_log(&s->base.diag, 0, AV_LOG_ERROR,
                     "%" PRId64 " of %" PRId64
                     " frames could not be measured: too few of their points fall on usable "
                     "depths. %s, and check the pose with overlay=1",
                     s->skipped, results->nb_frames,
                     s->params.objective == FOVEA_OBJECTIVE_RELATIVE
                         ? "Relative depth needs sharp outlines. Try a better model"
                         : "Check depth_scale");
        return AVERROR(EINVAL);
    }
    if (s->skipped)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_FRAMES_UNMEASURED, 0, s->skipped_frames,
                 s->skipped, results->nb_frames);
    fovea_ledger_count_unmatched(results->ledger, s->skipped, 0);
    if (ff_fovea_depth_pool(results, MI, FOVEA_POOL_MAX) == 0)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_SCORES_ALL_ZERO, 0, FOVEA_WHOLE_VIDEO);
    ff_fovea_log_run(&s->base.diag, 0, "Scored", results->nb_frames, "frames", info->backend,
                     info->device, info->cpu, info->threads);
    int ret = ff_fovea_depth_finish(results);

    if (ret < 0)
        return ret;
    if (s->mode == MODE_SOLVE)
        ret = ff_lidarcalib_fit(s);
    fovea_lidar_log_profile(s->lidar);
    return ret;
}

/* A depth map waits until its photograph has come, or the photographs have ended. */
static int awaits_photo(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    int64_t pts = 0;

    return s->photo && ff_inlink_queued_frames(ctx->inputs[0]) &&
           !ff_inlink_queued_frames(ctx->inputs[1]) && !s->photo_status &&
           !ff_inlink_acknowledge_status(ctx->inputs[1], &s->photo_status, &pts);
}

static int activate(AVFilterContext *ctx)
{
    const LidarCalibContext *s = ctx->priv;
    int ret;

    if (!s->base.is_configured && (ret = start(ctx)) < 0)
        return ret;
    if (ff_fovea_forward_eof_back(ctx))
        return finish(ctx);
    if (awaits_photo(ctx)) {
        ff_inlink_request_frame(ctx->inputs[1]);
        return 0;
    }
    return ff_fovea_pull_frame(ctx, filter_frame, finish);
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = finish,
    .mark_incomplete = ff_fovea_depth_mark_incomplete,
};

static av_cold int init(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;
    int ret;

    if ((ret = ff_fovea_depth_init(ctx, &callbacks, "depth", "scored")) < 0 ||
        (ret = parse_options(ctx)) < 0 || (ret = check_options(ctx)) < 0)
        return ret;
    s->spacing = 1;
    for (int i = 0; i < FOVEA_LIDAR_SLOTS; i++)
        s->slots[i] = i;
    return s->photo
               ? ff_append_inpad(ctx, &(AVFilterPad){ .name = "photo", .type = AVMEDIA_TYPE_VIDEO })
               : 0;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    LidarCalibContext *s = ctx->priv;

    ff_fovea_depth_uninit(ctx);
    fovea_lidar_close(&s->lidar);
    av_freep(&s->depths);
    ff_lidarcalib_free_scans(s);
    fovea_output_discard(&s->result);
    av_freep(&s->result_path);
    ff_fovea_base_uninit(&s->base);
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
        NULL_IF_CONFIG_SMALL("Calibrate a LiDAR against depth maps, or monitor it for drift."),
    FOVEA_PUBLIC(priv_class) = &lidarcalib_class,
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_DYNAMIC_INPUTS,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(LidarCalibContext),
    .init = init,
    .uninit = uninit,
    .activate = ff_fovea_activate,
    FILTER_INPUTS(lidarcalib_inputs),
    FILTER_OUTPUTS(lidarcalib_outputs),
    FILTER_QUERY_FUNC2(query_formats),
};
