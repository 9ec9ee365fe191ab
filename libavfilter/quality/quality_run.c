/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The main loop and life cycle of the quality and libvmaf filters. */
#include "libavutil/avstring.h"

#include "../common/exit_status.h"
#include "quality.h"

/* ---- Pairing steps ---- */

static void count_corrupt(Rendition *r, FoveaSide side, const AVFrame *frame)
{
    if (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT)
        fovea_count_frame(&r->nb_corrupt[side], &r->corrupt_range[side], r->step->number);
}

static int check_pair(QualityContext *s, Rendition *r)
{
    const FoveaPairingStep *step = r->step;
    int ret;

    if ((ret = ff_fovea_pairing_diagnose(&s->pairing, r->index, 0, &s->base.diag)) < 0 ||
        (ret = ff_quality_check_tags(s, r, step->distorted, step->reference)) < 0)
        return ret;
    if (step->is_in_range && step->number >= s->start_frame &&
        (s->end_frame < 0 || step->number < s->end_frame)) {
        count_corrupt(r, FOVEA_REFERENCE, step->reference);
        if (!step->is_held)
            count_corrupt(r, FOVEA_DISTORTED, step->distorted);
    }
    return 0;
}

/* speed_temporal compares each distorted frame with the one before, scored or not. */
static int reads_unscored_frames(const FoveaQualityInfo *info)
{
    for (int i = 0; i < info->series_count; i++)
        if (av_strstart(info->series[i], "speed_temporal", NULL))
            return 1;
    return 0;
}

/* Pushes the step's reference frame to the engine, with each rendition's matching frame. */
static int push_frames(AVFilterContext *ctx, Engine *engine, const FoveaPairingStep *step)
{
    QualityContext *s = ctx->priv;
    const FoveaPicture *distorted[FOVEA_MAX_RENDITIONS] = { NULL };
    const FoveaScaler *scalers[FOVEA_MAX_RENDITIONS] = { NULL };
    /* libvmaf numbers the pairs, not the reference frames. */
    const int64_t number = s->like_libvmaf ? engine->next_number : step->number;
    const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT,
                                      .reference = &engine->reference.picture,
                                      .distorted = distorted,
                                      .scalers = scalers,
                                      .time = step->time,
                                      .skipped = number - engine->next_number,
                                      .is_unscored = s->is_disabled || !step->is_in_range };
    const int is_read = (!frame.is_unscored && fovea_quality_selects(engine->quality, number)) ||
                        reads_unscored_frames(fovea_quality_info(engine->quality));
    int ret;

    if (!step->distorted && (engine->drops_frames || s->like_libvmaf))
        return 0;
    s->base.diag.frame = number;
    engine->next_number = number + 1;
    if ((ret = ff_quality_convert(ctx, engine, s->nb_renditions, step->reference)) < 0)
        return ret;
    for (int i = 0; i < engine->nb_renditions; i++) {
        Rendition *r = engine->renditions[i];

        if (!r->step || !r->step->distorted)
            continue;
        if ((ret = check_pair(s, r)) < 0)
            return ret;
        if (is_read && (ret = ff_quality_convert(ctx, engine, r->index, r->step->distorted)) < 0)
            return ret;
        /* The reference stands in for a frame whose pixels are not read. */
        distorted[i] = is_read ? &r->distorted.picture : frame.reference;
        scalers[i] = is_read ? r->distorted.scaler : NULL;
    }
    return ff_quality_engine_push(ctx, engine, &frame);
}

/*
 * Gets a rendition's next step, unless it has one or has ended. A step with no reference frame goes
 * straight to the output, and then this returns 1.
 */
static int fetch_step(QualityContext *s, Rendition *r)
{
    const FoveaPairingStep *step = NULL;

    if (r->step || r->has_ended)
        return 0;
    int ret = ff_fovea_pairing_next(&s->pairing, r->index, &step);

    if (ret == AVERROR_EOF) {
        r->has_ended = 1;
        return 0;
    }
    if (ret < 0)
        return ret;
    if (step->reference) {
        r->step = step;
        return 0;
    }
    if ((ret = ff_quality_output_add(s, r, step)) < 0)
        return ret;
    return 1;
}

/* Processes an engine's next reference frame, once all its renditions have reached it. */
static int step_engine(AVFilterContext *ctx, Engine *engine)
{
    QualityContext *s = ctx->priv;
    const FoveaPairingStep *step = NULL;
    int is_blocked = 0, ret = 0;

    for (int i = 0; i < engine->nb_renditions; i++) {
        ret = fetch_step(s, engine->renditions[i]);
        if (ret == AVERROR(EAGAIN))
            is_blocked = 1;
        else if (ret)
            return FFMIN(ret, 0);
        if (!step)
            step = engine->renditions[i]->step;
    }
    if (is_blocked)
        return AVERROR(EAGAIN);
    if (!step) {
        engine->has_ended = 1;
        return 0;
    }
    engine->time = step->time;
    /* FFmpeg evaluates `enable` on the frames of the first input, which is in the first engine. */
    if (engine == s->engines)
        s->is_disabled = s->renditions[0].step && s->renditions[0].step->is_unscored;
    for (int i = 0; i < engine->nb_renditions; i++) {
        Rendition *r = engine->renditions[i];

        if (r->step && (ret = ff_quality_output_add(s, r, r->step)) < 0)
            return ret;
    }
    if (!engine->is_finished && (ret = push_frames(ctx, engine, step)) < 0)
        return ret;
    for (int i = 0; i < engine->nb_renditions; i++)
        engine->renditions[i]->step = NULL;
    return 0;
}

/* Picks the engine that is furthest behind, so that no reference frames pile up in its queues. */
static Engine *next_engine(QualityContext *s)
{
    Engine *next = NULL;

    for (Engine *engine = s->engines; engine < s->engines + s->nb_engines; engine++)
        if (!engine->has_ended && (!next || engine->time < next->time))
            next = engine;
    return next;
}

/* Finishes an engine early, so that its last scores do not wait for the end of a longer input. */
static void finish_engine_if_over(const QualityContext *s, Engine *engine)
{
    for (int i = 0; i < engine->nb_renditions; i++) {
        const Rendition *r = engine->renditions[i];

        if (!side_is_over(r, FOVEA_DISTORTED) &&
            (s->like_libvmaf || !side_is_over(r, FOVEA_REFERENCE)))
            return;
    }
    fovea_quality_finish(engine->quality);
    engine->is_finished = 1;
}

static int flush_outputs(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    for (int i = 0; i < s->nb_renditions; i++) {
        const int ret = ff_quality_output_flush(ctx, &s->renditions[i]);

        if (ret < 0)
            return ret;
    }
    return 0;
}

int ff_quality_step(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret;

    if (!s->nb_engines && (ret = ff_quality_start(ctx)) < 0)
        return ret;
    Engine *engine = next_engine(s);

    if (!engine)
        return AVERROR_EOF;
    const int result = step_engine(ctx, engine);

    if (result < 0 && result != AVERROR(EAGAIN))
        return result;
    for (int i = 0; i < s->nb_engines; i++)
        finish_engine_if_over(s, &s->engines[i]);
    if ((ret = ff_quality_collect_scores(ctx)) < 0 || (ret = flush_outputs(ctx)) < 0)
        return ret;
    return result;
}

/* ---- Life cycle ---- */

/* Scores the frames that are still queued. No more can be pushed afterwards. */
static int drain_engines(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    s->base.has_ended = 1;
    for (int i = 0; i < s->nb_engines && s->engines[i].quality; i++)
        fovea_quality_finish(s->engines[i].quality);
    return ff_quality_collect_scores(ctx);
}

static int finish(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;
    int ret;

    if ((ret = drain_engines(ctx)) < 0 || (ret = ff_quality_summarize(ctx)) < 0)
        return ret;
    return s->nb_engines ? flush_outputs(ctx) : 0;
}

static int any_output_wants_frame(const AVFilterContext *ctx)
{
    for (unsigned i = 0; i < ctx->nb_outputs; i++)
        if (ff_outlink_frame_wanted(ctx->outputs[i]) && !ff_outlink_get_status(ctx->outputs[i]))
            return 1;
    return 0;
}

static int activate(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    if (s->activate)
        return s->activate(ctx);
    if (ff_fovea_forward_eof_back(ctx))
        return finish(ctx);
    /* Ask first: sending a frame clears the output's request. */
    const int is_wanted = any_output_wants_frame(ctx);
    const int ret = ff_quality_step(ctx);

    if (ret == AVERROR_EOF)
        return finish(ctx);
    if (ret == AVERROR(EAGAIN)) {
        if (is_wanted)
            ff_fovea_pairing_request(&s->pairing);
        return 0;
    }
    if (ret < 0)
        return ret;
    ff_filter_set_ready(ctx, 100);
    return 0;
}

static void mark_incomplete(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;

    for (int i = 0; i < s->nb_engines && s->engines[i].quality; i++)
        fovea_quality_mark_incomplete(s->engines[i].quality);
}

static void flush_log(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    s->on_scores = NULL;
    drain_engines(ctx);
}

static const FilterCallbacks callbacks = {
    .activate = activate,
    .finish = finish,
    .mark_incomplete = mark_incomplete,
    .flush_log = flush_log,
};

av_cold void ff_quality_init(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    Diagnostics *diag = &s->base.diag;

    ff_fovea_base_init(ctx, &callbacks);
    diag->nb_renditions = diag->reference_input = s->nb_renditions;
    diag->roles[FOVEA_DISTORTED] = "distorted";
    diag->roles[FOVEA_REFERENCE] = "reference";
    diag->action = "scored";
    s->base.mapper.reads_chroma = 1;
    s->base.mapper.takes_any_crop = 1;
    for (int i = 0; i < s->nb_renditions; i++)
        s->renditions[i].index = i;
}

av_cold void ff_quality_uninit(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    s->is_closing = 1;
    ff_fovea_end_run(ctx);
    ff_fovea_pairing_uninit(&s->pairing);
    if (ff_quality_close_logs(s) < 0)
        ff_fovea_fail_at_exit(0);
    for (int i = 0; i < s->nb_engines; i++) {
        ff_quality_engine_uninit(&s->engines[i]);
        ff_quality_picture_uninit(&s->engines[i].reference);
    }
    for (int i = 0; i < s->nb_renditions; i++) {
        ff_quality_output_uninit(&s->renditions[i]);
        ff_quality_picture_uninit(&s->renditions[i].distorted);
    }
    ff_fovea_base_uninit(&s->base);
}
