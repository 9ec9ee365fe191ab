/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The results of the frames pulled so far: pools, aggregates, findings, verdicts and logs. */
#include <stdlib.h>

#include "image/color.h"
#include "quality/context.h"
#include "results/report.h"

int64_t fovea_quality_scored(const FoveaQuality *q, int rendition)
{
    return ledger_has(&q->ledger, rendition) ? q->ledger.tables[rendition].frames : 0;
}

int fovea_quality_pool(FoveaQuality *q, int rendition, int series, FoveaPool pool, double *value)
{
    return fovea_ledger_pool_of(&q->ledger, rendition, series, pool, value);
}

int fovea_quality_percentile(FoveaQuality *q, int rendition, int series, double percent,
                             double *value)
{
    if (!(percent >= 0 && percent <= 100))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "A percentile must be from 0 to 100");
    if (fovea_ledger_check(&q->ledger, rendition, "series", series, q->info.series_count) < 0)
        return FOVEA_ERROR_INVALID;
    if (fovea_score_table_percentile(&q->ledger.tables[rendition], COLUMN_SERIES + series, percent,
                                     value) < 0)
        return FAIL_MEMORY(&q->log);
    return FOVEA_OK;
}

int fovea_quality_aggregate(FoveaQuality *q, int rendition, int aggregate, double *value)
{
    if (fovea_ledger_check(&q->ledger, rendition, "aggregate", aggregate, q->info.aggregate_count) <
        0)
        return FOVEA_ERROR_INVALID;

    const FeatureSource source = q->plan.aggregate_sources[aggregate];
    const PlannedMetric *planned = &q->plan.metrics[source.metric];
    *value = planned->metric->aggregate(&planned->setup, source.variant, source.output,
                                        q->totals[rendition * q->info.aggregate_count + aggregate],
                                        fovea_quality_scored(q, rendition));
    return FOVEA_OK;
}

static int is_drained(const FoveaQuality *q)
{
    return q->finished && q->info.frames == q->pushed;
}

const FoveaFindings *fovea_quality_findings(FoveaQuality *q, int rendition)
{
    if (!q->checker || !ledger_has(&q->ledger, rendition))
        return NULL;
    return fovea_checker_findings(q->checker, rendition, is_drained(q));
}

/* At a very low bit rate, chroma can be far off in a frame or two without being a defect. */
static int is_persistent(int64_t count, int64_t scored)
{
    return count && count >= MIN(3, scored);
}

static void diagnose_totals(const FoveaQuality *q, FoveaDiagnostics *list, int r,
                            const FoveaFindings *found, int64_t scored)
{
    const Selection *selection = &q->selection;
    const int is_all_flat = found->flat == scored && !selection->start &&
                            selection->end == INT64_MAX && !selection->is_sparse;
    const struct {
        FoveaDiagnosticCode code;
        int64_t count;
        FoveaFrameRange frames;
    } counts[] = {
        { FOVEA_DIAGNOSTIC_UNRELATED_PICTURES, found->unrelated, found->unrelated_frames },
        { FOVEA_DIAGNOSTIC_BLANK_FRAMES, found->blank, found->blank_frames },
        { FOVEA_DIAGNOSTIC_BLANK_REFERENCE, is_all_flat ? scored : found->over_blank,
          is_all_flat ? found->flat_frames : found->over_blank_frames },
        { FOVEA_DIAGNOSTIC_FLAT_REFERENCE,
          is_all_flat || found->flat <= found->over_blank ? 0 : found->flat, found->flat_frames },
        { FOVEA_DIAGNOSTIC_FROZEN_FRAMES, found->frozen, found->frozen_frames },
        { FOVEA_DIAGNOSTIC_COLOR_LOST, is_persistent(found->colorless, scored) * found->colorless,
          found->colorless_frames },
        { FOVEA_DIAGNOSTIC_CHROMA_SWAPPED, found->chroma_swapped, found->chroma_swapped_frames },
        { FOVEA_DIAGNOSTIC_COLORS_DIFFER,
          is_persistent(found->discolored, scored) * found->discolored, found->discolored_frames },
    };

    if (found->slips > 1)
        FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_OFFSET_CHANGES, r, found->slipped_frames,
                       found->slips);
    for (int i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count)
            FOVEA_DIAGNOSE(list, counts[i].code, r, counts[i].frames, counts[i].count, scored);
    if (found->has_wrong_levels)
        FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_LEVELS_DIFFER, r, found->level_frames,
                       found->contrast, found->brightness);
    if (found->is_sharper || found->seems_swapped)
        FOVEA_DIAGNOSE(list,
                       found->seems_swapped ? FOVEA_DIAGNOSTIC_INPUTS_SWAPPED
                                            : FOVEA_DIAGNOSTIC_REFERENCE_SOFTER,
                       r, found->compared_frames, found->sharpness);
}

int fovea_quality_diagnose(FoveaQuality *q, int rendition, int is_final, FoveaDiagnostics *list,
                           int listed_rendition)
{
    if (!ledger_has(&q->ledger, rendition))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There is no rendition %d", rendition);
    const FoveaFindings *found = fovea_quality_findings(q, rendition);

    if (q->hdr_transfer)
        FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_HDR, FOVEA_ALL_RENDITIONS,
                       FOVEA_FRAMES(q->hdr_frame, q->hdr_frame),
                       q->hdr_transfer == TRANSFER_PQ ? "smpte2084" : "arib-std-b67");
    if (found && found->slips)
        FOVEA_DIAGNOSE(list, FOVEA_DIAGNOSTIC_OUT_OF_STEP, listed_rendition, found->slipped_frames,
                       found->slip_frame, found->slip_offset, abs(found->slip_offset),
                       found->slip_offset > 0 ? "ahead" : "behind");
    if (found && is_final)
        diagnose_totals(q, list, listed_rendition, found, fovea_quality_scored(q, rendition));
    return fovea_diagnostics_status(list);
}

int fovea_quality_count_unmatched(FoveaQuality *q, int rendition, int64_t missing, int64_t extra)
{
    if (!ledger_has(&q->ledger, rendition))
        return FAIL(&q->log, FOVEA_ERROR_INVALID, "There is no rendition %d", rendition);
    q->ledger.state.counts[rendition][COUNT_MISSING] = missing;
    q->ledger.state.counts[rendition][COUNT_EXTRA] = extra;
    return FOVEA_OK;
}

void fovea_quality_mark_incomplete(FoveaQuality *q)
{
    fovea_ledger_mark_incomplete(&q->ledger);
}

int fovea_quality_verdict(FoveaQuality *q, int rendition, const FoveaVerdict **verdict)
{
    return fovea_ledger_verdict_of(&q->ledger, rendition, verdict);
}

int fovea_quality_add_defect(FoveaQuality *q, int rendition, const FoveaDiagnostic *diagnostic)
{
    return fovea_ledger_add_defect_of(&q->ledger, rendition, diagnostic);
}

int fovea_report_open(FoveaReport **report, FoveaQuality *quality, const FoveaReportParams *params)
{
    return fovea_report_open_ledger(report, &quality->ledger, params);
}

/* ---- The ledger's callbacks ---- */

static int get_aggregate(void *owner, int rendition, int index, double *value)
{
    return fovea_quality_aggregate(owner, rendition, index, value);
}

static const FoveaFindings *get_findings(void *owner, int rendition)
{
    return fovea_quality_findings(owner, rendition);
}

/* Findings can change until the last frame has been pulled, so they count only after that. */
static int add_found_defects(void *owner, int rendition)
{
    FoveaQuality *q = owner;
    const FoveaDiagnosticsParams params = { FOVEA_DIAGNOSTICS_PARAMS_INIT, .log = q->log.callback,
                                            .log_opaque = q->log.opaque };
    FoveaDiagnostics *list = NULL;

    if (!(q->checker || q->hdr_transfer) || !is_drained(q))
        return FOVEA_OK;
    int status = fovea_diagnostics_open(&list, &params);

    if (status < 0)
        return status;
    status = fovea_quality_diagnose(q, rendition, 1, list, 0);
    for (const FoveaDiagnostic *d = NULL; status >= 0 && (d = fovea_diagnostics_next(list, d));)
        status = fovea_quality_add_defect(q, rendition, d);
    fovea_diagnostics_close(&list);
    return status;
}

static int describe_models(void *owner, FoveaReport *report)
{
    const Plan *plan = &((const FoveaQuality *)owner)->plan;
    int status = FOVEA_OK;

    for (int m = 0; m < plan->model_count; m++) {
        status = fovea_report_add_model(report, plan->series[plan->model_series[m]],
                                        plan->model_sources[m]);
        if (status < 0)
            return status;
    }
    for (int i = 0; i < plan->setting_count; i++)
        if ((status = fovea_report_add_metric_option(report, plan->settings[i])) < 0)
            return status;
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(plan->diagnostics, d));)
        if ((status = fovea_report_add_with_note(report, d)) < 0)
            return status;
    return FOVEA_OK;
}

const LedgerCallbacks fovea_quality_ledger_callbacks = {
    .aggregate = get_aggregate,
    .findings = get_findings,
    .add_defects = add_found_defects,
    .describe_models = describe_models,
};
