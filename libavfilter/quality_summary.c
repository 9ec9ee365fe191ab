/* What the quality filter tells the user. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"

#include "quality.h"

int ff_quality_note(AVFilterContext *ctx, FoveaReportNote kind, const char *format, ...)
{
    const QualityContext *s = ctx->priv;
    char text[512];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    av_log(ctx, kind == FOVEA_REPORT_WARNING ? AV_LOG_WARNING : AV_LOG_INFO, "%s\n", text);
    return s->report ? ff_fovea_error(fovea_report_add_note(s->report, kind, text)) : 0;
}

static int note_unpaired(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;
    const Pairing *p = &s->pairing;
    /* Frames that were still waiting for a partner when the run was stopped are not at fault. */
    const int64_t distorted_left = p->distorted.frames - !!p->distorted.next.frame -
                                   (p->shown.frame && !p->shown_is_paired) -
                                   (p->pairs - p->repeats);
    int ret = ff_fovea_error(
        fovea_quality_count_unmatched(s->quality, 0, p->repeats + p->past_the_end, distorted_left));

    if (ret >= 0 && p->repeats)
        ret = ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                              "%" PRId64 " of %" PRId64 " reference frames have no distorted frame "
                              "at their time, and were scored against the one before",
                              p->repeats, p->reference.frames);
    if (ret >= 0 && p->past_the_end > PAIRING_MAX_COUNTED)
        ret = ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                              "More than %d reference frames lie past the distorted video's end. "
                              "They were not scored, and the rest was not read",
                              PAIRING_MAX_COUNTED);
    else if (ret >= 0 && p->past_the_end)
        ret = ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                              "%" PRId64 " of %" PRId64 " reference frames lie past the distorted "
                              "video's end, and were not scored",
                              p->past_the_end, p->reference.frames);
    if (ret >= 0 && distorted_left)
        ret = ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                              "%" PRId64 " of %" PRId64 " distorted frames have no reference frame "
                              "at their time, and were not scored",
                              distorted_left, p->distorted.frames);
    if (ret >= 0 && s->sent_unscored)
        ret =
            ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                            "%" PRId64 " frames left without their scores as metadata, ahead of a "
                            "long gap in the reference. The log and the pools have them",
                            s->sent_unscored);
    return ret;
}

static int print_series(AVFilterContext *ctx, int series, const char *model)
{
    static const FoveaPool pools[] = { FOVEA_POOL_MEAN, FOVEA_POOL_HARMONIC_MEAN, FOVEA_POOL_MIN,
                                       FOVEA_POOL_P1, FOVEA_POOL_MAX };
    const QualityContext *s = ctx->priv;
    AVBPrint line;

    av_bprint_init(&line, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(pools); i++) {
        double value = 0;
        const int status = fovea_quality_pool(s->quality, 0, series, pools[i], &value);
        if (status < 0)
            return ff_fovea_error(status);
        av_bprintf(&line, " %s:%f", fovea_pool_name(pools[i]), value);
    }
    av_log(ctx, AV_LOG_INFO, "%s%s%s%s\n", fovea_quality_info(s->quality)->series[series], line.str,
           model ? " model:" : "", model ? model : "");
    return 0;
}

static int print_aggregate(AVFilterContext *ctx, int aggregate)
{
    const QualityContext *s = ctx->priv;
    double value = 0;
    const int status = fovea_quality_aggregate(s->quality, 0, aggregate, &value);

    if (status >= 0)
        av_log(ctx, AV_LOG_INFO, "%s:%f\n", fovea_quality_info(s->quality)->aggregates[aggregate],
               value);
    return ff_fovea_error(status);
}

static void print_lead_series(AVFilterContext *ctx, const FoveaVerdict *verdict)
{
    const QualityContext *s = ctx->priv;
    const FoveaQualityInfo *info = fovea_quality_info(s->quality);
    const char *name = info->series[info->lead_series];
    const FoveaStretch *worst = verdict->stretches;

    if (s->subsample > 1 && !isnan(verdict->mean_error))
        av_log(ctx, AV_LOG_INFO,
               "With one frame in %d, the mean of %s has a standard error of %f\n", s->subsample,
               name, verdict->mean_error);
    if (verdict->stretch_count)
        av_log(ctx, AV_LOG_INFO,
               "The worst stretch is frames %" PRId64 " to %" PRId64
               " (%.3f to %.3f s), where %s averages %f\n",
               worst->first_frame, worst->last_frame, worst->first_time, worst->last_time, name,
               worst->mean);
}

/* The models' inputs are left to the log unless a metric other than vmaf was asked for. */
static int print_result(AVFilterContext *ctx, const FoveaVerdict *verdict)
{
    const QualityContext *s = ctx->priv;
    const FoveaQualityInfo *info = fovea_quality_info(s->quality);
    const int nb_features = info->model_count ? info->model_series[0] : info->series_count;
    const int with_features = av_strcasecmp(s->metrics, "vmaf") != 0;
    int ret = 0;

    for (int i = 0; i < NB_INPUTS; i++)
        av_log(ctx, AV_LOG_INFO, "Input %d is the %s video: %dx%d %s, %" PRId64 " frames\n", i,
               s->inputs[i].role, s->inputs[i].width, s->inputs[i].height,
               s->inputs[i].pixel_format, s->inputs[i].frames);
    av_log(ctx, AV_LOG_INFO, "Scored %" PRId64 " frames (cpu:%s threads:%d)\n", info->scored,
           fovea_cpu_name(info->cpu), info->threads);
    print_lead_series(ctx, verdict);

    for (int i = 0; with_features && i < nb_features && ret >= 0; i++)
        ret = print_series(ctx, i, NULL);
    for (int i = 0; i < info->aggregate_count && ret >= 0; i++)
        ret = print_aggregate(ctx, i);
    for (int i = 0; i < info->model_count && ret >= 0; i++)
        ret = print_series(ctx, info->model_series[i], info->models[i]);
    for (int i = nb_features + info->model_count; i < info->series_count && ret >= 0; i++)
        if (strstr(info->series[i], "_ci_p95_"))
            ret = print_series(ctx, i, NULL);
    return ret;
}

static int apply_gate(AVFilterContext *ctx, const FoveaVerdict *verdict)
{
    for (int i = 0; i < verdict->condition_count; i++) {
        const FoveaCondition *condition = &verdict->conditions[i];

        av_log(ctx, condition->passed ? AV_LOG_INFO : AV_LOG_ERROR, "Gate %s: %s, at %f\n",
               condition->passed ? "passed" : "FAILED", condition->text, condition->value);
    }
    return verdict->passed ? 0 : ff_fovea_fail_at_exit(AVERROR_EXTERNAL);
}

/* A run that was stopped before its first pair is at fault only if it had a gate to pass. */
static int refuse_empty(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;

    if (s->pairing.pairs)
        av_log(
            ctx, AV_LOG_ERROR,
            "Nothing was scored: start_frame, end_frame and subsample choose none of the %" PRId64
            " frames that both videos have\n",
            s->pairing.pairs);
    else if (s->gate)
        av_log(ctx, AV_LOG_ERROR, "Gate FAILED: no frame was scored\n");
    return s->pairing.pairs || s->gate ? ff_fovea_fail_at_exit(AVERROR(EINVAL)) : 0;
}

static int note_short_range(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;

    if (s->end_frame <= s->pairing.pairs)
        return 0;
    return ff_quality_note(ctx, FOVEA_REPORT_WARNING,
                           "The scoring ended at frame %" PRId64 ", before end_frame %" PRId64,
                           s->pairing.pairs, s->end_frame);
}

int ff_quality_summarize(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    const FoveaVerdict *verdict = NULL;

    if (!fovea_quality_info(s->quality)->scored)
        return refuse_empty(ctx);
    int ret = note_unpaired(ctx);
    if (ret >= 0)
        ret = note_short_range(ctx);

    s->inputs[INPUT_DISTORTED].frames = s->pairing.distorted.frames;
    s->inputs[INPUT_REFERENCE].frames = s->pairing.reference.frames;
    for (int i = 0; s->report && i < NB_INPUTS && ret >= 0; i++)
        ret = ff_fovea_error(fovea_report_add_input(s->report, &s->inputs[i]));

    /* The log is whole before the result shows, for scripts that stop ffmpeg on seeing it. */
    if (ret >= 0)
        ret = ff_fovea_error(fovea_report_close(&s->report));
    if (ret >= 0)
        ret = ff_fovea_error(fovea_quality_verdict(s->quality, 0, &verdict));
    if (ret >= 0)
        ret = print_result(ctx, verdict);
    fovea_quality_log_profile(s->quality);
    return ret < 0 ? ret : apply_gate(ctx, verdict);
}
