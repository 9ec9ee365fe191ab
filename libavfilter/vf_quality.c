/**
 * @file
 * Scores a distorted video against its reference with libfovea, and passes it on with the scores
 * as metadata. Frames leave a few behind those that enter, since several are scored at once.
 */
#include "libavfilter/filters.h"
#include "libavfilter/formats.h"
#include "libavfilter/video.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "quality.h"
#include "sei.h"

#define KEY_PREFIX "lavfi.quality."

/* The most distorted frames that may wait behind a score. */
#define MAX_WAITING 128

/* Options are parsed as doubles, which hold whole numbers up to here. */
#define MAX_FRAME (INT64_C(1) << 53)

#define OFFSET(x) offsetof(QualityContext, x)
#define FLAGS     (AV_OPT_FLAG_FILTERING_PARAM | AV_OPT_FLAG_VIDEO_PARAM)

// clang-format off
static const AVOption quality_options[] = {
    { "metrics",        "metrics joined by '+', as in vmaf+psnr+ssim",                          OFFSET(metrics),        AV_OPT_TYPE_STRING, { .str = "vmaf" }, .flags = FLAGS },
    { "model",          "VMAF models joined by '|': names or JSON files (default vmaf_v0.6.1)", OFFSET(model),          AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "log_path",       "file for each frame's scores, or - for standard output",               OFFSET(log_path),       AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "log_fmt",        "json, xml, csv, sub or jsonl (default: by the extension, or json)",    OFFSET(log_fmt),        AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "profile",        "print the time spent in each stage",                                   OFFSET(profile),        AV_OPT_TYPE_BOOL,   { .i64 = 0 }, 0, 1, .flags = FLAGS },
    { "metric_options", "METRIC.OPTION=VALUE joined by '|', as in cambi.full_ref=1",            OFFSET(metric_options), AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "start_frame",    "first reference frame to score",                                       OFFSET(start_frame),    AV_OPT_TYPE_INT64,  { .i64 = 0 }, 0, MAX_FRAME, .flags = FLAGS },
    { "end_frame",      "first reference frame not to score, or -1 for the end",                OFFSET(end_frame),      AV_OPT_TYPE_INT64,  { .i64 = -1 }, -1, MAX_FRAME, .flags = FLAGS },
    { "subsample",      "score one frame in so many",                                           OFFSET(subsample),      AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, INT_MAX, .flags = FLAGS },
    { "gate",           "conditions joined by '|' that fail the run, as in vmaf.p1>=60",        OFFSET(gate),           AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "rolling",        "seconds in the metadata's rolling mean",                               OFFSET(rolling_seconds), AV_OPT_TYPE_DOUBLE, { .dbl = 5 }, 0, 3600, .flags = FLAGS },
    { "side_data",      "none, or sei to attach the scores as SEI too",                         OFFSET(side_data),      AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { NULL }
};
// clang-format on

AVFILTER_DEFINE_CLASS(quality);

/* Link ends that share a list get the same value. */
static int share_list(AVFilterFormats *list, AVFilterFormats **first, AVFilterFormats **second)
{
    const int ret = ff_formats_ref(list, first);
    return ret >= 0 && second ? ff_formats_ref(list, second) : ret;
}

static int offer_formats(AVFilterFormatsConfig *in, AVFilterFormatsConfig *out, int reads)
{
    AVFilterFormats *formats = NULL;
    int ret = 0;

    for (const AVPixFmtDescriptor *desc = NULL; ret >= 0 && (desc = av_pix_fmt_desc_next(desc));)
        if (ff_fovea_reads_format(desc, reads))
            ret = ff_add_format(&formats, av_pix_fmt_desc_get_id(desc));
    if (ret >= 0)
        ret = share_list(formats, &in->formats, out ? &out->formats : NULL);
    if (ret >= 0)
        ret = share_list(ff_all_color_spaces(), &in->color_spaces, out ? &out->color_spaces : NULL);
    if (ret >= 0)
        ret = share_list(ff_all_color_ranges(), &in->color_ranges, out ? &out->color_ranges : NULL);
    return ret;
}

/* Each input has lists of its own. With common ones, FFmpeg would convert the reference. */
static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const QualityContext *s = ctx->priv;
    const int reads = fovea_metrics_read(s->metrics);
    const int ret = offer_formats(cfg_in[INPUT_DISTORTED], cfg_out[0], reads);

    return ret < 0 ? ret : offer_formats(cfg_in[INPUT_REFERENCE], NULL, reads);
}

static int open_quality(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    /* One more than the limit, so that the library can refuse too many. */
    const char *models[FOVEA_MAX_MODELS + 2] = { NULL };
    char *list = av_strdup(s->model), *rest = NULL;
    FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .metrics = s->metrics,
        .metric_options = s->metric_options,
        .models = s->model ? models : NULL,
        .threads = ff_fovea_threads(ctx),
        .cpu = ff_fovea_cpu_level(),
        .start_frame = s->start_frame,
        .end_frame = FFMAX(s->end_frame, 0),
        .subsample = s->subsample,
        .gate = s->gate,
        .profile = s->profile,
        .log = ff_fovea_log,
        .log_opaque = ctx,
    };

    if (s->model && !list)
        return AVERROR(ENOMEM);
    for (int i = 0; i <= FOVEA_MAX_MODELS; i++)
        models[i] = av_strtok(i ? NULL : list, "|", &rest);
    int ret = ff_quality_describe_inputs(ctx, &params);
    if (ret >= 0)
        ret = ff_fovea_error(fovea_quality_open(&s->quality, &params));
    av_free(list);
    return ret < 0 ? ret : ff_quality_check_inputs(ctx);
}

static int allocate(QualityContext *s)
{
    const FoveaQualityInfo *info = fovea_quality_info(s->quality);

    s->pending = av_fifo_alloc2(info->queue_size, sizeof(Pair), AV_FIFO_FLAG_AUTO_GROW);
    s->keys = av_calloc(info->series_count + 1, sizeof(*s->keys));
    s->rolling_key = av_asprintf(KEY_PREFIX "%s_rolling_mean", info->series[info->lead_series]);
    if (!s->pending || !s->keys || !s->rolling_key)
        return AVERROR(ENOMEM);
    for (int i = 0; i < info->series_count; i++) {
        s->keys[i] = av_asprintf(KEY_PREFIX "%s", info->series[i]);
        if (!s->keys[i])
            return AVERROR(ENOMEM);
    }
    return 0;
}

/* Not in init, which ffmpeg also runs on a graph that it throws away. The log is opened last. */
static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    QualityContext *s = ctx->priv;
    const FoveaReportParams log = { FOVEA_REPORT_PARAMS_INIT, .path = s->log_path,
                                    .format = s->log_fmt };

    if (s->log_fmt && !s->log_path) {
        av_log(ctx, AV_LOG_ERROR, "log_fmt is set but log_path is not\n");
        return AVERROR(EINVAL);
    }
    s->with_sei = !av_strcasecmp(s->side_data, "sei");
    if (!s->with_sei && av_strcasecmp(s->side_data, "none")) {
        av_log(ctx, AV_LOG_ERROR, "Unknown side_data '%s'. It can be: none, sei\n", s->side_data);
        return AVERROR(EINVAL);
    }
    if (!s->end_frame) {
        av_log(ctx, AV_LOG_ERROR, "There are no frames before end_frame 0\n");
        return AVERROR(EINVAL);
    }
    int ret = open_quality(ctx);
    if (ret >= 0)
        ret = allocate(s);
    if (ret >= 0 && s->log_path)
        ret = ff_fovea_error(fovea_report_open(&s->report, s->quality, &log));
    if (ret < 0)
        return ret;

    s->pairing.distorted.link = ctx->inputs[INPUT_DISTORTED];
    s->pairing.reference.link = ctx->inputs[INPUT_REFERENCE];
    ff_filter_link(outlink)->frame_rate = ff_filter_link(ctx->inputs[INPUT_DISTORTED])->frame_rate;
    return ff_quality_note_conversions(ctx);
}

static void free_pair(Pair *pair)
{
    av_frame_free(&pair->distorted);
    av_frame_free(&pair->reference);
}

static int push_pair(AVFilterContext *ctx, const Pair *pair)
{
    const QualityContext *s = ctx->priv;
    FoveaPicture pictures[NB_INPUTS];
    const FoveaPicture *distorted = &pictures[INPUT_DISTORTED];
    const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT,
                                      .reference = &pictures[INPUT_REFERENCE],
                                      .distorted = &distorted, .time = pair->time };

    const int ret = ff_quality_pictures(ctx, pair, pictures);
    return ret < 0 ? ret : ff_fovea_error(fovea_quality_push(s->quality, &frame));
}

/* Takes the pair's frames. The library's queue has room, since results are collected after each. */
static int enqueue(AVFilterContext *ctx, Pair *pair)
{
    QualityContext *s = ctx->priv;
    const int ret = av_fifo_write(s->pending, pair, 1);

    if (ret < 0) {
        free_pair(pair);
        return ret;
    }
    /* Older scores must not pass for those of a frame that is not scored now. */
    for (int i = 0; s->keys[i]; i++)
        av_dict_set(&pair->distorted->metadata, s->keys[i], NULL, 0);
    av_dict_set(&pair->distorted->metadata, s->rolling_key, NULL, 0);
    if (s->with_sei)
        ff_fovea_sei_remove(pair->distorted, KEY_PREFIX);
    s->unpaired_run = pair->reference ? 0 : s->unpaired_run + 1;
    return pair->reference ? push_pair(ctx, pair) : 0;
}

static int record(QualityContext *s, const FoveaQualityScores *scores, AVFrame *frame)
{
    const double *values = scores->values[0];
    double mean = 0;
    int ret = ff_fovea_rolling_add(&s->rolling, scores->time,
                                   values[fovea_quality_info(s->quality)->lead_series],
                                   s->rolling_seconds, &mean);

    for (int i = 0; s->keys[i] && ret >= 0; i++)
        ret = ff_fovea_set_metadata(frame, s->keys[i], values[i]);
    if (ret >= 0)
        ret = ff_fovea_set_metadata(frame, s->rolling_key, mean);
    if (ret >= 0 && s->with_sei)
        ret = ff_fovea_sei_attach(frame, s->keys, values,
                                  fovea_quality_info(s->quality)->series_count);
    return ret >= 0 && s->report ? ff_fovea_error(fovea_report_write(s->report, scores)) : ret;
}

/* Records the scores that are ready, and sends their frames to `outlink` if there is one. */
static int collect(QualityContext *s, AVFilterLink *outlink)
{
    Pair pair;
    int ret = 0;

    while (ret >= 0 && av_fifo_peek(s->pending, &pair, 1, 0) >= 0) {
        if (pair.reference) {
            const FoveaQualityScores *scores = NULL;
            const int status = fovea_quality_pull(s->quality, &scores);
            if (status != FOVEA_OK)
                return ff_fovea_error(status);
            ret = scores->values ? record(s, scores, pair.distorted) : 0;
        }
        av_fifo_drain2(s->pending, 1);
        if (ret >= 0 && outlink && pair.is_first) {
            ret = ff_filter_frame(outlink, pair.distorted);
            pair.distorted = NULL;
        }
        free_pair(&pair);
    }
    return ret;
}

/*
 * A score needs the next pair, for motion. Across a long gap in the reference the distorted frames
 * would pile up behind it, so they are sent on. The pairs among them stay, for the log.
 */
static int send_waiting_frames(QualityContext *s, AVFilterLink *outlink)
{
    int ret = 0;

    for (size_t left = av_fifo_can_read(s->pending); left && ret >= 0; left--) {
        Pair pair;
        av_fifo_read(s->pending, &pair, 1);
        AVFrame *frame = pair.distorted;
        const int send = pair.is_first;

        if (pair.reference) {
            frame = send ? av_frame_clone(frame) : NULL;
            s->sent_unscored += send;
            pair.is_first = 0;
            av_fifo_write(s->pending, &pair, 1);
        }
        if (send)
            ret = frame ? ff_filter_frame(outlink, frame) : AVERROR(ENOMEM);
    }
    return ret;
}

/* Scores the frames still queued, and reports. */
static int conclude(AVFilterContext *ctx, AVFilterLink *outlink)
{
    QualityContext *s = ctx->priv;

    s->concluded = 1;
    fovea_quality_finish(s->quality);
    const int ret = collect(s, outlink);
    return ret < 0 ? ret : ff_quality_summarize(ctx);
}

/* A run that failed gets no summary, and its log no passed gate. */
static void give_up(QualityContext *s)
{
    s->concluded = 1;
    fovea_quality_mark_incomplete(s->quality);
    ff_fovea_fail_at_exit(0);
}

void ff_quality_abandon(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    if (s->concluded)
        return;
    give_up(s);
    fovea_quality_finish(s->quality);
    if (collect(s, NULL) >= 0 && s->report)
        fovea_report_add_note(
            s->report, FOVEA_REPORT_WARNING,
            "The run was given up where an input changed its size, format or tags");
}

static int end_of_inputs(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;

    if (!s->pairing.pairs) {
        av_log(ctx, AV_LOG_ERROR, "Nothing to score: the %s video has no frames\n",
               s->inputs[s->pairing.reference.frames ? INPUT_DISTORTED : INPUT_REFERENCE].role);
        return AVERROR(EINVAL);
    }
    const int ret = conclude(ctx, ctx->outputs[0]);
    if (ret >= 0)
        ff_outlink_set_status(ctx->outputs[0], AVERROR_EOF, s->pairing.distorted.end_pts);
    return ret;
}

static int advance(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    AVFilterLink *outlink = ctx->outputs[0];
    const int closed = ff_outlink_get_status(outlink);
    Pair pair;

    if (closed) {
        for (int i = 0; i < NB_INPUTS; i++)
            ff_inlink_set_status(ctx->inputs[i], closed);
        return conclude(ctx, NULL);
    }

    int ret = ff_fovea_pairing_next(&s->pairing, &pair);
    if (ret == AVERROR_EOF)
        return end_of_inputs(ctx);
    if (ret == AVERROR(EAGAIN)) {
        ret = 0;
        if (ff_outlink_frame_wanted(outlink))
            ff_fovea_pairing_request(&s->pairing);
    } else if (ret >= 0) {
        ret = enqueue(ctx, &pair);
        ff_filter_set_ready(ctx, 100);
    }

    /* The last scores must not wait for the rest of a longer distorted video. */
    if (s->pairing.reference.ended)
        fovea_quality_finish(s->quality);
    if (ret >= 0)
        ret = collect(s, outlink);
    if (ret >= 0 && s->unpaired_run > MAX_WAITING)
        ret = send_waiting_frames(s, outlink);
    return ret;
}

static int activate(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    if (s->concluded)
        return FFERROR_NOT_READY;
    const int ret = advance(ctx);
    if (ret < 0)
        give_up(s);
    return ret;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    Pair pair;

    /* Under -frames:v or -shortest, the filter never sees the end of its inputs. */
    if (s->pairing.reference.link && !s->concluded && conclude(ctx, NULL) < 0)
        give_up(s);
    if (fovea_report_close(&s->report) < 0)
        ff_fovea_fail_at_exit(0);
    fovea_quality_close(&s->quality);

    while (s->pending && av_fifo_read(s->pending, &pair, 1) >= 0)
        free_pair(&pair);
    av_fifo_freep2(&s->pending);
    ff_fovea_pairing_uninit(&s->pairing);
    for (int i = 0; i < NB_INPUTS; i++)
        ff_quality_free_converter(&s->converters[i]);
    for (int i = 0; s->keys && s->keys[i]; i++)
        av_free(s->keys[i]);
    av_freep(&s->keys);
    av_freep(&s->rolling_key);
    ff_fovea_rolling_uninit(&s->rolling);
}

static const AVFilterPad quality_inputs[] = {
    [INPUT_DISTORTED] = { .name = "distorted", .type = AVMEDIA_TYPE_VIDEO },
    [INPUT_REFERENCE] = { .name = "reference", .type = AVMEDIA_TYPE_VIDEO },
};

static const AVFilterPad quality_outputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .config_props = config_output },
};

const FOVEA_FILTER ff_vf_quality = {
    FOVEA_PUBLIC(name) = "quality",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Score a video against its reference (VMAF and others)."),
    FOVEA_PUBLIC(priv_class) = &quality_class,
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_METADATA_ONLY,
    .priv_size = sizeof(QualityContext),
    .uninit = uninit,
    .activate = activate,
    FILTER_INPUTS(quality_inputs),
    FILTER_OUTPUTS(quality_outputs),
    FILTER_QUERY_FUNC2(query_formats),
};
