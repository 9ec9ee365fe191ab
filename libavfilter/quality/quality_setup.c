/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Configures the outputs and the pairing and, once the inputs are registered, the engines. */
#include <math.h>
#include <string.h>

#include "quality.h"

int ff_quality_config_output(AVFilterLink *outlink)
{
    AVFilterContext *ctx = outlink->src;
    QualityContext *s = ctx->priv;
    const int index = FF_OUTLINK_IDX(outlink), is_map = index >= s->nb_renditions;
    AVFilterLink *inlink =
        ctx->inputs[is_map || s->pairing.passes_reference ? s->nb_renditions : index];

    outlink->w = inlink->w;
    outlink->h = inlink->h;
    outlink->time_base = inlink->time_base;
    outlink->sample_aspect_ratio = inlink->sample_aspect_ratio;
    ff_filter_link(outlink)->frame_rate = ff_filter_link(inlink)->frame_rate;
    s->base.is_configured = 1;
    if (is_map)
        return 0;
    /* Read this now: later, a scale filter's links may already describe a newer frame. */
    s->renditions[index].source = ff_fovea_source_format(ctx->inputs[index], !s->like_libvmaf);
    return ff_fovea_copy_hw_frames_ctx(outlink, inlink);
}

static int has_hardware_input(AVFilterContext *ctx)
{
    for (unsigned i = 0; i < ctx->nb_inputs; i++)
        if (ff_filter_link(ctx->inputs[i])->hw_frames_ctx)
            return 1;
    return 0;
}

int ff_quality_open_inputs(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret;

    s->pairing.mapper = &s->base.mapper;
    s->pairing.start_frame = s->start_frame;
    s->pairing.end_frame = FFMAX(s->end_frame, 0);
    if (s->base.options.backend == BACKEND_AUTO && has_hardware_input(ctx) &&
        ff_quality_needs_cpu(s))
        s->base.options.backend = FOVEA_BACKEND_CPU;
    if ((ret = ff_fovea_select_device(&s->base)) < 0 ||
        (ret = ff_fovea_pairing_init(&s->pairing, ctx)) < 0)
        return ret;
    for (int i = 0; i < s->nb_renditions; i++) {
        s->renditions[i].input = &s->pairing.inputs[i];
        s->renditions[i].report_input = ff_fovea_describe_link(ctx->inputs[i], "distorted");
    }
    s->reference_input = ff_fovea_describe_link(ctx->inputs[s->nb_renditions], "reference");
    return 0;
}

static int reject_empty_inputs(const QualityContext *s)
{
    for (int side = FOVEA_DISTORTED; side <= FOVEA_REFERENCE; side++) {
        for (int i = 0; i < s->nb_renditions; i++) {
            if (s->pairing.inputs[i].first[side])
                continue;
            ff_fovea_log(&s->base.diag, side == FOVEA_REFERENCE ? ALL_RENDITIONS : i, AV_LOG_ERROR,
                         "Nothing was scored: the %s video has no frames",
                         s->base.diag.roles[side]);
            return AVERROR(EINVAL);
        }
    }
    return 0;
}

/*
 * Renditions share an engine if they have the same scoring format. A rendition that drops reference
 * frames changes the reference's motion, so it gets an engine of its own.
 */
static Engine *find_or_add_engine(QualityContext *s, const ScoringFormat *format, int drops_frames)
{
    for (int i = 0; i < s->nb_engines && !drops_frames; i++)
        if (!s->engines[i].drops_frames && !memcmp(&s->engines[i].format, format, sizeof(*format)))
            return &s->engines[i];
    Engine *engine = &s->engines[s->nb_engines++];

    engine->format = *format;
    engine->drops_frames = drops_frames;
    engine->time = -INFINITY;
    return engine;
}

static void assign_engine(AVFilterContext *ctx, Rendition *r)
{
    QualityContext *s = ctx->priv;
    const int reads =
        fovea_metrics_read(s->metrics) | (s->with_map ? fovea_metrics_read(s->map) : 0);
    const ScoringFormat format = ff_quality_scoring_format(ctx, r, reads);
    const int drops_frames =
        r->input->registration->drops_frames || s->pairing.hints[r->index].offset > 0;

    r->engine = find_or_add_engine(s, &format, drops_frames);
    r->slot = r->engine->nb_renditions++;
    r->engine->renditions[r->slot] = r;
}

/* One rendition can show that an untagged reference is HDR. The others must not score it as SDR. */
static int reject_mixed_transfers(const QualityContext *s)
{
    int hdr = 0;

    for (int i = 0; i < s->nb_engines; i++)
        if (avfilter_fovea_is_hdr(s->engines[i].format.transfer))
            hdr = s->engines[i].format.transfer;
    for (int i = 0; i < s->nb_renditions && hdr; i++) {
        if (s->renditions[i].engine->format.transfer == hdr)
            continue;
        ff_fovea_log(&s->base.diag, ALL_RENDITIONS, AV_LOG_ERROR,
                     "The reference has no transfer tag, and only some of its renditions show that "
                     "it is HDR. Tag it with the filter setparams=color_trc=%s",
                     av_color_transfer_name(hdr));
        return AVERROR(EINVAL);
    }
    return 0;
}

/* The size of a link with hardware frames includes what they crop. */
static void describe_crop(FoveaReportInput *input, const AVFrame *first)
{
    if (!first->hw_frames_ctx)
        return;
    input->width = avfilter_fovea_visible_area(first).width;
    input->height = avfilter_fovea_visible_area(first).height;
}

static int start_rendition(QualityContext *s, Rendition *r)
{
    const DistortedInput *in = r->input;
    const int ret = ff_quality_output_init(r);

    if (ret < 0)
        return ret;
    r->visible_reference = avfilter_fovea_visible_area(in->first[FOVEA_REFERENCE]);
    describe_crop(&r->report_input, in->first[FOVEA_DISTORTED]);
    describe_crop(&s->reference_input, in->first[FOVEA_REFERENCE]);
    ff_quality_check_aspect_ratio(s, r);
    if (in->fields.deinterlacer)
        DIAGNOSE(&s->base.diag, FOVEA_DIAGNOSTIC_DEINTERLACED, r->index, FOVEA_WHOLE_VIDEO,
                 fovea_deinterlacer_name(in->fields.deinterlacer),
                 in->fields.bottom_field_first ? "bottom" : "top", in->fields.doubles_rate,
                 in->fields.decimates);
    return ff_quality_check_tags(s, r, in->first[FOVEA_DISTORTED], in->first[FOVEA_REFERENCE]);
}

int ff_quality_start(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    int ret;

    if (!s->pairing.inputs && (ret = ff_quality_open_inputs(ctx)) < 0)
        return ret;
    if ((ret = ff_fovea_pairing_register(&s->pairing)) < 0 || (ret = reject_empty_inputs(s)) < 0)
        return ret;
    for (int i = 0; i < s->nb_renditions; i++)
        assign_engine(ctx, &s->renditions[i]);
    if ((ret = reject_mixed_transfers(s)) < 0)
        return ret;
    for (int i = 0; i < s->nb_engines; i++)
        if ((ret = ff_quality_engine_open(ctx, &s->engines[i])) < 0)
            return ret;
    for (int i = 0; i < s->nb_renditions; i++)
        if ((ret = start_rendition(s, &s->renditions[i])) < 0)
            return ret;
    ff_fovea_diagnose_upstream(&s->base.diag);
    ff_fovea_pairing_free_first_frames(&s->pairing);
    return 0;
}
