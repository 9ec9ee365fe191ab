/**
 * @file
 * FFmpeg's libvmaf and libvmaf_cuda filters on libfovea. They have those filters' options, formats
 * and pairing, and frames pass through at once, so that a command scores the same frames as it did
 * before.
 */
#include "config_components.h"

#include <inttypes.h>
#include <math.h>

#include "libavfilter/filters.h"
#include "libavfilter/formats.h"
#include "libavfilter/framesync.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "host.h"
#include "libvmaf.h"
#include "links.h"

enum {
    DISTORTED,
    REFERENCE
};

typedef struct LibvmafContext {
    const AVClass *class;
    Scoring scoring;

    char *log_path;
    char *log_fmt;
    char *pool_name;
    int threads;
    int subsample;
    char *models;
    char *features;

    FFFrameSync fs;
    Requests requests;
    Pool pool;
    char *log_pattern;
    Heatmaps heatmaps;
    int64_t pairs, mistimed;
    FoveaFrameRange mistimed_pairs;
    int64_t first_pts;
} LibvmafContext;

#define OFFSET(x) offsetof(LibvmafContext, x)
#define FLAGS     (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

// clang-format off
static const AVOption libvmaf_options[] = {
    { "log_path",    "file for each frame's scores, or - for standard output",  OFFSET(log_path),  AV_OPT_TYPE_STRING, { .str = NULL },  .flags = FLAGS },
    { "log_fmt",     "xml, json, csv, sub or jsonl",                            OFFSET(log_fmt),   AV_OPT_TYPE_STRING, { .str = "xml" }, .flags = FLAGS },
    { "pool",        "mean, harmonic_mean, min, or a percentile as in perc5",   OFFSET(pool_name), AV_OPT_TYPE_STRING, { .str = NULL },  .flags = FLAGS },
    { "n_threads",   "threads, or 0 for one for each core",                     OFFSET(threads),   AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, INT_MAX, .flags = FLAGS },
    { "n_subsample", "score every so many frames",                              OFFSET(subsample), AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, INT_MAX, .flags = FLAGS },
    { "model",       "models joined by '|', each version=NAME or path=FILE",    OFFSET(models),    AV_OPT_TYPE_STRING, { .str = "version=vmaf_v0.6.1" }, .flags = FLAGS },
    { "feature",     "more metrics joined by '|', as in name=psnr",             OFFSET(features),  AV_OPT_TYPE_STRING, { .str = NULL },  .flags = FLAGS },
    { NULL }
};
// clang-format on

FRAMESYNC_DEFINE_CLASS(libvmaf, LibvmafContext, fs);

/* One list for all links, so FFmpeg makes the inputs alike as it does for its own filter. */
#define WITH_DEPTH(depth)                                                                          \
    AV_PIX_FMT_YUV444P##depth, AV_PIX_FMT_YUV422P##depth, AV_PIX_FMT_YUV420P##depth
static const enum AVPixelFormat formats[] = {
    WITH_DEPTH(), WITH_DEPTH(10), WITH_DEPTH(12), WITH_DEPTH(16), AV_PIX_FMT_NONE,
};

static int write_heatmaps(AVFilterContext *ctx, int rendition, const FoveaQualityScores *scores,
                          const double *values)
{
    LibvmafContext *s = ctx->priv;

    return values ? ff_libvmaf_write_heatmaps(&s->heatmaps, ctx, s->requests.heatmaps_path,
                                              scores->maps, scores->frame)
                  : 0;
}

static int open_engine(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    const AVFilterLink *link = ctx->inputs[REFERENCE];
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(ff_fovea_link_format(link));
    FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = link->w,
        .height = link->h,
        .depth = desc->comp[0].depth,
        .layout = FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = desc->log2_chroma_w,
        .log2_chroma_height = desc->log2_chroma_h,
        .requests = s->requests.list,
        .like_libvmaf = 1,
        .threads = s->threads ? s->threads : ff_fovea_threads(ctx),
        .subsample = s->subsample,
        .is_sparse = !!ctx->enable_str,
        .with_checks = 1,
        .map = s->requests.heatmaps_path ? "cambi" : NULL,
    };

    return ff_fovea_scoring_open(&s->scoring, ff_fovea_scoring_join(&s->scoring, NULL, 0), &params);
}

static int prepare_scoring(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    Scoring *scoring = &s->scoring;

    ff_fovea_scoring_init(scoring, ctx);
    int ret = ff_libvmaf_parse_requests(&s->requests, &scoring->notes, s->models, s->features);
    if (ret < 0 || (ret = ff_libvmaf_parse_pool(&s->pool, &scoring->notes, s->pool_name)) < 0)
        return ret;
    /* Here a path is taken as it is. */
    if (s->log_path && !(s->log_pattern = av_strireplace(s->log_path, "%", "%%")))
        return AVERROR(ENOMEM);
    scoring->log_path = s->log_pattern;
    scoring->log_fmt = s->log_fmt;
    scoring->deliver = s->requests.heatmaps_path ? write_heatmaps : NULL;
    scoring->notes.advice = ADVICE_LIBVMAF;
    scoring->tolerates_curves = 1;
    if ((ret = ff_fovea_intake_place(&scoring->intake, BACKEND_AUTO, -1)) >= 0 &&
        (ret = open_engine(ctx)) >= 0)
        ff_fovea_note_links(&scoring->notes);
    return ret;
}

/* Rounded time stamps, another start or another length all show as a partner from another time. */
static void count_pair(LibvmafContext *s, const AVFrame *reference)
{
    const AVFilterLink *link = s->fs.parent->inputs[REFERENCE];
    const AVRational rate = ff_filter_link((AVFilterLink *)link)->frame_rate;
    const double apart = fabs((double)s->fs.in[DISTORTED].pts - (double)s->fs.in[REFERENCE].pts) *
                         av_q2d(s->fs.time_base);
    const double duration = reference->duration > 0
                                ? (double)reference->duration * av_q2d(link->time_base)
                                : (rate.num > 0 ? av_q2d(av_inv_q(rate)) : 0);

    if (!s->pairs)
        s->first_pts = s->fs.pts;
    if (apart > duration * 0.51)
        fovea_count_frame(&s->mistimed, &s->mistimed_pairs, s->pairs);
    s->scoring.notes.frame = s->pairs++;
}

static int score_pair(AVFilterContext *ctx, const AVFrame *distorted, const AVFrame *reference)
{
    LibvmafContext *s = ctx->priv;
    Engine *engine = s->scoring.engines;

    if (ff_fovea_frame_format(distorted) != ff_fovea_link_format(ctx->inputs[DISTORTED]) ||
        ff_fovea_frame_format(reference) != ff_fovea_link_format(ctx->inputs[REFERENCE])) {
        av_log(ctx, AV_LOG_ERROR,
               "An input changed its pixel format. Put scale and format filters before it, or use "
               "the quality filter\n");
        return AVERROR(EINVAL);
    }
    if (distorted->width != reference->width || distorted->height != reference->height ||
        reference->width != rendition_info(&s->scoring, 0)->width ||
        reference->height != rendition_info(&s->scoring, 0)->height) {
        av_log(
            ctx, AV_LOG_ERROR,
            "An input changed its size. Put a scale filter before it, or use the quality filter\n");
        return AVERROR(EINVAL);
    }
    count_pair(s, reference);

    FoveaPicture pictures[2];
    const FoveaPicture *rendition = &pictures[DISTORTED];
    const FoveaQualityFrame frame = {
        FOVEA_QUALITY_FRAME_INIT,
        .reference = &pictures[REFERENCE],
        .distorted = &rendition,
        .time = ((double)s->fs.pts - (double)s->first_pts) * av_q2d(s->fs.time_base),
        .is_unscored = ctx->is_disabled,
    };
    int ret = ff_fovea_check_tags(&s->scoring, 0, distorted, reference);

    if (ret < 0 ||
        (ret = ff_fovea_scoring_take(&s->scoring, engine, DISTORTED, distorted,
                                     &pictures[DISTORTED])) < 0 ||
        (ret = ff_fovea_scoring_take(&s->scoring, engine, REFERENCE, reference,
                                     &pictures[REFERENCE])) < 0)
        return ret;
    return ff_fovea_scoring_push(&s->scoring, engine, &frame);
}

static int take_frames(FFFrameSync *fs)
{
    AVFilterContext *ctx = fs->parent;
    AVFrame *distorted = NULL, *reference = NULL;
    int ret = ff_framesync_dualinput_get(fs, &distorted, &reference);

    /* That leaves the reference out where `enable` is off, but motion needs it. */
    if (ret >= 0)
        ret = ff_framesync_get_frame(fs, REFERENCE, &reference, 0);
    if (ret >= 0 && reference)
        ret = score_pair(ctx, distorted, reference);
    if (ret < 0)
        av_frame_free(&distorted);
    return ret < 0 ? ret : ff_filter_frame(ctx->outputs[0], distorted);
}

/* FFmpeg cannot make hardware frames alike. Their layouts may differ, as NV12 and yuv420p do. */
static int check_formats(AVFilterContext *ctx)
{
    const enum AVPixelFormat own = ff_fovea_link_format(ctx->inputs[DISTORTED]);
    const enum AVPixelFormat wanted = ff_fovea_link_format(ctx->inputs[REFERENCE]);
    const AVPixFmtDescriptor *a = av_pix_fmt_desc_get(own), *b = av_pix_fmt_desc_get(wanted);

    if (ff_fovea_reads_format(own) && ff_fovea_reads_format(wanted) && !ff_fovea_is_rgb(own) &&
        !ff_fovea_is_rgb(wanted) && a->comp[0].depth == b->comp[0].depth &&
        a->log2_chroma_w == b->log2_chroma_w && a->log2_chroma_h == b->log2_chroma_h)
        return 0;
    av_log(ctx, AV_LOG_ERROR,
           "The distorted video is %s and the reference %s, and they must be YUV of one depth and "
           "subsampling. Put scale_cuda=format before an input, or use the quality filter\n",
           a->name, b->name);
    return AVERROR(EINVAL);
}

/* Not in init, which ffmpeg also runs on a graph that it throws away. */
static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    LibvmafContext *s = ctx->priv;
    AVFilterLink *dis = ctx->inputs[DISTORTED];
    const AVFilterLink *ref = ctx->inputs[REFERENCE];

    if (dis->w != ref->w || dis->h != ref->h) {
        av_log(ctx, AV_LOG_ERROR,
               "The distorted video (first input) is %dx%d and the reference %dx%d, and they must "
               "match. Scale the distorted one, or use the quality filter, which does\n",
               dis->w, dis->h, ref->w, ref->h);
        return AVERROR(EINVAL);
    }
    int ret = check_formats(ctx);
    if (ret < 0 || (ret = prepare_scoring(ctx)) < 0 ||
        (ret = ff_framesync_init_dualinput(&s->fs, ctx)) < 0)
        return ret;
    s->fs.on_event = take_frames;
    ff_filter_link(outlink)->frame_rate = ff_filter_link(dis)->frame_rate;
    return ff_framesync_configure(&s->fs);
}

/* Scripts read all the rest of the line as a number. */
static int print_scores(AVFilterContext *ctx)
{
    const LibvmafContext *s = ctx->priv;
    FoveaQuality *quality = s->scoring.engines->quality;
    const FoveaQualityInfo *info = fovea_quality_info(quality);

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

static void note_pairing(LibvmafContext *s)
{
    const int64_t references = s->scoring.reference.frames;
    const int64_t frames = s->scoring.renditions->input.frames;

    if (s->mistimed)
        NOTE(&s->scoring.notes, FOVEA_DIAGNOSTIC_PAIRS_MISTIMED, 0, s->mistimed_pairs, s->mistimed,
             s->pairs, s->mistimed_pairs.first);
    if (s->fs.eof && (references != s->pairs || frames != s->pairs))
        NOTE(&s->scoring.notes, FOVEA_DIAGNOSTIC_PAIR_COUNT_DIFFERS, 0, FOVEA_WHOLE_VIDEO, s->pairs,
             frames, references);
}

/* The log is whole before the result shows, for scripts that stop ffmpeg on seeing it. */
static int conclude(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    int ret = ff_fovea_scoring_finish(&s->scoring);

    if (ret < 0)
        return ret;
    if (!rendition_scored(&s->scoring, 0) && (s->pairs || s->fs.eof)) {
        av_log(ctx, AV_LOG_ERROR,
               "Nothing was scored: an input has no frames, or they have no time in common\n");
        return AVERROR(EINVAL);
    }
    if (!s->pairs)
        return 0;
    note_pairing(s);
    ff_fovea_note_findings(&s->scoring, 0);
    if ((ret = ff_libvmaf_close_heatmaps(&s->heatmaps, ctx)) < 0 ||
        (ret = ff_fovea_scoring_close_logs(&s->scoring)) < 0)
        return ret;
    return print_scores(ctx);
}

static int activate(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;
    const int ret = ff_framesync_activate(&s->fs);

    s->scoring.renditions->input.frames = ff_filter_link(ctx->inputs[DISTORTED])->frame_count_out;
    s->scoring.reference.frames = ff_filter_link(ctx->inputs[REFERENCE])->frame_count_out;
    if (ret < 0 && ret != FFERROR_NOT_READY)
        ff_fovea_scoring_give_up(&s->scoring);
    return ret;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    LibvmafContext *s = ctx->priv;

    if (s->fs.on_event && !s->scoring.concluded && conclude(ctx) < 0)
        ff_fovea_scoring_give_up(&s->scoring);
    ff_fovea_scoring_uninit(&s->scoring);
    ff_libvmaf_close_heatmaps(&s->heatmaps, ctx);
    ff_libvmaf_free_requests(&s->requests);
    ff_framesync_uninit(&s->fs);
    av_freep(&s->log_pattern);
}

static const AVFilterPad libvmaf_inputs[] = {
    [DISTORTED] = { .name = "main", .type = AVMEDIA_TYPE_VIDEO },
    [REFERENCE] = { .name = "reference", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad libvmaf_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

/* The output takes the first input's hardware frames as any filter's does. */
#define LIBVMAF_MEMBERS                                                                            \
    FOVEA_PUBLIC(priv_class) = &libvmaf_class,                                                     \
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL | AVFILTER_FLAG_METADATA_ONLY,   \
    .priv_size = sizeof(LibvmafContext), .preinit = libvmaf_framesync_preinit, .uninit = uninit,   \
    .activate = activate, FILTER_INPUTS(libvmaf_inputs), FILTER_OUTPUTS(libvmaf_outputs)

const FOVEA_FILTER ff_vf_libvmaf_compat = {
    FOVEA_PUBLIC(name) = "libvmaf",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Compute VMAF, with Fovea in place of libvmaf."),
    LIBVMAF_MEMBERS,
    FILTER_PIXFMTS_ARRAY(formats),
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
