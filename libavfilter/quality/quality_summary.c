/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the quality filter tells the user at the end. */
#include <inttypes.h>
#include <math.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"

#include "../common/exit_status.h"
#include "quality.h"

static int matches_nothing(const QualityContext *s, int r)
{
    const FoveaPairingStats *stats = s->pairing.inputs[r].stats;

    return fovea_matches_nothing(stats->compared, stats->unmatched);
}

static int diagnose_rendition(QualityContext *s, int r)
{
    Rendition *own = &s->scoring.renditions[r];
    const FoveaPairingStats *stats = s->pairing.inputs[r].stats;
    const int64_t end = stats->steps - stats->past_end;
    Diagnostics *diag = &s->scoring.diag;

    ff_fovea_pairing_diagnose(&s->pairing, r, 1, diag);
    for (int side = 0; side < 2; side++)
        if (s->output_queues[r].damaged[side])
            DIAGNOSE(diag, FOVEA_DIAGNOSTIC_DECODING_ERRORS, r,
                     s->output_queues[r].damaged_frames[side], diag->roles[side],
                     s->output_queues[r].damaged[side]);
    if (s->output_queues[r].sent_unscored)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_METADATA_MISSING, r, FOVEA_WHOLE_VIDEO,
                 s->output_queues[r].sent_unscored);
    if (s->end_frame > end)
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_ENDED_EARLY, r, FOVEA_FRAMES(end, s->end_frame - 1), end,
                 s->end_frame);
    ff_fovea_diagnose_findings(&s->scoring, r);
    own->input.frames = stats->frames[FOVEA_DISTORTED];
    s->scoring.reference.frames =
        FFMAX(s->scoring.reference.frames, stats->frames[FOVEA_REFERENCE]);
    return ff_fovea_error(fovea_quality_count_unmatched(own->engine->quality, own->index,
                                                        stats->missing, stats->extra));
}

static int print_series(const Scoring *s, int r, int series, const char *model)
{
    static const FoveaPool pools[] = { FOVEA_POOL_MEAN, FOVEA_POOL_HARMONIC_MEAN, FOVEA_POOL_MIN,
                                       FOVEA_POOL_P1, FOVEA_POOL_MAX };
    const Rendition *own = &s->renditions[r];
    AVBPrint line;

    av_bprint_init(&line, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(pools); i++) {
        double value = 0;
        const int status =
            fovea_quality_pool(own->engine->quality, own->index, series, pools[i], &value);
        if (status < 0)
            return ff_fovea_error(status);
        av_bprintf(&line, " %s:%f", fovea_pool_name(pools[i]), value);
    }
    ff_fovea_log(&s->diag, r, AV_LOG_INFO, "%s%s%s%s", rendition_info(s, r)->series[series],
                 line.str, model ? " model:" : "", model ? model : "");
    return 0;
}

static int print_aggregate(const Scoring *s, int r, int aggregate)
{
    const Rendition *own = &s->renditions[r];
    double value = 0;
    const int status = fovea_quality_aggregate(own->engine->quality, own->index, aggregate, &value);

    if (status >= 0)
        ff_fovea_log(&s->diag, r, AV_LOG_INFO, "%s:%f", rendition_info(s, r)->aggregates[aggregate],
                     value);
    return ff_fovea_error(status);
}

static void print_lead_series(const QualityContext *s, int r, const FoveaVerdict *verdict)
{
    const FoveaQualityInfo *info = rendition_info(&s->scoring, r);
    const char *name = info->series[info->lead_series];
    const FoveaStretch *worst = verdict->stretches;

    if (s->subsample > 1 && !isnan(verdict->mean_error))
        ff_fovea_log(&s->scoring.diag, r, AV_LOG_INFO,
                     "With one frame in %d, the mean of %s has a standard error of %f",
                     s->subsample, name, verdict->mean_error);
    if (verdict->stretch_count)
        ff_fovea_log(&s->scoring.diag, r, AV_LOG_INFO,
                     "The worst stretch is frames %" PRId64 " to %" PRId64
                     " (%.3f to %.3f s), where %s averages %f",
                     worst->first_frame, worst->last_frame, worst->first_time, worst->last_time,
                     name, worst->mean);
}

/* The models' inputs are left to the log unless a metric other than vmaf was asked for. */
static int print_result(const QualityContext *s, int r, const FoveaVerdict *verdict)
{
    const Scoring *scoring = &s->scoring;
    const FoveaQualityInfo *info = rendition_info(scoring, r);
    const int nb_features = info->model_count ? info->model_series[0] : info->series_count;
    const int with_features = av_strcasecmp(s->metrics, "vmaf") != 0;
    int ret = 0;

    ff_fovea_log_run(&scoring->diag, r, "Scored", rendition_scored(scoring, r), "frames",
                     info->backend, info->device, info->cpu, info->threads);
    print_lead_series(s, r, verdict);

    for (int i = 0; with_features && i < nb_features && ret >= 0; i++)
        ret = print_series(scoring, r, i, NULL);
    for (int i = 0; i < info->aggregate_count && ret >= 0; i++)
        ret = print_aggregate(scoring, r, i);
    for (int i = 0; i < info->model_count && ret >= 0; i++)
        ret = print_series(scoring, r, info->model_series[i], info->models[i]);
    for (int i = nb_features + info->model_count; i < info->series_count && ret >= 0; i++)
        if (strstr(info->series[i], "_ci_p95_"))
            ret = print_series(scoring, r, i, NULL);
    return ret;
}

static void print_inputs(AVFilterContext *ctx, const Scoring *s)
{
    for (int i = 0; i <= s->nb_renditions; i++) {
        const FoveaReportInput *in = i < s->nb_renditions ? &s->renditions[i].input : &s->reference;

        av_log(ctx, AV_LOG_INFO, "Input %d is the %s video: %dx%d %s, %" PRId64 " frames\n", i,
               in->role, in->width, in->height, in->pixel_format, in->frames);
    }
}

/* A run that was stopped before its first pair is at fault only if it had a gate to pass. */
static int passes_unscored(const QualityContext *s, int r)
{
    const FoveaPairingStats *stats = s->scoring.nb_engines ? s->pairing.inputs[r].stats : NULL;
    const Diagnostics *diag = &s->scoring.diag;

    if (stats && stats->pairs)
        ff_fovea_log(diag, r, AV_LOG_ERROR,
                     "Nothing was scored: the range, subsample and enable choose none "
                     "of the %" PRId64 " frames that both videos have",
                     stats->pairs);
    else if (stats && stats->steps)
        ff_fovea_log(diag, r, AV_LOG_ERROR,
                     "Nothing was scored: the videos have no time in common. The distorted one "
                     "starts at %.3f s and the reference at %.3f s",
                     stats->starts[FOVEA_DISTORTED], stats->starts[FOVEA_REFERENCE]);
    else if (s->gates.gate)
        ff_fovea_log(diag, r, AV_LOG_ERROR, "Gate FAILED: no frame was scored");
    return !(stats && stats->steps) && !s->gates.gate;
}

/* Returns whether it passes, or an error. */
static int judge_rendition(AVFilterContext *ctx, int r)
{
    const QualityContext *s = ctx->priv;
    const Rendition *own = &s->scoring.renditions[r];
    const FoveaVerdict *verdict = NULL;

    if (!rendition_scored(&s->scoring, r))
        return passes_unscored(s, r);
    if (matches_nothing(s, r))
        return 0;
    int ret = ff_fovea_error(fovea_quality_verdict(own->engine->quality, own->index, &verdict));
    if (ret < 0 || (ret = s->print ? s->print(ctx) : print_result(s, r, verdict)) < 0)
        return ret;
    return ff_fovea_log_gate(&s->scoring.diag, r, verdict);
}

int ff_quality_summarize(AVFilterContext *ctx)
{
    QualityContext *s = ctx->priv;
    Scoring *scoring = &s->scoring;
    int ret = 0, has_scores = 0, passed = 1;

    scoring->diag.ctx = ctx;
    ff_fovea_diagnose_interruption(&scoring->diag);
    for (int r = 0; r < s->renditions && ret >= 0; r++) {
        has_scores |= rendition_scored(scoring, r) > 0;
        /* A range can lie past the distorted video's end, which a segment must tell. */
        ret =
            rendition_scored(scoring, r) || (scoring->nb_engines && pairing_has_range(&s->pairing))
                ? diagnose_rendition(s, r)
                : 0;
    }
    /* The logs are whole before the result shows, for scripts that stop ffmpeg on seeing it. */
    if (ret < 0)
        return ret;
    if ((ret = ff_fovea_scoring_close_logs(scoring)) < 0)
        return ff_fovea_fail_at_exit(ret);
    if (has_scores && !s->like_libvmaf)
        print_inputs(ctx, scoring);
    for (int r = 0; r < s->renditions && ret >= 0; r++) {
        ret = judge_rendition(ctx, r);
        passed &= ret > 0;
    }
    for (int e = 0; e < scoring->nb_engines; e++)
        fovea_quality_log_profile(scoring->engines[e].quality);
    return ret < 0 || passed ? FFMIN(ret, 0) : ff_fovea_fail_at_exit(AVERROR_EXTERNAL);
}
