#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../hooks/fftools_hooks.h"
#include "diagnostics.h"

#define TEXT_SIZE 2048

void ff_fovea_say(const Notes *notes, int rendition, int level, const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    if (rendition >= 0 && notes->nb_renditions > 1)
        av_log(notes->ctx, level, "Rendition %d: %s\n", rendition, text);
    else
        av_log(notes->ctx, level, "%s\n", text);
}

static int is_warning(const FoveaDiagnostic *diagnostic)
{
    return fovea_diagnostic_info(diagnostic->code)->severity != FOVEA_SEVERITY_INFO;
}

static int format_text(const Notes *notes, const FoveaDiagnostic *diagnostic, char *text)
{
    return fovea_diagnostic_text(diagnostic, ff_fovea_advice(notes->advice, diagnostic->code), text,
                                 TEXT_SIZE);
}

void ff_fovea_say_diagnostic(const Notes *notes, int level, const FoveaDiagnostic *diagnostic)
{
    char text[TEXT_SIZE];

    format_text(notes, diagnostic, text);
    ff_fovea_say(notes, diagnostic->rendition, level, "%s", text);
}

static void print_new(void *notes, const FoveaDiagnostic *diagnostic)
{
    const int level = is_warning(diagnostic) ? AV_LOG_WARNING : AV_LOG_INFO;

    ff_fovea_say_diagnostic(
        notes, diagnostic->code == FOVEA_DIAGNOSTIC_NO_MATCH ? AV_LOG_ERROR : level, diagnostic);
}

FoveaDiagnostics *ff_fovea_diagnostics(Notes *notes)
{
    const FoveaDiagnosticsParams params = { FOVEA_DIAGNOSTICS_PARAMS_INIT, .added = print_new,
                                            .added_opaque = notes, .log = ff_fovea_log,
                                            .log_opaque = notes->ctx };

    if (!notes->list && !notes->failed)
        notes->failed = fovea_diagnostics_open(&notes->list, &params) < 0;
    return notes->list;
}

int ff_fovea_say_gate(const Notes *notes, int rendition, const FoveaVerdict *verdict)
{
    for (int i = 0; i < verdict->condition_count; i++) {
        const FoveaCondition *condition = &verdict->conditions[i];

        ff_fovea_say(notes, rendition, condition->passed ? AV_LOG_INFO : AV_LOG_ERROR,
                     "Gate %s: %s, at %f", condition->passed ? "passed" : "FAILED", condition->text,
                     condition->value);
    }
    for (int i = 0; verdict->condition_count && i < verdict->defect_count; i++) {
        const FoveaDefect *defect = &verdict->defects[i];
        const char *code = fovea_diagnostic_info(defect->code)->name;

        if (!defect->is_allowed)
            ff_fovea_say(notes, rendition, AV_LOG_ERROR,
                         "Gate FAILED: the defect %s at %.3f s. allow=%s waives it", code,
                         defect->time, code);
    }
    return verdict->passed;
}

void ff_fovea_say_log(const Notes *notes, int rendition, const FoveaReport *report)
{
    if (strcmp(fovea_report_path(report), "-") != 0)
        ff_fovea_say(notes, rendition, AV_LOG_INFO, "Writing the log to %s",
                     fovea_report_path(report));
}

void ff_fovea_note_interruption(Notes *notes)
{
    if (ff_fovea_is_interrupted())
        NOTE(notes, FOVEA_DIAGNOSTIC_INTERRUPTED, ALL_RENDITIONS, current_frame(notes));
}

static int add_to_log(const Notes *notes, int rendition, FoveaReport *report)
{
    char text[TEXT_SIZE];
    int status = notes->list || notes->failed ? fovea_diagnostics_status(notes->list) : FOVEA_OK;

    for (const FoveaDiagnostic *d = NULL;
         status >= 0 && (d = fovea_diagnostics_next(notes->list, d));) {
        const FoveaReportNote kind = is_warning(d) ? FOVEA_REPORT_WARNING : FOVEA_REPORT_CONVERSION;

        if (d->rendition != rendition && d->rendition != ALL_RENDITIONS)
            continue;
        if ((status = format_text(notes, d, text)) < 0 ||
            (status = fovea_report_add_note(report, kind, text)) < 0)
            return status;
        status = fovea_report_add_diagnostic(report, d);
    }
    return status;
}

int ff_fovea_close_log(const Notes *notes, int rendition, FoveaReport **report,
                       const FoveaReportInput *first, const FoveaReportInput *second)
{
    if (!*report)
        return 0;
    int status = fovea_report_add_input(*report, first);

    if (status >= 0 && second)
        status = fovea_report_add_input(*report, second);
    if (status >= 0)
        status = add_to_log(notes, rendition, *report);
    const int closed = fovea_report_close(report);

    return ff_fovea_error(status < 0 ? status : closed);
}

void ff_fovea_notes_uninit(Notes *notes)
{
    fovea_diagnostics_close(&notes->list);
}
