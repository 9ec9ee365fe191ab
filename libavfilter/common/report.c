/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <string.h>

#include "report.h"

void ff_fovea_log_run(const Diagnostics *diag, int rendition, const char *verb, int64_t count,
                      const char *noun, FoveaBackend backend, const char *device, FoveaCpuLevel cpu,
                      int threads)
{
    if (device)
        ff_fovea_log(diag, rendition, AV_LOG_INFO, "%s %" PRId64 " %s (%s:%s)", verb, count, noun,
                     fovea_backend_name(backend), device);
    else
        ff_fovea_log(diag, rendition, AV_LOG_INFO, "%s %" PRId64 " %s (cpu:%s threads:%d)", verb,
                     count, noun, fovea_cpu_name(cpu), threads);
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

/* Returns a FoveaStatus. */
static int add_diagnostics(const Diagnostics *diag, int rendition, FoveaReport *report)
{
    char text[MESSAGE_SIZE];
    int status;

    if ((diag->list || diag->failed) && (status = fovea_diagnostics_status(diag->list)) < 0)
        return status;
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(diag->list, d));) {
        const FoveaReportNote kind =
            diagnostic_is_warning(d) ? FOVEA_REPORT_WARNING : FOVEA_REPORT_CONVERSION;

        if (!diagnostic_applies(d, rendition))
            continue;
        if ((status = ff_fovea_format_diagnostic(diag, d, text)) < 0 ||
            (status = fovea_report_add_note(report, kind, text)) < 0 ||
            (status = fovea_report_add_diagnostic(report, d)) < 0)
            return status;
    }
    return FOVEA_OK;
}

int ff_fovea_close_report(const Diagnostics *diag, int rendition, FoveaReport **report,
                          const FoveaReportInput *first, const FoveaReportInput *second)
{
    int status;

    if (!*report)
        return 0;
    if ((status = fovea_report_add_input(*report, first)) < 0 ||
        (second && (status = fovea_report_add_input(*report, second)) < 0) ||
        (status = add_diagnostics(diag, rendition, *report)) < 0) {
        fovea_report_close(report);
        return ff_fovea_error(status);
    }
    return ff_fovea_error(fovea_report_close(report));
}
