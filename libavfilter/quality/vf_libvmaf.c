/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * FFmpeg's libvmaf and libvmaf_cuda filters on libfovea: their options and their output, over the
 * run of the quality filter.
 */
#include "config_components.h"

#include <math.h>

#include "libavfilter/filters.h"
#include "libavfilter/framesync.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "libvmaf.h"
#include "quality.h"

enum {
    DISTORTED,
    REFERENCE
};

/* The value of a synchroniser's option that the user has not set. */
#define UNSET (-1)

typedef struct LibvmafContext {
    QualityContext quality;

    char *log_path;
    char *pool_name;
    char *models;
    char *features;

    FFFrameSync fs; /* holds its options, and pairs the frames if ts_sync_mode is set */
    Requests requests;
    Pool pool;
    Heatmaps heatmaps;
    int64_t pairs, mistimed;
    FoveaFrameRange mistimed_pairs;
} LibvmafContext;

#define OFFSET(x) offsetof(LibvmafContext, x)
#define FLAGS     (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

// clang-format off
static const AVOption libvmaf_options[] = {
    { "log_path",    "file for each frame's scores, or - for standard output",  OFFSET(log_path),  AV_OPT_TYPE_STRING, { .str = NULL },  .flags = FLAGS },
    { "log_fmt",     "xml, json, csv, sub or jsonl",                            OFFSET(quality.log_fmt), AV_OPT_TYPE_STRING, { .str = "xml" }, .flags = FLAGS },
    { "pool",        "mean, harmonic_mean, min, or a percentile as in perc5",   OFFSET(pool_name), AV_OPT_TYPE_STRING, { .str = NULL },  .flags = FLAGS },
    { "n_threads",   "threads, or 0 for one for each core",                     OFFSET(quality.threads), AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, INT_MAX, .flags = FLAGS },
    { "n_subsample", "score every so many frames",                              OFFSET(quality.subsample), AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, INT_MAX, .flags = FLAGS },
    { "model",       "models joined by '|', each version=NAME or path=FILE",    OFFSET(models),    AV_OPT_TYPE_STRING, { .str = "version=vmaf_v0.6.1" }, .flags = FLAGS },
    { "feature",     "more metrics joined by '|', as in name=psnr",             OFFSET(features),  AV_OPT_TYPE_STRING, { .str = NULL },  .flags = FLAGS },
    { NULL }
};
// clang-format on

FRAMESYNC_DEFINE_CLASS(libvmaf, LibvmafContext, fs);

static int write_heatmaps(AVFilterContext *ctx, int rendition, const FoveaQualityScores *scores,
                          const double *values)
{
    LibvmafContext *s = ctx->priv;

    return values ? ff_libvmaf_write_heatmaps(&s->heatmaps, ctx, s->requests.heatmaps_path,
                                              scores->maps, scores->frame)
                  : 0;
}

/* Scripts read all the rest of the line as a number. */
static int print_scores(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    FoveaQuality *quality = s->quality.scoring.engines->quality;
    const FoveaQualityInfo *info = fovea_quality_info(quality);
    const int ret = ff_libvmaf_close_heatmaps(&s->heatmaps, ctx);

    if (ret < 0)
        return ret;
    for (int i = 0; i < info->model_count; i++) {
        const int series = info->model_series[i];
        double score = 0;
        const int status =
            s->pool.percent < 0
                ? fovea_quality_pool(quality, 0, series, s->pool.kind, &score)
                : fovea_quality_percentile(quality, 0, series, s->pool.percent, &score);
        if (status < 0)
            return ff_fovea_error(status);
        av_log(ctx, AV_LOG_INFO, "VMAF score: %f\n", score);
    }
    return 0;
}

/* ---- Setting up ---- */

static av_cold int preinit(AVFilterContext *ctx)
{
    FFFrameSync *fs = &((LibvmafContext *)ctx->priv)->fs;

    libvmaf_framesync_preinit(ctx);
    fs->opt_eof_action = fs->opt_shortest = fs->opt_repeatlast = fs->opt_ts_sync_mode = UNSET;
    return 0;
}

/* Only what the user has asked for counts. By default the last frame is not repeated. */
static void read_sync_options(LibvmafContext *s)
{
    FFFrameSync *fs = &s->fs;
    Pairing *pairing = &s->quality.pairing;
    const int ends_all = fs->opt_shortest == 1 || fs->opt_eof_action == EOF_ACTION_ENDALL;
    const int passes = fs->opt_repeatlast == 0 || fs->opt_eof_action == EOF_ACTION_PASS;
    const int repeats =
        fs->opt_shortest == 0 || fs->opt_repeatlast == 1 || fs->opt_eof_action == EOF_ACTION_REPEAT;

    if (fs->opt_ts_sync_mode == UNSET) {
        *pairing = (Pairing){ .hold = PAIRING_AUTO,
                              .align = PAIRING_AUTO,
                              .passes_distorted = !ends_all,
                              .repeats_last = repeats && !ends_all && !passes,
                              .pairs_repeats = 1 };
        s->quality.ends_with_reference = ends_all;
        return;
    }
    *pairing = (Pairing){ .sync = FOVEA_SYNC_INDEX, .hold = 1, .is_pushed = 1 };
    s->quality.scoring.diag.advice = ADVICE_FRAMESYNC;
    fs->opt_eof_action = fs->opt_eof_action == UNSET ? EOF_ACTION_REPEAT : fs->opt_eof_action;
    fs->opt_repeatlast = fs->opt_repeatlast != 0;
    fs->opt_shortest = FFMAX(fs->opt_shortest, 0);
}

static av_cold int init(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    QualityContext *q = &s->quality;

    read_sync_options(s);
    q->renditions = q->checks = q->like_libvmaf = q->scoring.tolerates_curves = 1;
    q->end_frame = q->device = -1;
    q->backend = BACKEND_AUTO;
    q->scaler = "bicubic";
    q->requests = s->requests.list;
    q->print = print_scores;
    /* Here a path is taken as it is. */
    if (s->log_path && !(q->log_path = av_strireplace(s->log_path, "%", "%%")))
        return AVERROR(ENOMEM);
    return ff_quality_init(ctx);
}

static int takes_format(enum AVPixelFormat format)
{
    return !(av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_HWACCEL);
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const int ret = ff_fovea_accept_formats_if(cfg_in[DISTORTED], cfg_out, 1, takes_format);

    return ret < 0 ? ret : ff_fovea_accept_formats_if(cfg_in[REFERENCE], NULL, 0, takes_format);
}

/* ---- With ts_sync_mode, FFmpeg's synchroniser makes the pairs ---- */

/* Rounded time stamps, another start or another length all show as a partner from another time. */
static void count_pair(LibvmafContext *s, const AVFrame *reference)
{
    AVFilterLink *link = s->fs.parent->inputs[REFERENCE];
    const AVRational rate = ff_filter_link(link)->frame_rate;
    const double apart = fabs((double)s->fs.in[DISTORTED].pts - (double)s->fs.in[REFERENCE].pts) *
                         av_q2d(s->fs.time_base);
    const double duration = reference->duration > 0
                                ? (double)reference->duration * av_q2d(link->time_base)
                                : (rate.num > 0 ? av_q2d(av_inv_q(rate)) : 0);

    if (apart > duration * 0.51)
        fovea_count_frame(&s->mistimed, &s->mistimed_pairs, s->pairs);
    s->pairs++;
}

/* NULLs end the videos. */
static int score_pair(AVFilterContext *ctx, const AVFrame *distorted, const AVFrame *reference)
{
    LibvmafContext *s = ctx->priv;
    int ret = ff_fovea_pairing_push(&s->quality.pairing, distorted, reference);

    while (ret >= 0)
        ret = ff_quality_step(ctx);
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : ret;
}

static int take_frames(FFFrameSync *fs)
{
    AVFilterContext *ctx = fs->parent;
    AVFrame *distorted = NULL, *reference = NULL;
    int ret = ff_framesync_dualinput_get(fs, &distorted, &reference);

    /* That leaves the reference out where `enable` is off, but motion needs it. */
    if (ret >= 0)
        ret = ff_framesync_get_frame(fs, REFERENCE, &reference, 0);
    if (ret >= 0 && reference) {
        const int64_t pts = reference->pts;

        count_pair(ctx->priv, reference);
        reference->pts = av_rescale_q(fs->pts, fs->time_base, ctx->inputs[REFERENCE]->time_base);
        ret = score_pair(ctx, distorted, reference);
        reference->pts = pts;
    }
    if (ret < 0)
        av_frame_free(&distorted);
    return ret < 0 ? ret : ff_filter_frame(ctx->outputs[0], distorted);
}

static int advance_framesync(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    const int ret = ff_framesync_activate(&s->fs);

    return ret >= 0 && s->fs.eof ? score_pair(ctx, NULL, NULL) : ret;
}

/* ---- Running ---- */

/* Not in init, which ffmpeg also runs on a graph that it throws away. */
static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    LibvmafContext *s = ctx->priv;
    QualityContext *q = &s->quality;
    int ret = ff_quality_open_inputs(ctx);

    if (ret < 0 ||
        (ret = ff_libvmaf_parse_requests(&s->requests, &q->scoring.diag, s->models, s->features)) <
            0 ||
        (ret = ff_libvmaf_parse_pool(&s->pool, &q->scoring.diag, s->pool_name)) < 0)
        return ret;
    q->scored_map = s->requests.heatmaps_path ? "cambi" : NULL;
    q->scoring.deliver = s->requests.heatmaps_path ? write_heatmaps : NULL;
    if ((ret = ff_quality_config_output(outlink)) < 0 || !q->pairing.is_pushed ||
        (ret = ff_framesync_init_dualinput(&s->fs, ctx)) < 0)
        return ret;
    s->fs.on_event = take_frames;
    q->advance = advance_framesync;
    return ff_framesync_configure(&s->fs);
}

static av_cold void uninit(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;

    if (s->mistimed)
        DIAGNOSE(&s->quality.scoring.diag, FOVEA_DIAGNOSTIC_PAIRS_MISTIMED, 0, s->mistimed_pairs,
                 s->mistimed, s->pairs, s->mistimed_pairs.first);
    ff_quality_uninit(ctx);
    ff_libvmaf_close_heatmaps(&s->heatmaps, ctx);
    ff_libvmaf_free_requests(&s->requests);
    ff_framesync_uninit(&s->fs);
    av_freep(&s->quality.log_path);
}

static const AVFilterPad libvmaf_inputs[] = {
    [DISTORTED] = { .name = "main", .type = AVMEDIA_TYPE_VIDEO },
    [REFERENCE] = { .name = "reference", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad libvmaf_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

#define LIBVMAF_MEMBERS                                                                            \
    FOVEA_PUBLIC(priv_class) = &libvmaf_class,                                                     \
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL | AVFILTER_FLAG_METADATA_ONLY,   \
    .priv_size = sizeof(LibvmafContext), .preinit = preinit, .init = init, .uninit = uninit,       \
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE, .activate = ff_fovea_activate,                 \
    FILTER_INPUTS(libvmaf_inputs), FILTER_OUTPUTS(libvmaf_outputs)

const FOVEA_FILTER ff_vf_libvmaf_compat = {
    FOVEA_PUBLIC(name) = "libvmaf",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Compute VMAF, with Fovea in place of libvmaf."),
    LIBVMAF_MEMBERS,
    FILTER_QUERY_FUNC2(query_formats),
};

#if CONFIG_LIBVMAF_COMPAT_CUDA_FILTER
const FOVEA_FILTER ff_vf_libvmaf_compat_cuda = {
    FOVEA_PUBLIC(name) = "libvmaf_cuda",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Compute VMAF on CUDA frames, with Fovea in place of libvmaf."),
    LIBVMAF_MEMBERS,
    FILTER_SINGLE_PIXFMT(AV_PIX_FMT_CUDA),
};
#endif
