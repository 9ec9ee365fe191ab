/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter's list of diagnostics: each is printed once with its advice, and kept for the logs. */
#ifndef AVFILTER_FOVEA_COMMON_DIAGNOSTICS_H
#define AVFILTER_FOVEA_COMMON_DIAGNOSTICS_H

#include "av_utils.h"

#define ALL_RENDITIONS FOVEA_ALL_RENDITIONS

/* Which overrides apply to the filters' table of advice. */
typedef enum AdviceVariant {
    ADVICE_DEFAULT,
    ADVICE_LIMITED_ALIGN, /* the option `align` or `sync` is set */
    ADVICE_FRAMESYNC,     /* libvmaf's `ts_sync_mode` is */
} AdviceVariant;

typedef struct Diagnostics {
    AVFilterContext *ctx;
    int nb_renditions;
    /* What messages call the sides, by FoveaSide, and what is done with them, as in "scored". */
    const char *roles[2], *done;
    int reference_input;
    AdviceVariant advice;
    int64_t frame;          /* the number of the reference frame that is being processed */
    FoveaDiagnostics *list; /* NULL until it is needed */
    int failed;             /* the list could not be opened; completing a log then fails */
} Diagnostics;

static inline const char *role_of_input(const Diagnostics *diag, int input)
{
    return diag->roles[input == diag->reference_input ? FOVEA_REFERENCE : FOVEA_DISTORTED];
}

static inline int rendition_of_input(const Diagnostics *diag, int input)
{
    if (input == diag->reference_input)
        return ALL_RENDITIONS;
    return input - (input > diag->reference_input);
}

static inline FoveaFrameRange current_frame(const Diagnostics *diag)
{
    return FOVEA_FRAMES(diag->frame, diag->frame);
}

/* The list, opened on first use; or NULL if memory ran out. `notes` must not move afterwards. */
FoveaDiagnostics *ff_fovea_diagnostic_list(Diagnostics *diag);

/* NOTE(notes, code, rendition, frames, values...). A failure shows when a log is completed. */
#define DIAGNOSE(diag, ...) FOVEA_DIAGNOSE(ff_fovea_diagnostic_list(diag), __VA_ARGS__)

/* A template for fovea_diagnostic_text(), or NULL. */
const char *ff_fovea_advice(AdviceVariant variant, FoveaDiagnosticCode code);

/* Prints a diagnostic with its advice. It is not kept. */
void ff_fovea_log_diagnostic(const Diagnostics *diag, int level, const FoveaDiagnostic *diagnostic);

/* Prints a line, which in a ladder starts with its rendition's number. It is not kept. */
void ff_fovea_log(const Diagnostics *diag, int rendition, int level, const char *format, ...)
    av_printf_format(4, 5);

/* Prints a line such as "Matched 5 pairs", and where that was done. `device` is NULL on the CPU. */
void ff_fovea_log_run(const Diagnostics *diag, int rendition, const char *verb, int64_t count,
                      const char *things, FoveaBackend backend, const char *device,
                      FoveaCpuLevel cpu, int threads);

/* Prints each of a gate's conditions and defects, and returns whether it has passed. */
int ff_fovea_log_gate(const Diagnostics *diag, int rendition, const FoveaVerdict *verdict);

/* A filter graph's escaping can make another name than was meant, so this prints it. */
void ff_fovea_log_report_path(const Diagnostics *diag, int rendition, const FoveaReport *report);

/* Adds a defect if the program has been told to stop. */
void ff_fovea_diagnose_interruption(Diagnostics *diag);

/* Completes a log, if it is open, with the notes and the inputs. The second may be NULL. */
int ff_fovea_close_report(const Diagnostics *diag, int rendition, FoveaReport **report,
                       const FoveaReportInput *first, const FoveaReportInput *second);

void ff_fovea_diagnostics_uninit(Diagnostics *diag);

#endif
