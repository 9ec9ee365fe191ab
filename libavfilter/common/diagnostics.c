/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdarg.h>
#include <stdio.h>

#include "diagnostics.h"
#include "exit_status.h"

void ff_fovea_log(const Diagnostics *diag, int rendition, int level, const char *format, ...)
{
    char text[MESSAGE_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    if (rendition >= 0 && diag->nb_renditions > 1)
        av_log(diag->ctx, level, "Rendition %d: %s\n", rendition, text);
    else
        av_log(diag->ctx, level, "%s\n", text);
}

int ff_fovea_format_diagnostic(const Diagnostics *diag, const FoveaDiagnostic *diagnostic,
                               char text[MESSAGE_SIZE])
{
    return fovea_diagnostic_text(diagnostic, ff_fovea_advice(diag->advice, diagnostic->code), text,
                                 MESSAGE_SIZE);
}

void ff_fovea_log_diagnostic(const Diagnostics *diag, int level, const FoveaDiagnostic *diagnostic)
{
    char text[MESSAGE_SIZE];

    ff_fovea_format_diagnostic(diag, diagnostic, text);
    ff_fovea_log(diag, diagnostic->rendition, level, "%s", text);
}

static void on_diagnostic_added(void *diag, const FoveaDiagnostic *diagnostic)
{
    const int level = diagnostic_is_warning(diagnostic) ? AV_LOG_WARNING : AV_LOG_INFO;

    ff_fovea_log_diagnostic(
        diag, diagnostic->code == FOVEA_DIAGNOSTIC_NO_MATCH ? AV_LOG_ERROR : level, diagnostic);
}

FoveaDiagnostics *ff_fovea_diagnostic_list(Diagnostics *diag)
{
    const FoveaDiagnosticsParams params = { FOVEA_DIAGNOSTICS_PARAMS_INIT,
                                            .added = on_diagnostic_added, .added_opaque = diag,
                                            .log = ff_fovea_log_callback, .log_opaque = diag->ctx };

    if (!diag->list && !diag->failed)
        diag->failed = fovea_diagnostics_open(&diag->list, &params) < 0;
    return diag->list;
}

void ff_fovea_diagnose_interruption(Diagnostics *diag)
{
    if (ff_fovea_is_interrupted())
        DIAGNOSE(diag, FOVEA_DIAGNOSTIC_INTERRUPTED, ALL_RENDITIONS, current_frame(diag));
}

void ff_fovea_diagnostics_uninit(Diagnostics *diag)
{
    fovea_diagnostics_close(&diag->list);
}
