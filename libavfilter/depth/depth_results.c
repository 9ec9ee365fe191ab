/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"
#include "libavutil/bprint.h"
#include "libavutil/mem.h"

#include "../common/exit_status.h"
#include "../common/sei.h"
#include "depth_results.h"

typedef struct DepthContext {
    const AVClass *class;
    DepthResults results;
} DepthContext;

int ff_fovea_depth_init(DepthResults *a, const FilterCallbacks *callbacks)
{
    a->life = (LifeCycle){ .callbacks = callbacks, .diag = &a->diag };
    return ff_fovea_gate_options_finish(&a->gates);
}

int ff_fovea_depth_open(DepthResults *a, FoveaLedgerParams *params)
{
    a->prefix = av_asprintf("lavfi.%s.", a->diag.ctx->filter->name);
    if (!a->prefix)
        return AVERROR(ENOMEM);
    for (; params->series[a->nb_series]; a->nb_series++) {
        a->keys[a->nb_series] = av_asprintf("%s%s", a->prefix, params->series[a->nb_series]);
        if (!a->keys[a->nb_series])
            return AVERROR(ENOMEM);
    }
    params->gate = a->gates.gate;
    params->allow = a->gates.allow;
    params->log = ff_fovea_log_callback;
    params->log_opaque = a->diag.ctx;
    return ff_fovea_error(fovea_ledger_open(&a->ledger, params));
}

void ff_fovea_depth_clear(const DepthResults *a, AVFrame *frame)
{
    for (int i = 0; i < a->nb_series; i++)
        av_dict_set(&frame->metadata, a->keys[i], NULL, 0);
    if (a->with_sei)
        ff_fovea_sei_remove(frame, a->prefix);
}

static int label(const DepthResults *a, AVFrame *frame, const double *values)
{
    char *keys[DEPTH_MAX_SERIES];
    double known[DEPTH_MAX_SERIES];
    int count = 0, ret = 0;

    ff_fovea_depth_clear(a, frame);
    for (int i = 0; i < a->nb_series && ret >= 0; i++) {
        if (isnan(values[i]))
            continue;
        keys[count] = a->keys[i];
        known[count++] = values[i];
        ret = ff_fovea_set_metadata(frame, a->keys[i], values[i]);
    }
    return ret >= 0 && a->with_sei ? ff_fovea_sei_attach(frame, keys, known, count) : ret;
}

static int open_log(DepthResults *a)
{
    const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT, .path = a->log_path,
                                       .format = a->log_fmt };
    const int status = fovea_report_open_ledger(&a->report, a->ledger, &params);

    if (status >= 0)
        ff_fovea_log_report_path(&a->diag, 0, a->report);
    return status;
}

int ff_fovea_depth_add(DepthResults *a, AVFrame *frame, int64_t number, double seconds,
                       const double *values)
{
    const FoveaQualityScores row = { .frame = number, .time = seconds, .values = &values };
    int status = a->log_path && !a->rows ? open_log(a) : FOVEA_OK;

    if (status >= 0)
        status = fovea_ledger_add(a->ledger, number, seconds, values);
    a->rows += status >= 0;
    if (status >= 0 && a->report)
        status = fovea_report_write(a->report, &row);
    return status < 0 ? ff_fovea_error(status) : label(a, frame, values);
}

double ff_fovea_depth_pool(const DepthResults *a, int series, FoveaPool pool)
{
    double value = NAN;

    return a->rows && fovea_ledger_pool(a->ledger, series, pool, &value) >= 0 ? value : NAN;
}

static int close_log(DepthResults *a)
{
    FoveaReportInput *inputs = a->inputs;

    for (const FoveaDiagnostic *d = NULL;
         a->ledger && (d = fovea_diagnostics_next(a->diag.list, d));)
        if (fovea_ledger_add_defect(a->ledger, d) < 0)
            fovea_ledger_mark_incomplete(a->ledger);
    return ff_fovea_close_report(&a->diag, 0, &a->report, &inputs[0],
                              inputs[1].role ? &inputs[1] : NULL);
}

static void print_series(const DepthResults *a, int series)
{
    static const FoveaPool pools[] = { FOVEA_POOL_MEAN, FOVEA_POOL_MIN, FOVEA_POOL_MAX };
    AVBPrint line;

    av_bprint_init(&line, 0, AV_BPRINT_SIZE_AUTOMATIC);
    for (size_t i = 0; i < FF_ARRAY_ELEMS(pools); i++) {
        const double value = ff_fovea_depth_pool(a, series, pools[i]);

        if (isnan(value))
            return;
        av_bprintf(&line, " %s:%f", fovea_pool_name(pools[i]), value);
    }
    ff_fovea_log(&a->diag, 0, AV_LOG_INFO, "%s%s", a->keys[series] + strlen(a->prefix), line.str);
}

int ff_fovea_depth_finish(DepthResults *a)
{
    const FoveaVerdict *verdict = NULL;

    ff_fovea_diagnose_interruption(&a->diag);
    int ret = close_log(a);

    a->life.has_ended = 1;
    if (ret < 0 || (!a->rows && !a->gates.gate))
        return ret;
    if (!a->rows) {
        ff_fovea_log(&a->diag, 0, AV_LOG_ERROR, "Gate FAILED: no frame was %s", a->diag.done);
        return ff_fovea_fail_at_exit(AVERROR_EXTERNAL);
    }
    for (int i = 0; i < a->nb_series; i++)
        print_series(a, i);
    ret = ff_fovea_error(fovea_ledger_verdict(a->ledger, &verdict));
    return ret < 0 || ff_fovea_log_gate(&a->diag, 0, verdict)
               ? ret
               : ff_fovea_fail_at_exit(AVERROR_EXTERNAL);
}

void ff_fovea_depth_mark_incomplete(AVFilterContext *ctx)
{
    const DepthResults *a = &((DepthContext *)ctx->priv)->results;

    if (a->ledger)
        fovea_ledger_mark_incomplete(a->ledger);
}

void ff_fovea_depth_uninit(DepthResults *a)
{
    if (close_log(a) < 0)
        ff_fovea_fail_at_exit(0);
    fovea_ledger_close(&a->ledger);
    ff_fovea_gate_options_uninit(&a->gates);
    for (int i = 0; i < a->nb_series; i++)
        av_freep(&a->keys[i]);
    av_freep(&a->prefix);
    ff_fovea_diagnostics_uninit(&a->diag);
}
