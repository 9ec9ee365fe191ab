/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The final diagnostics, the printed summary and the gate of the quality filter. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"

#include "../common/exit_status.h"
#include "../common/report.h"
#include "quality.h"

/* Adds a rendition's final diagnostics, and records its frame counts for the log. */
static int finish_rendition(QualityContext *s, Rendition *r)
{
    FoveaQuality *quality = r->engine->quality;
    const FoveaPairingStats *stats = r->input->stats;
    const FoveaFindings *findings = fovea_quality_findings(quality, r->slot);
    const int64_t end = stats->steps - stats->past_end;
    Diagnostics *diag = &s->base.diag;

    ff_fovea_pairing_diagnose(&s->pairing, r->index, 1, diag);
    for (int side = 0; side < 2; side++)
        if (r->nb_corrupt[side])
            DIAGNOSE(diag, FOVEA_DIAGNOSTIC_DECODING_ERRORS, r->index, r->corrupt_range[side],
                     diag->roles[side], r->nb_corrupt[side]);
    if (r->nb_sent_early)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_METADATA_MISSING, r->index, FOVEA_WHOLE_VIDEO,
                 r->nb_sent_early);
    if (s->end_frame > end)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_ENDED_EARLY, r->index, FOVEA_FRAMES(end, s->end_frame - 1),
                 end, s->end_frame);
    fovea_quality_diagnose(quality, r->slot, 1, diag->list, r->index);
    if (findings && findings->identical)
        ff_fovea_log(diag, r->index, AV_LOG_INFO,
                     "%" PRId64 " of %" PRId64 " frames identical to the reference",
                     findings->identical, scored_frames(r));
    r->report_input.frames = stats->frames[FOVEA_DISTORTED];
    s->reference_input.frames = FFMAX(s->reference_input.frames, stats->frames[FOVEA_REFERENCE]);
    return ff_fovea_error(
        fovea_quality_count_unmatched(quality, r->slot, stats->missing, stats->extra));
}

/* `model` is NULL unless the series is a model's score. */
static int print_series(const Diagnostics *diag, const Rendition *r, int series, const char *model)
{
    static const FoveaPool pools[] = { FOVEA_POOL_MEAN, FOVEA_POOL_HARMONIC_MEAN, FOVEA_POOL_MIN,
                                       FOVEA_POOL_P1, FOVEA_POOL_MAX };
    AVBPrint line;

    av_bprint_init(&line, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(pools); i++) {
        double value = 0;
        const int status =
            fovea_quality_pool(r->engine->quality, r->slot, series, pools[i], &value);

        if (status < 0)
            return ff_fovea_error(status);
        av_bprintf(&line, " %s:%f", fovea_pool_name(pools[i]), value);
    }
    ff_fovea_log(diag, r->index, AV_LOG_INFO, "%s%s%s%s", rendition_info(r)->series[series],
                 line.str, model ? " model:" : "", model ? model : "");
    return 0;
}

static int print_aggregate(const Diagnostics *diag, const Rendition *r, int aggregate)
{
    double value = 0;
    const int status = fovea_quality_aggregate(r->engine->quality, r->slot, aggregate, &value);

    if (status < 0)
        return ff_fovea_error(status);
    ff_fovea_log(diag, r->index, AV_LOG_INFO, "%s:%f", rendition_info(r)->aggregates[aggregate],
                 value);
    return 0;
}

static void print_lead_series(const QualityContext *s, const Rendition *r,
                              const FoveaVerdict *verdict)
{
    const FoveaQualityInfo *info = rendition_info(r);
    const char *name = info->series[info->lead_series];
    const FoveaStretch *worst = verdict->stretches;

    if (s->subsample > 1 && !isnan(verdict->mean_error))
        ff_fovea_log(&s->base.diag, r->index, AV_LOG_INFO,
                     "With one frame in %d, the mean of %s has a standard error of %f",
                     s->subsample, name, verdict->mean_error);
    if (verdict->stretch_count)
        ff_fovea_log(&s->base.diag, r->index, AV_LOG_INFO,
                     "The worst stretch is frames %" PRId64 " to %" PRId64
                     " (%.3f to %.3f s), where %s averages %f",
                     worst->first_frame, worst->last_frame, worst->first_time, worst->last_time,
                     name, worst->mean);
}

/* With metrics=vmaf alone, the models' features appear only in the log file. */
static int print_result(const QualityContext *s, const Rendition *r, const FoveaVerdict *verdict)
{
    const Diagnostics *diag = &s->base.diag;
    const FoveaQualityInfo *info = rendition_info(r);
    const int nb_features = info->model_count ? info->model_series[0] : info->series_count;
    const int with_features = av_strcasecmp(s->metrics, "vmaf") != 0;
    int ret;

    ff_fovea_log_run(diag, r->index, "Scored", scored_frames(r), "frames", info->backend,
                     info->device, info->cpu, info->threads);
    print_lead_series(s, r, verdict);

    for (int i = 0; with_features && i < nb_features; i++)
        if ((ret = print_series(diag, r, i, NULL)) < 0)
            return ret;
    for (int i = 0; i < info->aggregate_count; i++)
        if ((ret = print_aggregate(diag, r, i)) < 0)
            return ret;
    for (int i = 0; i < info->model_count; i++)
        if ((ret = print_series(diag, r, info->model_series[i], info->models[i])) < 0)
            return ret;
    for (int i = nb_features + info->model_count; i < info->series_count; i++)
        if (strstr(info->series[i], "_ci_p95_") && (ret = print_series(diag, r, i, NULL)) < 0)
            return ret;
    return 0;
}

static void print_inputs(AVFilterContext *ctx)
{
    const QualityContext *s = ctx->priv;

    for (int i = 0; i <= s->nb_renditions; i++) {
        const FoveaReportInput *in =
            i < s->nb_renditions ? &s->renditions[i].report_input : &s->reference_input;

        av_log(ctx, AV_LOG_INFO, "Input %d is the %s video: %dx%d %s, %" PRId64 " frames\n", i,
               in->role, in->width, in->height, in->pixel_format, in->frames);
    }
}

/*
 * Explains why a rendition has no scores, and returns whether it passes anyway. A run that was
 * stopped before its first frame passes unless it has a gate.
 */
static int report_unscored(const QualityContext *s, const Rendition *r)
{
    const FoveaPairingStats *stats = r->engine ? r->input->stats : NULL;
    const Diagnostics *diag = &s->base.diag;

    if (stats && stats->pairs)
        ff_fovea_log(diag, r->index, AV_LOG_ERROR,
                     "Nothing was scored: the range, subsample and enable options select none "
                     "of the %" PRId64 " frames that both videos have",
                     stats->pairs);
    else if (stats && stats->steps)
        ff_fovea_log(diag, r->index, AV_LOG_ERROR,
                     "Nothing was scored: the videos have no time in common. The distorted video "
                     "starts at %.3f s and the reference at %.3f s",
                     stats->starts[FOVEA_DISTORTED], stats->starts[FOVEA_REFERENCE]);
    else if (s->base.options.gate)
        ff_fovea_log(diag, r->index, AV_LOG_ERROR, "Gate FAILED: no frame was scored");
    else
        return 1;
    return 0;
}

/* Prints a rendition's results. Returns 1 if it passes, 0 if it fails, or an AVERROR. */
static int report_rendition(AVFilterContext *ctx, const Rendition *r)
{
    const QualityContext *s = ctx->priv;
    const FoveaVerdict *verdict = NULL;

    if (!scored_frames(r))
        return report_unscored(s, r);
    if (fovea_matches_nothing(r->input->stats->compared, r->input->stats->unmatched))
        return 0;
    int ret = ff_fovea_error(fovea_quality_verdict(r->engine->quality, r->slot, &verdict));

    if (ret < 0)
        return ret;
    ret = s->print_result ? s->print_result(ctx) : print_result(s, r, verdict);
    if (ret < 0)
        return ret;
    return ff_fovea_log_gate(&s->base.diag, r->index, verdict);
}

int ff_quality_summarize(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    /* A time range can lie past the distorted video's end, and a segment must still report that. */
    const int has_range = s->nb_engines && pairing_has_time_range(&s->pairing);
    int has_scores = 0, passed = 1, ret;

    ff_fovea_diagnose_interruption(&s->base.diag);
    for (int i = 0; i < s->nb_renditions; i++) {
        Rendition *r = &s->renditions[i];

        has_scores |= scored_frames(r) > 0;
        if ((scored_frames(r) || has_range) && (ret = finish_rendition(s, r)) < 0)
            return ret;
    }
    /* Close the logs before printing the results, for scripts that stop ffmpeg on seeing them. */
    if ((ret = ff_quality_close_logs(s)) < 0)
        return ff_fovea_fail_at_exit(ret);
    if (has_scores && !s->like_libvmaf)
        print_inputs(ctx);
    for (int i = 0; i < s->nb_renditions; i++) {
        if ((ret = report_rendition(ctx, &s->renditions[i])) < 0)
            return ret;
        passed &= ret > 0;
    }
    for (int i = 0; i < s->nb_engines; i++)
        fovea_quality_log_profile(s->engines[i].quality);
    return passed ? 0 : ff_fovea_fail_at_exit(AVERROR_EXTERNAL);
}
