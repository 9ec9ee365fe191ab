/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "diagnostics.h"
#include "exit_status.h"

#define TEXT_SIZE 2048

void ff_fovea_log(const Diagnostics *diag, int rendition, int level, const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    if (rendition >= 0 && diag->nb_renditions > 1)
        av_log(diag->ctx, level, "Rendition %d: %s\n", rendition, text);
    else
        av_log(diag->ctx, level, "%s\n", text);
}

static int is_warning(const FoveaDiagnostic *diagnostic)
{
    return fovea_diagnostic_info(diagnostic->code)->severity != FOVEA_SEVERITY_INFO;
}

static int format_text(const Diagnostics *diag, const FoveaDiagnostic *diagnostic, char *text)
{
    return fovea_diagnostic_text(diagnostic, ff_fovea_advice(diag->advice, diagnostic->code), text,
                                 TEXT_SIZE);
}

void ff_fovea_log_diagnostic(const Diagnostics *diag, int level, const FoveaDiagnostic *diagnostic)
{
    char text[TEXT_SIZE];

    format_text(diag, diagnostic, text);
    ff_fovea_log(diag, diagnostic->rendition, level, "%s", text);
}

static void print_new(void *diag, const FoveaDiagnostic *diagnostic)
{
    const int level = is_warning(diagnostic) ? AV_LOG_WARNING : AV_LOG_INFO;

    ff_fovea_log_diagnostic(
        diag, diagnostic->code == FOVEA_DIAGNOSTIC_NO_MATCH ? AV_LOG_ERROR : level, diagnostic);
}

FoveaDiagnostics *ff_fovea_diagnostic_list(Diagnostics *diag)
{
    const FoveaDiagnosticsParams params = { FOVEA_DIAGNOSTICS_PARAMS_INIT, .added = print_new,
                                            .added_opaque = diag, .log = ff_fovea_log_callback,
                                            .log_opaque = diag->ctx };

    if (!diag->list && !diag->failed)
        diag->failed = fovea_diagnostics_open(&diag->list, &params) < 0;
    return diag->list;
}

void ff_fovea_log_run(const Diagnostics *diag, int rendition, const char *verb, int64_t count,
                      const char *things, FoveaBackend backend, const char *device,
                      FoveaCpuLevel cpu, int threads)
{
    if (device)
        ff_fovea_log(diag, rendition, AV_LOG_INFO, "%s %" PRId64 " %s (%s:%s)", verb, count, things,
                     fovea_backend_name(backend), device);
    else
        ff_fovea_log(diag, rendition, AV_LOG_INFO, "%s %" PRId64 " %s (cpu:%s threads:%d)", verb,
                     count, things, fovea_cpu_name(cpu), threads);
}

int ff_fovea_log_gate(const Diagnostics *diag, int rendition, const FoveaVerdict *verdict)
{
    for (int i = 0; i < verdict->condition_count; i++) {
        const FoveaCondition *condition = &verdict->conditions[i];

        ff_fovea_log(diag, rendition, condition->passed ? AV_LOG_INFO : AV_LOG_ERROR,
                     "Gate %s: %s, at %f", condition->passed ? "passed" : "FAILED", condition->text,
                     condition->value);
    }
    for (int i = 0; verdict->condition_count && i < verdict->defect_count; i++) {
        const FoveaDefect *defect = &verdict->defects[i];
        const char *code = fovea_diagnostic_info(defect->code)->name;

        if (!defect->is_allowed)
            ff_fovea_log(diag, rendition, AV_LOG_ERROR,
                         "Gate FAILED: the defect %s at %.3f s. allow=%s waives it", code,
                         defect->time, code);
    }
    return verdict->passed;
}

void ff_fovea_log_report_path(const Diagnostics *diag, int rendition, const FoveaReport *report)
{
    if (strcmp(fovea_report_path(report), "-") != 0)
        ff_fovea_log(diag, rendition, AV_LOG_INFO, "Writing the log to %s",
                     fovea_report_path(report));
}

void ff_fovea_diagnose_interruption(Diagnostics *diag)
{
    if (ff_fovea_is_interrupted())
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_INTERRUPTED, ALL_RENDITIONS, current_frame(diag));
}

static int add_to_log(const Diagnostics *diag, int rendition, FoveaReport *report)
{
    char text[TEXT_SIZE];
    int status = diag->list || diag->failed ? fovea_diagnostics_status(diag->list) : FOVEA_OK;

    for (const FoveaDiagnostic *d = NULL;
         status >= 0 && (d = fovea_diagnostics_next(diag->list, d));) {
        const FoveaReportNote kind = is_warning(d) ? FOVEA_REPORT_WARNING : FOVEA_REPORT_CONVERSION;

        if (d->rendition != rendition && d->rendition != ALL_RENDITIONS)
            continue;
        if ((status = format_text(diag, d, text)) < 0 ||
            (status = fovea_report_add_note(report, kind, text)) < 0)
            return status;
        status = fovea_report_add_diagnostic(report, d);
    }
    return status;
}

int ff_fovea_close_report(const Diagnostics *diag, int rendition, FoveaReport **report,
                       const FoveaReportInput *first, const FoveaReportInput *second)
{
    if (!*report)
        return 0;
    int status = fovea_report_add_input(*report, first);

    if (status >= 0 && second)
        status = fovea_report_add_input(*report, second);
    if (status >= 0)
        status = add_to_log(diag, rendition, *report);
    const int closed = fovea_report_close(report);

    return ff_fovea_error(status < 0 ? status : closed);
}

void ff_fovea_diagnostics_uninit(Diagnostics *diag)
{
    fovea_diagnostics_close(&diag->list);
}
