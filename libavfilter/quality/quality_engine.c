/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavutil/mem.h"

#include "../common/exit_status.h"
#include "scoring.h"

void ff_fovea_scoring_init(Scoring *s, AVFilterContext *ctx)
{
    s->diag.ctx = ctx;
    s->diag.nb_renditions = s->diag.reference_input = s->nb_renditions = (int)ctx->nb_inputs - 1;
    s->diag.roles[FOVEA_DISTORTED] = "distorted";
    s->diag.roles[FOVEA_REFERENCE] = "reference";
    s->diag.done = "scored";
    s->mapper.diag = &s->diag;
    s->mapper.reads_chroma = 1;
    for (int r = 0; r < s->nb_renditions; r++)
        s->renditions[r].input = ff_fovea_describe_link(ctx->inputs[r], "distorted");
    s->reference = ff_fovea_describe_link(ctx->inputs[s->nb_renditions], "reference");
}

Engine *ff_fovea_scoring_join(Scoring *s, Engine *engine, int rendition)
{
    if (!engine)
        engine = &s->engines[s->nb_engines++];
    s->renditions[rendition].engine = engine;
    s->renditions[rendition].index = engine->nb_members;
    engine->members[engine->nb_members++] = rendition;
    return engine;
}

int ff_fovea_scoring_open(Scoring *s, Engine *engine, FoveaQualityParams *params)
{
    params->renditions = engine->nb_members;
    params->cpu = ff_fovea_cpu_level();
    params->device = mapper_device(&s->mapper);
    params->log = ff_fovea_log_callback;
    params->log_opaque = s->diag.ctx;
    params->diagnostics = ff_fovea_diagnostic_list(&s->diag);
    engine->held = av_fifo_alloc2(1, sizeof(AVFrame *), AV_FIFO_FLAG_AUTO_GROW);
    if (!engine->held || !params->diagnostics)
        return AVERROR(ENOMEM);
    return ff_fovea_error(fovea_quality_open(&engine->quality, params));
}

int ff_fovea_scoring_take(Scoring *s, Engine *engine, int input, const AVFrame *frame,
                          FoveaPicture *picture)
{
    int ret = ff_fovea_mapper_map(&s->mapper, input, &frame, picture);
    AVFrame *held = ret < 0 ? NULL : av_frame_clone(frame);

    if (!held)
        return ret < 0 ? ret : AVERROR(ENOMEM);
    ret = av_fifo_write(engine->held, &held, 1);
    if (ret < 0)
        av_frame_free(&held);
    return ret;
}

static void release_oldest(Engine *engine)
{
    for (AVFrame *frame; av_fifo_read(engine->held, &frame, 1) >= 0 && frame;)
        av_frame_free(&frame);
}

static int open_logs(Scoring *s)
{
    int ret = 0;

    s->logs_are_open = 1;
    for (int i = 0; s->log_path && i < s->nb_renditions && ret >= 0; i++) {
        Rendition *r = &s->renditions[i];
        const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT, .path = s->log_path,
                                           .format = s->log_fmt, .rendition = r->index,
                                           .rendition_offset = i - r->index };

        ret = ff_fovea_error(fovea_report_open(&r->report, r->engine->quality, &params));
        if (ret >= 0)
            ff_fovea_log_report_path(&s->diag, i, r->report);
    }
    return ret;
}

static int record(Scoring *s, int rendition, const FoveaQualityScores *scores)
{
    const Rendition *r = &s->renditions[rendition];
    const int ret = r->report ? ff_fovea_error(fovea_report_write(r->report, scores)) : 0;

    /* A live stream cannot wait for its end to hear of a slip. */
    fovea_quality_diagnose(r->engine->quality, r->index, 0, s->diag.list, rendition);
    if (ret < 0 || !s->deliver)
        return ret;
    return s->deliver(s->diag.ctx, rendition, scores,
                      scores->values ? scores->values[r->index] : NULL);
}

static int collect(Scoring *s, Engine *engine)
{
    const FoveaQualityScores *scores = NULL;
    int ret = 0, status = FOVEA_OK;

    while (ret >= 0 && (status = fovea_quality_pull(engine->quality, &scores)) == FOVEA_OK) {
        release_oldest(engine);
        for (int i = 0; i < engine->nb_members && ret >= 0; i++)
            ret = record(s, engine->members[i], scores);
    }
    return ret < 0 ? ret : ff_fovea_error(status);
}

/* The engine's queue has room, since a pull waits when it is full. */
int ff_fovea_scoring_push(Scoring *s, Engine *engine, const FoveaQualityFrame *frame)
{
    const AVFrame *end = NULL;
    int ret = av_fifo_write(engine->held, &end, 1);

    if (ret >= 0)
        ret = ff_fovea_error(fovea_quality_push(engine->quality, frame));
    if (ret >= 0 && !s->logs_are_open)
        ret = open_logs(s);
    return ret < 0 ? ret : collect(s, engine);
}

int ff_fovea_scoring_collect(Scoring *s)
{
    int ret = 0;

    for (int e = 0; e < s->nb_engines && s->engines[e].quality && ret >= 0; e++)
        ret = collect(s, &s->engines[e]);
    return ret;
}

int ff_fovea_scoring_finish(Scoring *s)
{
    s->life.has_ended = 1;
    for (int e = 0; e < s->nb_engines && s->engines[e].quality; e++)
        fovea_quality_finish(s->engines[e].quality);
    return ff_fovea_scoring_collect(s);
}

static void add_defects(const Scoring *s, int rendition)
{
    const Rendition *own = &s->renditions[rendition];
    FoveaQuality *quality = own->engine ? own->engine->quality : NULL;

    for (const FoveaDiagnostic *d = NULL; quality && (d = fovea_diagnostics_next(s->diag.list, d));)
        if ((d->rendition == rendition || d->rendition == ALL_RENDITIONS) &&
            fovea_quality_add_defect(quality, own->index, d) < 0)
            fovea_quality_mark_incomplete(quality);
}

int ff_fovea_scoring_close_logs(Scoring *s)
{
    int first_error = 0;

    for (int r = 0; r < s->nb_renditions; r++) {
        Rendition *own = &s->renditions[r];

        add_defects(s, r);
        const int ret = ff_fovea_close_report(&s->diag, r, &own->report, &own->input, &s->reference);

        first_error = first_error ? first_error : ret;
    }
    return first_error;
}

void ff_fovea_scoring_mark_incomplete(Scoring *s)
{
    for (int e = 0; e < s->nb_engines && s->engines[e].quality; e++)
        fovea_quality_mark_incomplete(s->engines[e].quality);
}

void ff_fovea_scoring_uninit(Scoring *s)
{
    if (ff_fovea_scoring_close_logs(s) < 0)
        ff_fovea_fail_at_exit(0);
    for (Engine *engine = s->engines; engine < s->engines + s->nb_engines; engine++) {
        fovea_quality_close(&engine->quality);
        while (engine->held && av_fifo_can_read(engine->held))
            release_oldest(engine);
        av_fifo_freep2(&engine->held);
    }
    ff_fovea_mapper_uninit(&s->mapper);
    ff_fovea_diagnostics_uninit(&s->diag);
}
