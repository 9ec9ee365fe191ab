/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <string.h>

#include "libavutil/avstring.h"
#include "libavutil/bprint.h"
#include "libavutil/mem.h"

#include "../common/exit_status.h"
#include "../common/sei.h"
#include "depth_results.h"

/* The first members of every depth filter's private context. */
typedef struct DepthContext {
    FilterBase base;
    DepthResults results;
} DepthContext;

int ff_fovea_depth_init(AVFilterContext *ctx, const FilterCallbacks *callbacks, const char *role,
                        const char *action)
{
    DepthContext *s = ctx->priv;

    ff_fovea_base_init(ctx, callbacks);
    s->base.diag.nb_renditions = 1;
    s->base.diag.roles[FOVEA_REFERENCE] = role;
    s->base.diag.action = action;
    s->results.base = &s->base;
    const int side_data = ff_fovea_parse_enum(ctx, "side_data", s->results.side_data, "none,sei");

    if (side_data < 0)
        return side_data;
    s->results.with_sei = side_data;
    return ff_fovea_options_init(ctx, &s->base.options);
}

int ff_fovea_depth_open(DepthResults *r, FoveaLedgerParams *params)
{
    AVFilterContext *ctx = r->base->diag.ctx;

    r->prefix = av_asprintf("lavfi.%s.", ctx->filter->name);
    if (!r->prefix)
        return AVERROR(ENOMEM);
    for (; params->series[r->nb_series]; r->nb_series++) {
        r->keys[r->nb_series] = av_asprintf("%s%s", r->prefix, params->series[r->nb_series]);
        if (!r->keys[r->nb_series])
            return AVERROR(ENOMEM);
    }
    params->gate = r->base->options.gate;
    params->allow = r->base->options.allow;
    params->log = ff_fovea_log_callback;
    params->log_opaque = ctx;
    return ff_fovea_error(fovea_ledger_open(&r->ledger, params));
}

void ff_fovea_depth_clear(const DepthResults *r, AVFrame *frame)
{
    for (int i = 0; i < r->nb_series; i++)
        av_dict_set(&frame->metadata, r->keys[i], NULL, 0);
    if (r->with_sei)
        ff_fovea_sei_remove(frame, r->prefix);
}

static int attach_known_values(const DepthResults *r, AVFrame *frame, const double *values)
{
    char *keys[DEPTH_MAX_SERIES];
    double known[DEPTH_MAX_SERIES];
    int count = 0;

    for (int i = 0; i < r->nb_series; i++) {
        if (isnan(values[i]))
            continue;
        keys[count] = r->keys[i];
        known[count++] = values[i];
    }
    ff_fovea_depth_clear(r, frame);
    return ff_fovea_attach_values(frame, keys, known, count, r->with_sei);
}

static int open_log(DepthResults *r)
{
    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT, .path = r->base->options.log_path,
                                       .format = r->base->options.log_fmt };
    const int status = fovea_report_open_ledger(&r->report, r->ledger, &params);

    if (status < 0)
        return ff_fovea_error(status);
    ff_fovea_log_report_path(&r->base->diag, 0, r->report);
    return 0;
}

int ff_fovea_depth_add(DepthResults *r, AVFrame *frame, int64_t number, double seconds,
                       const double *values)
{
    const FoveaQualityScores scores = { .frame = number, .time = seconds, .values = &values };
    int ret;

    if (r->base->options.log_path && !r->nb_frames && (ret = open_log(r)) < 0)
        return ret;
    if ((ret = ff_fovea_error(fovea_ledger_add(r->ledger, number, seconds, values))) < 0)
        return ret;
    r->nb_frames++;
    if (r->report && (ret = ff_fovea_error(fovea_report_write(r->report, &scores))) < 0)
        return ret;
    return attach_known_values(r, frame, values);
}

double ff_fovea_depth_pool(const DepthResults *r, int series, FoveaPool pool)
{
    double value = NAN;

    if (!r->nb_frames || fovea_ledger_pool(r->ledger, series, pool, &value) < 0)
        return NAN;
    return value;
}

/* Adds the defects to the verdict, and closes the log file. */
static int close_log(DepthResults *r)
{
    if (!r->ledger)
        return 0;
    const Diagnostics *diag = &r->base->diag;

    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(diag->list, d));)
        if (fovea_ledger_add_defect(r->ledger, d) < 0)
            fovea_ledger_mark_incomplete(r->ledger);
    return ff_fovea_close_report(diag, 0, &r->report, &r->inputs[0],
                                 r->inputs[1].role ? &r->inputs[1] : NULL);
}

static void print_series(const DepthResults *r, int series)
{
    static const FoveaPool pools[] = { FOVEA_POOL_MEAN, FOVEA_POOL_MIN, FOVEA_POOL_MAX };
    AVBPrint line;

    av_bprint_init(&line, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(pools); i++) {
        const double value = ff_fovea_depth_pool(r, series, pools[i]);

        if (isnan(value))
            return;
        av_bprintf(&line, " %s:%f", fovea_pool_name(pools[i]), value);
    }
    ff_fovea_log(&r->base->diag, 0, AV_LOG_INFO, "%s%s", r->keys[series] + strlen(r->prefix),
                 line.str);
}

int ff_fovea_depth_finish(DepthResults *r)
{
    Diagnostics *diag = &r->base->diag;
    const FoveaVerdict *verdict = NULL;
    int ret;

    r->base->has_ended = 1;
    ff_fovea_diagnose_interruption(diag);
    if ((ret = close_log(r)) < 0)
        return ret;
    if (!r->nb_frames) {
        if (!r->base->options.gate)
            return 0;
        ff_fovea_log(diag, 0, AV_LOG_ERROR, "Gate FAILED: no frame was %s", diag->action);
        return ff_fovea_fail_at_exit(AVERROR_EXTERNAL);
    }
    for (int i = 0; i < r->nb_series; i++)
        print_series(r, i);
    if ((ret = ff_fovea_error(fovea_ledger_verdict(r->ledger, &verdict))) < 0)
        return ret;
    return ff_fovea_log_gate(diag, 0, verdict) ? 0 : ff_fovea_fail_at_exit(AVERROR_EXTERNAL);
}

void ff_fovea_depth_mark_incomplete(AVFilterContext *ctx)
{
    const DepthContext *s = ctx->priv;

    if (s->results.ledger)
        fovea_ledger_mark_incomplete(s->results.ledger);
}

void ff_fovea_depth_uninit(AVFilterContext *ctx)
{
    DepthResults *r = &((DepthContext *)ctx->priv)->results;

    ff_fovea_end_run(ctx);
    if (close_log(r) < 0)
        ff_fovea_fail_at_exit(0);
    fovea_ledger_close(&r->ledger);
    for (int i = 0; i < r->nb_series; i++)
        av_freep(&r->keys[i]);
    av_freep(&r->prefix);
}
