/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The run of a scoring filter: registration, its engines, and a step at a time through the pairs.
 */
#include <math.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"
#include "libavutil/mem.h"

#include "quality.h"

int ff_quality_config_output(AVFilterLink *outlink)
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
    s->scoring.life.is_configured = 1;
    if (is_map)
        return 0;
    /* Later, a scale filter's links can be ahead of the frame in hand. */
    s->output_queues[index].origin = ff_fovea_source_format(ctx->inputs[index], !s->like_libvmaf);
    return av_buffer_replace(&ff_filter_link(outlink)->hw_frames_ctx,
                             ff_filter_link(model)->hw_frames_ctx);
}

/* ---- Starting, once each input is registered ---- */

static int open_engine(AVFilterContext *ctx, Engine *engine, const Group *group)
{
    QualityContext *s = ctx->priv;
    const ScoringFormat *common = &group->common;
    /* One more than the limit, so that the library can refuse too many. */
    const char *models[FOVEA_MAX_MODELS + 2] = { NULL };
    char *list = av_strdup(s->model), *rest = NULL;
    const int threads = s->threads ? s->threads : ff_fovea_threads(ctx);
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
        .requests = s->requests,
        .like_libvmaf = s->like_libvmaf,
        /* An engine with one thread works on the filter's, and would hold up the others. */
        .threads = FFMAX(share, FFMIN(threads, 2)),
        .start_frame = s->start_frame,
        .end_frame = FFMAX(s->end_frame, 0),
        .subsample = s->subsample,
        .gate = s->gates.gate,
        .allow = s->gates.allow,
        .profile = s->profile,
        .is_sparse = (group->drops_frames && !s->like_libvmaf) || ctx->enable_str ||
                     pairing_has_range(&s->pairing),
        .with_checks = s->checks,
        .map = s->scored_map,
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
 * Renditions share an engine if they see the same reference. One that drops frames has its own
 * motion, and so its own engine.
 */
static void join_engine(AVFilterContext *ctx, int rendition)
{
    QualityContext *s = ctx->priv;
    Scoring *scoring = &s->scoring;
    const int reads =
        fovea_metrics_read(s->metrics) | (s->with_map ? fovea_metrics_read(s->map) : 0);
    const ScoringFormat common = ff_quality_scoring_format(ctx, rendition, reads);
    const int drops_frames = s->pairing.inputs[rendition].registration->drops_frames ||
                             s->pairing.hints[rendition].offset > 0;
    int e = drops_frames ? scoring->nb_engines : 0;

    while (e < scoring->nb_engines && (s->groups[e].drops_frames ||
                                       memcmp(&s->groups[e].common, &common, sizeof(common)) != 0))
        e++;
    s->groups[e].common = common;
    s->groups[e].drops_frames = drops_frames;
    s->groups[e].time = -INFINITY;
    ff_fovea_scoring_join(scoring, e < scoring->nb_engines ? &scoring->engines[e] : NULL,
                          rendition);
}

static int refuse_empty_inputs(const QualityContext *s)
{
    for (int side = FOVEA_DISTORTED; side <= FOVEA_REFERENCE; side++) {
        for (int r = 0; r < s->renditions; r++) {
            if (s->pairing.inputs[r].first[side])
                continue;
            ff_fovea_log(&s->scoring.diag, side == FOVEA_REFERENCE ? ALL_RENDITIONS : r,
                         AV_LOG_ERROR, "Nothing was scored: the %s video has no frames",
                         s->scoring.diag.roles[side]);
            return AVERROR(EINVAL);
        }
    }
    return 0;
}

int ff_quality_open_inputs(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    Scoring *scoring = &s->scoring;

    ff_fovea_scoring_init(scoring, ctx);
    scoring->log_path = s->log_path;
    scoring->log_fmt = s->log_fmt;
    s->pairing.mapper = &scoring->mapper;
    s->pairing.start_frame = s->start_frame;
    s->pairing.end_frame = FFMAX(s->end_frame, 0);
    const int ret = ff_fovea_mapper_select_device(&scoring->mapper, s->backend, s->device);

    return ret < 0 ? ret : ff_fovea_pairing_init(&s->pairing, ctx);
}

static int start_rendition(AVFilterContext *ctx, int r)
{
    QualityContext *s = ctx->priv;
    const DistortedInput *in = &s->pairing.inputs[r];
    const int ret = ff_quality_output_init(ctx, r);

    ff_quality_check_shape(ctx, r);
    if (in->fields.deinterlacer)
        DIAGNOSE(&s->scoring.diag, FOVEA_DIAGNOSTIC_DEINTERLACED, r, FOVEA_WHOLE_VIDEO,
                 fovea_deinterlacer_name(in->fields.deinterlacer),
                 in->fields.bottom_field_first ? "bottom" : "top", in->fields.doubles_rate,
                 in->fields.decimates);
    return ret < 0 ? ret
                   : ff_fovea_check_tags(&s->scoring, r, in->first[FOVEA_DISTORTED],
                                         in->first[FOVEA_REFERENCE], in->registration);
}

static int start(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    Scoring *scoring = &s->scoring;
    int ret = s->pairing.inputs ? 0 : ff_quality_open_inputs(ctx);

    if (ret < 0 || (ret = ff_fovea_pairing_register(&s->pairing)) < 0 ||
        (ret = refuse_empty_inputs(s)) < 0)
        return ret;
    for (int r = 0; r < s->renditions; r++)
        join_engine(ctx, r);
    for (int e = 0; e < scoring->nb_engines && ret >= 0; e++)
        ret = open_engine(ctx, &scoring->engines[e], &s->groups[e]);
    for (int r = 0; r < s->renditions && ret >= 0; r++)
        ret = start_rendition(ctx, r);
    if (ret >= 0)
        ff_fovea_diagnose_upstream(&scoring->diag);
    ff_fovea_pairing_free_first_frames(&s->pairing);
    return ret;
}

/* ---- Running ---- */

static void count_damage(OutputQueue *o, FoveaSide side, const AVFrame *frame)
{
    if (frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT)
        fovea_count_frame(&o->damaged[side], &o->damaged_frames[side], o->step->number);
}

static int conform_rendition(AVFilterContext *ctx, Engine *engine, int r, int is_scored)
{
    QualityContext *s = ctx->priv;
    const FoveaPairingStep *step = s->output_queues[r].step;
    int ret = ff_fovea_pairing_diagnose(&s->pairing, r, 0, &s->scoring.diag);

    if (ret >= 0)
        ret = ff_fovea_check_tags(&s->scoring, r, step->distorted, step->reference,
                                  s->pairing.inputs[r].registration);
    if (step->is_in_range && step->number >= s->start_frame &&
        (s->end_frame < 0 || step->number < s->end_frame)) {
        count_damage(&s->output_queues[r], FOVEA_REFERENCE, step->reference);
        if (!step->is_held)
            count_damage(&s->output_queues[r], FOVEA_DISTORTED, step->distorted);
    }
    /* Pixels that are not read need no conversion. */
    return ret >= 0 && is_scored ? ff_quality_conform(ctx, engine, r, step->distorted) : ret;
}

/* Scores a reference frame, that of `step`, against the partner that each of the engine's members
 * has. */
static int push_row(AVFilterContext *ctx, int e, const FoveaPairingStep *step)
{
    QualityContext *s = ctx->priv;
    Engine *engine = &s->scoring.engines[e];
    Group *group = &s->groups[e];
    const FoveaPicture *distorted[FOVEA_MAX_RENDITIONS] = { NULL };
    /* libvmaf numbers the pairs, and not the reference's frames. */
    const int64_t number = s->like_libvmaf ? group->next_number : step->number;
    const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT,
                                      .reference = &group->reference.picture,
                                      .distorted = distorted,
                                      .time = step->time,
                                      .skipped = number - group->next_number,
                                      .is_unscored = s->is_disabled || !step->is_in_range };
    const int is_scored = !frame.is_unscored && fovea_quality_selects(engine->quality, number);

    if (!step->distorted && (group->drops_frames || s->like_libvmaf))
        return 0;
    s->scoring.diag.frame = number;
    group->next_number = number + 1;
    int ret = ff_quality_conform(ctx, engine, s->renditions, step->reference);

    for (int i = 0; i < engine->nb_members && ret >= 0; i++) {
        const OutputQueue *o = &s->output_queues[engine->members[i]];

        if (!o->step || !o->step->distorted)
            continue;
        distorted[i] = is_scored ? &o->conformer.picture : frame.reference;
        ret = conform_rendition(ctx, engine, engine->members[i], is_scored);
    }
    return ret < 0 ? ret : ff_fovea_scoring_push(&s->scoring, engine, &frame);
}

/* Gets a rendition's next step with a reference frame. Returns 1 if it has passed one without. */
static int wait_for_row(AVFilterContext *ctx, int r)
{
    QualityContext *s = ctx->priv;
    OutputQueue *o = &s->output_queues[r];
    const FoveaPairingStep *step = NULL;

    if (o->step || o->has_ended)
        return 0;
    int ret = ff_fovea_pairing_next(&s->pairing, r, &step);

    o->has_ended = ret == AVERROR_EOF;
    if (ret < 0)
        return o->has_ended ? 0 : ret;
    if (step->reference) {
        o->step = step;
        return 0;
    }
    return (ret = ff_quality_output_add(ctx, r, step)) < 0 ? ret : 1;
}

static int step_group(AVFilterContext *ctx, int e)
{
    QualityContext *s = ctx->priv;
    const Engine *engine = &s->scoring.engines[e];
    Group *group = &s->groups[e];
    const FoveaPairingStep *step = NULL;
    int is_blocked = 0, ret = 0;

    for (int i = 0; i < engine->nb_members; i++) {
        if ((ret = wait_for_row(ctx, engine->members[i])) && ret != AVERROR(EAGAIN))
            return FFMIN(ret, 0);
        is_blocked |= ret == AVERROR(EAGAIN);
        step = step ? step : s->output_queues[engine->members[i]].step;
    }
    group->has_ended = !is_blocked && !step;
    if (is_blocked || !step)
        return is_blocked ? AVERROR(EAGAIN) : 0;
    group->time = step->time;
    if (!e) /* `enable` is of the first input's frames */
        s->is_disabled = s->output_queues->step && s->output_queues->step->is_unscored;
    for (int i = 0; i < engine->nb_members && ret >= 0; i++)
        if (s->output_queues[engine->members[i]].step)
            ret = ff_quality_output_add(ctx, engine->members[i],
                                        s->output_queues[engine->members[i]].step);
    if (ret >= 0 && !group->is_finished)
        ret = push_row(ctx, e, step);
    for (int i = 0; i < engine->nb_members; i++)
        s->output_queues[engine->members[i]].step = NULL;
    return ret;
}

/* The group that is furthest behind goes first, so that no reference frames pile up for it. */
static int take_step(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;
    int behind = -1;

    for (int e = 0; e < s->scoring.nb_engines; e++)
        if (!s->groups[e].has_ended && (behind < 0 || s->groups[e].time < s->groups[behind].time))
            behind = e;
    return behind < 0 ? AVERROR_EOF : step_group(ctx, behind);
}

/* The last scores must not wait for the rest of a longer video. */
static void finish_if_over(QualityContext *s, int e)
{
    const Engine *engine = &s->scoring.engines[e];

    for (int i = 0; i < engine->nb_members; i++) {
        const int r = engine->members[i];

        if (!input_is_over(s, r, FOVEA_DISTORTED) &&
            (s->like_libvmaf || !input_is_over(s, r, FOVEA_REFERENCE)))
            return;
    }
    fovea_quality_finish(engine->quality);
    s->groups[e].is_finished = 1;
}

static int flush_outputs(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;
    int ret = 0;

    for (int r = 0; r < s->renditions && ret >= 0; r++)
        ret = ff_quality_output_flush(ctx, r);
    return ret;
}

int ff_quality_step(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret = s->scoring.nb_engines ? 0 : start(ctx);

    if (ret < 0)
        return ret;
    const int result = take_step(ctx);

    if (result < 0 && result != AVERROR(EAGAIN))
        return result;
    for (int e = 0; e < s->scoring.nb_engines; e++)
        finish_if_over(s, e);
    if ((ret = ff_fovea_scoring_collect(&s->scoring)) < 0 || (ret = flush_outputs(ctx)) < 0)
        return ret;
    return result;
}

/* Scores the frames still queued, and reports. */
static int finish(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret = ff_fovea_scoring_finish(&s->scoring);

    if (ret >= 0)
        ret = ff_quality_summarize(ctx);
    return ret < 0 || !s->scoring.nb_engines ? ret : flush_outputs(ctx);
}

static int advance(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    unsigned closed = 0, wanted = 0;

    if (s->advance)
        return s->advance(ctx);
    for (unsigned i = 0; i < ctx->nb_outputs; i++) {
        closed += !!ff_outlink_get_status(ctx->outputs[i]);
        wanted +=
            ff_outlink_frame_wanted(ctx->outputs[i]) && !ff_outlink_get_status(ctx->outputs[i]);
    }
    if (closed == ctx->nb_outputs) {
        for (unsigned i = 0; i < ctx->nb_inputs; i++)
            ff_inlink_set_status(ctx->inputs[i], AVERROR_EOF);
        return finish(ctx);
    }
    const int ret = ff_quality_step(ctx);

    if (ret == AVERROR_EOF)
        return finish(ctx);
    if (ret >= 0)
        ff_filter_set_ready(ctx, 100);
    else if (ret == AVERROR(EAGAIN) && wanted)
        ff_fovea_pairing_request(&s->pairing);
    return ret == AVERROR(EAGAIN) ? 0 : ret;
}

static void mark_incomplete(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    ff_fovea_scoring_mark_incomplete(&s->scoring);
}

static void flush_log(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    s->scoring.deliver = NULL;
    ff_fovea_scoring_finish(&s->scoring);
}

static const FilterCallbacks callbacks = {
    .advance = advance,
    .finish = finish,
    .mark_incomplete = mark_incomplete,
    .flush_log = flush_log,
};

av_cold int ff_quality_init(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    s->scoring.life = (LifeCycle){ .callbacks = &callbacks, .diag = &s->scoring.diag };
    s->groups = av_calloc(s->renditions, sizeof(*s->groups));
    s->output_queues = av_calloc(s->renditions, sizeof(*s->output_queues));
    if (!s->groups || !s->output_queues)
        return AVERROR(ENOMEM);
    return ff_fovea_gate_options_finish(&s->gates);
}

av_cold void ff_quality_uninit(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;

    s->is_closing = 1;
    ff_fovea_end_run(ctx);
    ff_fovea_pairing_uninit(&s->pairing);
    ff_fovea_scoring_uninit(&s->scoring);
    for (int r = 0; s->groups && s->output_queues && r < s->renditions; r++) {
        ff_quality_conformer_uninit(&s->groups[r].reference);
        ff_quality_output_uninit(&s->output_queues[r]);
    }
    ff_fovea_gate_options_uninit(&s->gates);
    av_freep(&s->groups);
    av_freep(&s->output_queues);
}
