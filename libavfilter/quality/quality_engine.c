/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs libfovea's quality engine: pushes frames, holds them while they are read, pulls scores. */
#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "quality.h"

/* The engine's share of the filter's threads. */
static int engine_threads(AVFilterContext *ctx, const Engine *engine)
{
    const QualityContext *s = ctx->priv;
    const int threads = s->threads ? s->threads : ff_fovea_threads(ctx);
    const int share = (threads * engine->nb_renditions + s->nb_renditions - 1) / s->nb_renditions;

    /* An engine with one thread runs on the filter's thread, and would block the other engines. */
    return FFMAX(share, FFMIN(threads, 2));
}

/* Room for one model over the limit, so that libfovea can report the excess. */
typedef struct ModelList {
    const char *names[FOVEA_MAX_MODELS + 2];
    char *text;
} ModelList;

/* Fills in what is to be computed. The caller frees models->text. */
static int set_metrics(FoveaQualityParams *params, ModelList *models, const QualityContext *s)
{
    char *saveptr = NULL;

    *models = (ModelList){ .text = av_strdup(s->model) };
    if (s->model && !models->text)
        return AVERROR(ENOMEM);
    for (int i = 0; i <= FOVEA_MAX_MODELS; i++)
        models->names[i] = av_strtok(i ? NULL : models->text, "|", &saveptr);
    params->metrics = s->metrics;
    params->metric_options = s->metric_options;
    params->models = s->model ? models->names : NULL;
    params->requests = s->requests;
    return 0;
}

int ff_quality_needs_cpu(const QualityContext *s)
{
    FoveaQualityParams params = { FOVEA_QUALITY_PARAMS_INIT };
    ModelList models;
    const int needs_cpu = set_metrics(&params, &models, s) >= 0 && fovea_quality_needs_cpu(&params);

    av_free(models.text);
    return needs_cpu;
}

/* Engines can choose different models, so that choice concerns only an engine's own renditions. */
static void copy_diagnostics(FoveaDiagnostics *to, const FoveaDiagnostics *from,
                             const Engine *engine)
{
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(from, d));) {
        const int is_own = d->code == FOVEA_DIAGNOSTIC_MODEL_CHOSEN ||
                           d->code == FOVEA_DIAGNOSTIC_CONVERTED_TO_ICTCP;
        FoveaDiagnostic copy = *d;

        for (int i = 0; i < (is_own ? engine->nb_renditions : 1); i++) {
            copy.rendition = is_own ? engine->renditions[i]->index : d->rendition;
            fovea_diagnostics_add(to, &copy);
        }
    }
}

int ff_quality_engine_open(AVFilterContext *ctx, Engine *engine)
{
    QualityContext *s = ctx->priv;
    const ScoringFormat *fmt = &engine->format;
    ModelList models;
    FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = fmt->width,
        .height = fmt->height,
        .depth = fmt->depth,
        .layout = fmt->is_gray ? FOVEA_LAYOUT_GRAY : FOVEA_LAYOUT_PLANAR,
        .log2_chroma_width = fmt->log2_chroma_width,
        .log2_chroma_height = fmt->log2_chroma_height,
        .renditions = engine->nb_renditions,
        .transfer = fmt->transfer,
        .frame_rate = av_q2d(fmt->frame_rate),
        .like_libvmaf = s->like_libvmaf,
        .start_frame = s->start_frame,
        .end_frame = FFMAX(s->end_frame, 0),
        .subsample = s->subsample,
        .gate = s->base.options.gate,
        .allow = s->base.options.allow,
        .profile = s->profile,
        .is_sparse = (engine->drops_frames && !s->like_libvmaf) || ctx->enable_str ||
                     pairing_has_time_range(&s->pairing),
        .with_checks = s->checks,
        .map = s->map_metric,
        .threads = engine_threads(ctx, engine),
        .cpu = ff_fovea_cpu_level(),
        .device = mapper_device(&s->base.mapper),
        .log = ff_fovea_log_callback,
        .log_opaque = ctx,
        .diagnostics = ff_fovea_diagnostic_list(&s->base.diag),
    };

    engine->held_frames = av_fifo_alloc2(1, sizeof(AVFrame *), AV_FIFO_FLAG_AUTO_GROW);
    if (!engine->held_frames || !params.diagnostics || set_metrics(&params, &models, s) < 0)
        return AVERROR(ENOMEM);
    FoveaDiagnostics *own = NULL;
    int status = s->nb_engines > 1 ? fovea_diagnostics_open(&own, NULL) : FOVEA_OK;

    if (own)
        params.diagnostics = own;
    if (status >= 0)
        status = fovea_quality_open(&engine->quality, &params);
    if (own)
        copy_diagnostics(ff_fovea_diagnostic_list(&s->base.diag), own, engine);
    fovea_diagnostics_close(&own);
    av_free(models.text);
    return ff_fovea_error(status);
}

/* Takes ownership of the frame, which is NULL if it could not be allocated. */
static int hold_frame(Engine *engine, AVFrame *frame)
{
    const int ret = frame ? av_fifo_write(engine->held_frames, &frame, 1) : AVERROR(ENOMEM);

    if (ret < 0)
        av_frame_free(&frame);
    return ret;
}

int ff_quality_engine_map(QualityContext *s, Engine *engine, int input, const AVFrame *frame,
                          FoveaPicture *picture)
{
    const int ret = ff_fovea_mapper_map(&s->base.mapper, input, &frame, picture);

    return ret < 0 ? ret : hold_frame(engine, av_frame_clone(frame));
}

int ff_quality_engine_hold(Engine *engine, const AVBufferRef *buffer)
{
    AVFrame *holder = av_frame_alloc();

    if (holder && !(holder->opaque_ref = av_buffer_ref(buffer)))
        av_frame_free(&holder);
    return hold_frame(engine, holder);
}

/* Frees the frames of the oldest push. */
static void release_frames(Engine *engine)
{
    for (AVFrame *frame; av_fifo_read(engine->held_frames, &frame, 1) >= 0 && frame;)
        av_frame_free(&frame);
}

static int record_scores(AVFilterContext *ctx, Rendition *r, const FoveaQualityScores *scores)
{
    const QualityContext *s = ctx->priv;
    const int status = r->report ? fovea_report_write(r->report, scores) : FOVEA_OK;

    /* Report problems as they occur, since a live stream may never end. */
    fovea_quality_diagnose(r->engine->quality, r->slot, 0, s->base.diag.list, r->index);
    if (status < 0)
        return ff_fovea_error(status);
    if (!s->on_scores)
        return 0;
    return s->on_scores(ctx, r, scores, scores->values ? scores->values[r->slot] : NULL);
}

static int pull_scores(AVFilterContext *ctx, Engine *engine)
{
    const FoveaQualityScores *scores = NULL;
    int status, ret;

    while ((status = fovea_quality_pull(engine->quality, &scores)) == FOVEA_OK) {
        release_frames(engine);
        for (int i = 0; i < engine->nb_renditions; i++)
            if ((ret = record_scores(ctx, engine->renditions[i], scores)) < 0)
                return ret;
    }
    return ff_fovea_error(status);
}

/* libfovea's queue always has room here, since fovea_quality_pull() blocks while it is full. */
int ff_quality_engine_push(AVFilterContext *ctx, Engine *engine, const FoveaQualityFrame *frame)
{
    QualityContext *s = ctx->priv;
    const AVFrame *separator = NULL;
    int ret;

    if ((ret = av_fifo_write(engine->held_frames, &separator, 1)) < 0)
        return ret;
    if ((ret = ff_fovea_error(fovea_quality_push(engine->quality, frame))) < 0)
        return ret;
    if (!s->logs_are_open && (ret = ff_quality_open_logs(s)) < 0)
        return ret;
    return pull_scores(ctx, engine);
}

int ff_quality_collect_scores(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    for (int i = 0; i < s->nb_engines && s->engines[i].quality; i++) {
        const int ret = pull_scores(ctx, &s->engines[i]);

        if (ret < 0)
            return ret;
    }
    return 0;
}

void ff_quality_engine_uninit(Engine *engine)
{
    fovea_quality_close(&engine->quality);
    while (engine->held_frames && av_fifo_can_read(engine->held_frames))
        release_frames(engine);
    av_fifo_freep2(&engine->held_frames);
}
