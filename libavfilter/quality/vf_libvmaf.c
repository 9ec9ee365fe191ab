/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Replacements for FFmpeg's libvmaf and libvmaf_cuda filters, with the same options and output.
 * They are built on the quality filter.
 */
#include "config_components.h"

#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "../common/formats.h"
#include "libvmaf.h"

/* The value of a framesync option that the user has not set. */
#define UNSET (-1)

#define OFFSET(x) offsetof(LibvmafContext, x)

// clang-format off
static const AVOption libvmaf_options[] = {
    { "log_path",    "log file for per-frame scores, or - for standard output",               OFFSET(log_path),                     AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "log_fmt",     "log format: xml, json, csv, sub or jsonl",                              OFFSET(quality.base.options.log_fmt), AV_OPT_TYPE_STRING, { .str = "xml" }, .flags = FLAGS },
    { "pool",        "pooling method: mean, harmonic_mean, min, or a percentile as in perc5", OFFSET(pool_name),                    AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { "n_threads",   "number of threads, or 0 for one per core",                              OFFSET(quality.threads),              AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, INT_MAX, .flags = FLAGS },
    { "n_subsample", "score every Nth frame",                                                 OFFSET(quality.subsample),            AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, INT_MAX, .flags = FLAGS },
    { "model",       "models joined by '|', each version=NAME or path=FILE",                  OFFSET(models),                       AV_OPT_TYPE_STRING, { .str = "version=default" }, .flags = FLAGS },
    { "feature",     "additional metrics joined by '|', as in name=psnr",                     OFFSET(features),                     AV_OPT_TYPE_STRING, { .str = NULL }, .flags = FLAGS },
    { NULL }
};
// clang-format on

FRAMESYNC_DEFINE_CLASS(libvmaf, LibvmafContext, fs);

static int write_heatmaps(AVFilterContext *ctx, Rendition *r, const FoveaQualityScores *scores,
                          const double *values)
{
    LibvmafContext *s = ctx->priv;

    if (!values)
        return 0;
    return ff_fovea_error(fovea_heatmaps_write(s->heatmaps, scores->maps, scores->frame));
}

/* Scripts parse everything after "VMAF score:" as a number, so nothing may follow it. */
static int print_scores(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    FoveaQuality *quality = s->quality.engines[0].quality;
    const FoveaQualityInfo *info = fovea_quality_info(quality);
    const int ret = ff_fovea_error(fovea_heatmaps_close(&s->heatmaps));

    if (ret < 0)
        return ret;
    for (int i = 0; i < info->model_count; i++) {
        const int series = info->model_series[i];
        double score = 0;
        const int status =
            s->pool.percentile < 0
                ? fovea_quality_pool(quality, 0, series, s->pool.method, &score)
                : fovea_quality_percentile(quality, 0, series, s->pool.percentile, &score);
        if (status < 0)
            return ff_fovea_error(status);
        av_log(ctx, AV_LOG_INFO, "VMAF score: %f\n", score);
    }
    return 0;
}

static av_cold int preinit(AVFilterContext *ctx)
{
    FFFrameSync *fs = &((LibvmafContext *)ctx->priv)->fs;

    libvmaf_framesync_preinit(ctx);
    fs->opt_eof_action = fs->opt_shortest = fs->opt_repeatlast = fs->opt_ts_sync_mode = UNSET;
    return 0;
}

/* Applies only the framesync options that were set. By default the last frame is not repeated. */
static void apply_framesync_options(LibvmafContext *s)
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
    s->quality.base.diag.advice = ADVICE_FRAMESYNC;
    if (fs->opt_eof_action == UNSET)
        fs->opt_eof_action = EOF_ACTION_REPEAT;
    fs->opt_repeatlast = fs->opt_repeatlast != 0;
    fs->opt_shortest = FFMAX(fs->opt_shortest, 0);
}

static av_cold int init(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    QualityContext *q = &s->quality;
    CommonOptions *options = &q->base.options;

    q->nb_renditions = 1;
    q->like_libvmaf = 1;
    q->checks = 1;
    q->end_frame = -1;
    q->scaler = "bicubic";
    q->requests = s->requests.list;
    q->print_result = print_scores;
    ff_quality_init(ctx);
    apply_framesync_options(s);
    options->backend = BACKEND_AUTO;
    options->device = -1;
    /* Unlike in the quality filter, log_path is not a pattern. */
    if (s->log_path && !(options->log_path = av_strireplace(s->log_path, "%", "%%")))
        return AVERROR(ENOMEM);
    return 0;
}

static int is_software_format(enum AVPixelFormat format)
{
    return !(av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_HWACCEL);
}

static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const int ret =
        ff_fovea_accept_formats_if(cfg_in[INPUT_DISTORTED], cfg_out, 1, is_software_format);

    if (ret < 0)
        return ret;
    return ff_fovea_accept_formats_if(cfg_in[INPUT_REFERENCE], NULL, 0, is_software_format);
}

/* The options are parsed here because ffmpeg also runs `init` on a graph that it discards. */
static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    LibvmafContext *s = ctx->priv;
    QualityContext *q = &s->quality;
    Diagnostics *diag = &q->base.diag;
    int ret;

    if ((ret = ff_libvmaf_parse_requests(&s->requests, diag, s->models, s->features)) < 0 ||
        (ret = ff_libvmaf_parse_pool(&s->pool, diag, s->pool_name)) < 0 ||
        (ret = ff_quality_open_inputs(ctx)) < 0)
        return ret;
    if (s->requests.heatmaps_path) {
        if (!s->heatmaps && fovea_heatmaps_open(&s->heatmaps, s->requests.heatmaps_path,
                                                ff_fovea_log_callback, ctx) < 0)
            return AVERROR(ENOMEM);
        q->map_metric = "cambi";
        q->on_scores = write_heatmaps;
    }
    if ((ret = ff_quality_config_output(outlink)) < 0)
        return ret;
    return q->pairing.is_pushed ? ff_libvmaf_configure_framesync(ctx) : 0;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;

    if (s->nb_mistimed)
        DIAGNOSE(&s->quality.base.diag, FOVEA_DIAGNOSTIC_PAIRS_MISTIMED, 0, s->mistimed_range,
                 s->nb_mistimed, s->nb_pairs, s->mistimed_range.first);
    ff_quality_uninit(ctx);
    fovea_heatmaps_close(&s->heatmaps);
    ff_libvmaf_free_requests(&s->requests);
    ff_framesync_uninit(&s->fs);
    av_freep(&s->quality.base.options.log_path);
}

static const AVFilterPad libvmaf_inputs[] = {
    [INPUT_DISTORTED] = { .name = "main", .type = AVMEDIA_TYPE_VIDEO },
    [INPUT_REFERENCE] = { .name = "reference", .type = AVMEDIA_TYPE_VIDEO },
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
