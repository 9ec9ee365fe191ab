/**
 * @file
 * Scores distorted videos against their reference with libfovea, and passes them on with the scores
 * as metadata.
 */
#include <float.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"
#include "libavutil/opt.h"

#include "host.h"
#include "quality.h"
#include "setup.h"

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
    { "start_time",     "score the reference from this many seconds after its first frame",     OFFSET(pairing.start_time), AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "end_time",       "and up to this many, excluded; or 0 for the end",                      OFFSET(pairing.end_time), AV_OPT_TYPE_DOUBLE, { .dbl = 0 }, 0, FLT_MAX, .flags = FLAGS },
    { "subsample",      "score one frame in so many",                                           OFFSET(subsample),      AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, INT_MAX, .flags = FLAGS },
    { "gate",           "conditions joined by '|' that fail the run, as in vmaf.p1>=60",        OFFSET(gate),           AV_OPT_TYPE_STRING, { .str = NULL },   .flags = FLAGS },
    { "rolling",        "seconds in the metadata's rolling mean",                               OFFSET(rolling_seconds), AV_OPT_TYPE_DOUBLE, { .dbl = 5 }, 0, 3600, .flags = FLAGS },
    { "side_data",      "none; or sei, roi or sei+roi to attach those",                         OFFSET(side_data),      AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { "renditions",     "number of distorted inputs",                                           OFFSET(renditions),     AV_OPT_TYPE_INT,    { .i64 = 1 }, 1, FOVEA_MAX_RENDITIONS, .flags = FLAGS },
    { "sync",           "pair frames by: auto (time from each start), time or index",           OFFSET(sync),           AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "hold",           "score the frame still on screen where a distorted one is missing",     OFFSET(pairing.hold),   AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "align",          "follow lost and added frames by content, up to so many in a row",      OFFSET(pairing.align),  AV_OPT_TYPE_INT,    { .i64 = 0 }, 0, FOVEA_MAX_ALIGN, .flags = FLAGS },
    { "scaler",         "how to scale to the reference: bicubic, lanczos, bilinear and others", OFFSET(scaler),         AV_OPT_TYPE_STRING, { .str = "bicubic" }, .flags = FLAGS },
    { "checks",         "look at the pictures for signs that the scores mislead",               OFFSET(checks),         AV_OPT_TYPE_BOOL,   { .i64 = 1 }, 0, 1, .flags = FLAGS },
    { "output",         "the video that passes through: distorted or reference",                OFFSET(output),         AV_OPT_TYPE_STRING, { .str = "distorted" }, .flags = FLAGS },
    { "map",            "none; or vif, ssim, cambi or ssimulacra2 for outputs of its damage",   OFFSET(map),            AV_OPT_TYPE_STRING, { .str = "none" }, .flags = FLAGS },
    { "roi_share",      "share of the blocks that side_data=roi marks",                         OFFSET(regions.share),  AV_OPT_TYPE_DOUBLE, { .dbl = 0.15 }, 0, 1, .flags = FLAGS },
    { "roi_offset",     "their quantiser's offset, as a share of its range",                    OFFSET(regions.offset), AV_OPT_TYPE_RATIONAL, { .dbl = -0.1 }, -1, 1, .flags = FLAGS },
    { "backend",        "auto (where the frames are), cpu, cuda, vulkan or opencl",             OFFSET(backend_name),   AV_OPT_TYPE_STRING, { .str = "auto" }, .flags = FLAGS },
    { "device",         "the back end's device, as 'fovea doctor' numbers them, or -1 for any", OFFSET(device),         AV_OPT_TYPE_INT,    { .i64 = -1 }, -1, INT_MAX, .flags = FLAGS },
    { NULL }
};
// clang-format on

AVFILTER_DEFINE_CLASS(quality);

/* ---- Setting up ---- */

static int read_keywords(AVFilterContext *ctx)
{
    enum {
        SEI = 1,
        REGIONS = 2
    };
    QualityContext *s = ctx->priv;
    const int side_data = ff_fovea_choose(ctx, "side_data", s->side_data, "none,sei,roi,sei+roi");
    const int sync = ff_fovea_choose(ctx, "sync", s->sync, SYNC_WORDS);
    const int output = ff_fovea_choose(ctx, "output", s->output, "distorted,reference");
    const int scaler = ff_fovea_choose(ctx, "scaler", s->scaler, CONVERTER_METHODS);
    const int map = ff_fovea_choose(ctx, "map", s->map, "none,vif,ssim,cambi,ssimulacra2");
    const int backend = ff_fovea_choose(ctx, "backend", s->backend_name, BACKEND_WORDS);

    if ((side_data | sync | output | scaler | map | backend) < 0)
        return AVERROR(EINVAL);
    s->with_sei = side_data & SEI;
    s->with_regions = side_data & REGIONS;
    s->with_map = map > 0;
    s->backend = BACKEND_AUTO + backend;
    s->pairing.sync = sync;
    s->pairing.passes_reference = output;
    s->pairing.passes_others = !output;
    for (char *c = s->scaler; *c; c++)
        *c = (char)av_tolower(*c);
    return 0;
}

static int names_the_rendition(const char *path)
{
    while ((path = strchr(path, '%')) && path[1] == '%')
        path += 2;
    return path && path[1] == 'd';
}

static const char *conflict_of(const QualityContext *s)
{
    if (s->log_fmt && !s->log_path)
        return "log_fmt is set but log_path is not";
    if (s->renditions > 1 && s->log_path && !names_the_rendition(s->log_path))
        return "Each rendition has a log of its own, so log_path needs a %d for its number";
    if (s->with_regions && !s->pairing.passes_reference)
        return "side_data=roi is for a second encode of the reference, and needs output=reference";
    if (s->device >= 0 && s->backend <= FOVEA_BACKEND_CPU)
        return "device is set, but backend does not name a GPU's";
    if (s->pairing.end_time > 0 && s->pairing.end_time <= s->pairing.start_time)
        return "end_time must lie after start_time";
    return s->end_frame ? NULL : "There are no frames before end_frame 0";
}

static int config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    QualityContext *s = ctx->priv;
    const int index = FF_OUTLINK_IDX(outlink), is_map = index >= s->renditions;
    AVFilterLink *model =
        ctx->inputs[is_map || s->pairing.passes_reference ? s->renditions : index];

    outlink->w = model->w;
    outlink->h = model->h;
    outlink->time_base = model->time_base;
    outlink->sample_aspect_ratio = model->sample_aspect_ratio;
    ff_filter_link(outlink)->frame_rate = ff_filter_link(model)->frame_rate;
    s->is_configured = 1;
    if (is_map)
        return 0;
    /* Later, a scale filter's links can be ahead of the frame in hand. */
    s->outlets[index].origin = ff_fovea_link_origin(ctx->inputs[index]);
    return av_buffer_replace(&ff_filter_link(outlink)->hw_frames_ctx,
                             ff_filter_link(model)->hw_frames_ctx);
}

static int add_pads(AVFilterContext *ctx, int count, const char *name, int is_input)
{
    int ret = 0;

    for (int i = 0; i < count && ret >= 0; i++) {
        AVFilterPad pad = { .name = count > 1 ? av_asprintf("%s%d", name, i) : av_strdup(name),
                            .type = AVMEDIA_TYPE_VIDEO,
                            .config_props = is_input ? NULL : config_output };

        if (!pad.name)
            return AVERROR(ENOMEM);
        ret =
            is_input ? ff_append_inpad_free_name(ctx, &pad) : ff_append_outpad_free_name(ctx, &pad);
    }
    return ret;
}

static av_cold int init(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret = read_keywords(ctx);

    if (ret < 0)
        return ret;
    if (conflict_of(s)) {
        av_log(ctx, AV_LOG_ERROR, "%s\n", conflict_of(s));
        return AVERROR(EINVAL);
    }
    s->groups = av_calloc(s->renditions, sizeof(*s->groups));
    s->outlets = av_calloc(s->renditions, sizeof(*s->outlets));
    if (!s->groups || !s->outlets)
        return AVERROR(ENOMEM);
    if ((ret = add_pads(ctx, s->renditions, "distorted", 1)) < 0 ||
        (ret = add_pads(ctx, 1, "reference", 1)) < 0 ||
        (ret = add_pads(ctx, s->renditions, "default", 0)) < 0)
        return ret;
    return add_pads(ctx, s->with_map ? s->renditions : 0, "map", 0);
}

/* Each input has lists of its own. With common ones, FFmpeg would convert the reference. */
static int query_formats(const AVFilterContext *ctx, AVFilterFormatsConfig **cfg_in,
                         AVFilterFormatsConfig **cfg_out)
{
    const QualityContext *s = ctx->priv;
    const int passes_reference = s->pairing.passes_reference;
    int ret = ff_fovea_offer_formats(cfg_in[s->renditions], cfg_out,
                                     passes_reference ? s->renditions : 0);

    for (int r = 0; r < s->renditions && ret >= 0; r++) {
        ret = ff_fovea_offer_formats(cfg_in[r], &cfg_out[r], !passes_reference);
        if (ret >= 0 && s->with_map)
            ret = ff_fovea_offer_format(cfg_out[s->renditions + r], AV_PIX_FMT_GRAY8);
    }
    return ret;
}

/* ---- Starting, once each input has shown its first frame ---- */

static int open_engine(AVFilterContext *ctx, Engine *engine, const Common *common)
{
    QualityContext *s = ctx->priv;
    /* One more than the limit, so that the library can refuse too many. */
    const char *models[FOVEA_MAX_MODELS + 2] = { NULL };
    char *list = av_strdup(s->model), *rest = NULL;
    const int threads = ff_fovea_threads(ctx);
    const int share = (threads * engine->nb_members + s->renditions - 1) / s->renditions;
    FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = common->width,
        .height = common->height,
        .depth = common->depth,
        .layout = common->is_gray ? FOVEA_LAYOUT_GRAY : FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = common->log2_chroma_width,
        .log2_chroma_height = common->log2_chroma_height,
        .metrics = s->metrics,
        .metric_options = s->metric_options,
        .models = s->model ? models : NULL,
        /* An engine with one thread works on the filter's, and would hold up the others. */
        .threads = FFMAX(share, FFMIN(threads, 2)),
        .start_frame = s->start_frame,
        .end_frame = FFMAX(s->end_frame, 0),
        .subsample = s->subsample,
        .gate = s->gate,
        .profile = s->profile,
        .is_sparse = !s->pairing.hold || ctx->enable_str || pairing_has_range(&s->pairing),
        .with_checks = s->checks,
        .map = s->with_map ? s->map : (s->with_regions ? "vif" : NULL),
    };

    if (s->model && !list)
        return AVERROR(ENOMEM);
    for (int i = 0; i <= FOVEA_MAX_MODELS; i++)
        models[i] = av_strtok(i ? NULL : list, "|", &rest);
    const int ret = ff_fovea_scoring_open(&s->scoring, engine, &params);
    av_free(list);
    return ret;
}

/*
 * Renditions share an engine if the reference has the same form for them. Without `hold` each has
 * its own frames, and so its own motion.
 */
static void join_engine(AVFilterContext *ctx, int rendition)
{
    QualityContext *s = ctx->priv;
    Scoring *scoring = &s->scoring;
    const int reads =
        fovea_metrics_read(s->metrics) | (s->with_map ? fovea_metrics_read(s->map) : 0);
    const Common common = ff_quality_common_form(ctx, rendition, reads);
    int e = s->pairing.hold ? 0 : scoring->nb_engines;

    while (e < scoring->nb_engines && memcmp(&s->groups[e].common, &common, sizeof(common)) != 0)
        e++;
    s->groups[e].common = common;
    ff_fovea_scoring_join(scoring, e < scoring->nb_engines ? &scoring->engines[e] : NULL,
                          rendition);
}

static int refuse_empty_inputs(const QualityContext *s)
{
    for (int i = 0; i <= s->renditions; i++) {
        const int is_reference = i == s->renditions;

        if ((is_reference ? &s->pairing.reference : &s->pairing.lanes[i].input)->frames)
            continue;
        ff_fovea_say(&s->scoring.notes, is_reference ? ALL_RENDITIONS : i, AV_LOG_ERROR,
                     "Nothing to score: the %s video has no frames",
                     is_reference ? "reference" : "distorted");
        return AVERROR(EINVAL);
    }
    return 0;
}

static int start(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    Scoring *scoring = &s->scoring;
    int ret = s->pairing.lanes ? 0 : ff_fovea_pairing_init(&s->pairing, ctx);

    if (ret < 0 || (ret = ff_fovea_pairing_fill(&s->pairing)) < 0)
        return ret;
    ff_fovea_scoring_init(scoring, ctx);
    scoring->log_path = s->log_path;
    scoring->log_fmt = s->log_fmt;
    scoring->deliver = ff_quality_outlet_deliver;
    scoring->notes.advice = s->pairing.align ? ADVICE_ALIGNED : ADVICE_DEFAULT;
    if ((ret = refuse_empty_inputs(s)) < 0 ||
        (ret = ff_fovea_intake_place(&scoring->intake, s->backend, s->device)) < 0)
        return ret;
    for (int r = 0; r < s->renditions; r++)
        join_engine(ctx, r);
    for (int e = 0; e < scoring->nb_engines && ret >= 0; e++)
        ret = open_engine(ctx, &scoring->engines[e], &s->groups[e].common);
    for (int r = 0; r < s->renditions && ret >= 0; r++) {
        ret = ff_quality_outlet_init(ctx, r);
        if (ret >= 0)
            ret = ff_fovea_check_tags(scoring, r, ff_fovea_pairing_peek(&s->pairing.lanes[r].input),
                                      ff_fovea_pairing_peek(&s->pairing.reference));
    }
    if (ret >= 0)
        ff_fovea_note_links(&scoring->notes);
    return ret;
}

/* ---- Running ---- */

static int push_row(AVFilterContext *ctx, int e, const PairingStep *step)
{
    QualityContext *s = ctx->priv;
    Engine *engine = &s->scoring.engines[e];
    Group *group = &s->groups[e];
    const FoveaPicture *distorted[FOVEA_MAX_RENDITIONS] = { NULL };
    const int is_scored =
        !step->is_disabled && fovea_quality_selects(engine->quality, step->number);
    const FoveaQualityFrame frame = {
        FOVEA_QUALITY_FRAME_INIT,  .reference = &group->reference.picture,
        .distorted = distorted,    .time = step->seconds,
        .skipped = group->skipped, .is_unscored = step->is_disabled
    };

    s->scoring.notes.frame = step->number;
    if (!s->pairing.hold && !step->partners[engine->members[0]].frame) {
        group->skipped++;
        return 0;
    }
    int ret = ff_quality_conform(ctx, engine, s->renditions, step->reference);
    for (int i = 0; i < engine->nb_members && ret >= 0; i++) {
        const int r = engine->members[i];
        const AVFrame *partner = step->partners[r].frame;

        if (!partner)
            continue;
        /* Pixels that are not read need no conversion. */
        distorted[i] = is_scored ? &s->outlets[r].conformer.picture : frame.reference;
        ret = ff_fovea_check_tags(&s->scoring, r, partner, step->reference);
        if (ret >= 0 && is_scored)
            ret = ff_quality_conform(ctx, engine, r, partner);
    }
    group->skipped = 0;
    return ret < 0 ? ret : ff_fovea_scoring_push(&s->scoring, engine, &frame);
}

/* The last scores must not wait for the rest of a longer video. */
static void finish_if_over(QualityContext *s, int e)
{
    const Engine *engine = &s->scoring.engines[e];
    int is_over = 1;

    for (int i = 0; i < engine->nb_members; i++)
        is_over &= lane_is_over(&s->pairing.lanes[engine->members[i]]);
    if (is_over || input_is_over(&s->pairing.reference)) {
        fovea_quality_finish(engine->quality);
        s->groups[e].is_finished = 1;
    }
}

static int take_step(AVFilterContext *ctx, const PairingStep *step)
{
    QualityContext *s = ctx->priv;
    int ret = 0;

    for (int r = 0; r < s->renditions && ret >= 0; r++)
        ret = ff_quality_outlet_add(ctx, r, step);
    for (int e = 0; step->reference && e < s->scoring.nb_engines && ret >= 0; e++)
        if (!s->groups[e].is_finished)
            ret = push_row(ctx, e, step);
    return ret;
}

static int flush_outlets(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;
    int ret = 0;

    for (int r = 0; r < s->renditions && ret >= 0; r++)
        ret = ff_quality_outlet_flush(ctx, r);
    return ret;
}

/* Scores the frames still queued, and reports. */
static int conclude(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret = ff_fovea_scoring_finish(&s->scoring);

    if (ret >= 0)
        ret = ff_quality_summarize(ctx);
    return ret < 0 || !s->scoring.nb_engines ? ret : flush_outlets(ctx);
}

static int advance(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    unsigned closed = 0, wanted = 0;
    PairingStep step;

    for (unsigned i = 0; i < ctx->nb_outputs; i++) {
        closed += !!ff_outlink_get_status(ctx->outputs[i]);
        wanted +=
            ff_outlink_frame_wanted(ctx->outputs[i]) && !ff_outlink_get_status(ctx->outputs[i]);
    }
    if (closed == ctx->nb_outputs) {
        for (unsigned i = 0; i < ctx->nb_inputs; i++)
            ff_inlink_set_status(ctx->inputs[i], AVERROR_EOF);
        return conclude(ctx);
    }

    int ret = s->scoring.nb_engines ? 0 : start(ctx);
    if (ret >= 0)
        ret = ff_fovea_pairing_next(&s->pairing, &step);
    if (ret == AVERROR_EOF)
        return conclude(ctx);
    if (ret >= 0) {
        ret = take_step(ctx, &step);
        ff_filter_set_ready(ctx, 100);
    } else if (ret == AVERROR(EAGAIN)) {
        ret = 0;
        if (wanted)
            ff_fovea_pairing_request(&s->pairing);
    }
    if (ret < 0 || !s->scoring.nb_engines)
        return ret;
    for (int e = 0; e < s->scoring.nb_engines; e++)
        finish_if_over(s, e);
    ret = ff_fovea_scoring_collect(&s->scoring);
    return ret < 0 ? ret : flush_outlets(ctx);
}

static int activate(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    if (s->scoring.concluded)
        return FFERROR_NOT_READY;
    const int ret = advance(ctx);
    if (ret < 0)
        ff_fovea_scoring_give_up(&s->scoring);
    return ret;
}

static av_cold void uninit(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    /* Under -frames:v or -shortest, the filter never sees the end of its inputs. */
    s->is_closing = 1;
    if (s->is_configured && !s->scoring.concluded && conclude(ctx) < 0)
        ff_fovea_scoring_give_up(&s->scoring);
    ff_fovea_scoring_uninit(&s->scoring);
    ff_fovea_pairing_uninit(&s->pairing);
    for (int r = 0; s->groups && s->outlets && r < s->renditions; r++) {
        ff_quality_conformer_uninit(&s->groups[r].reference);
        ff_quality_outlet_uninit(&s->outlets[r]);
    }
    av_freep(&s->groups);
    av_freep(&s->outlets);
}

const FOVEA_FILTER ff_vf_quality = {
    FOVEA_PUBLIC(name) = "quality",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Score videos against their reference (VMAF and others)."),
    FOVEA_PUBLIC(priv_class) = &quality_class,
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_DYNAMIC_OUTPUTS |
                          AVFILTER_FLAG_SUPPORT_TIMELINE_INTERNAL | AVFILTER_FLAG_METADATA_ONLY,
    .flags_internal = FF_FILTER_FLAG_HWFRAME_AWARE,
    .priv_size = sizeof(QualityContext),
    .init = init,
    .uninit = uninit,
    .activate = activate,
    FILTER_QUERY_FUNC2(query_formats),
};
