/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter's diagnostics. Each is printed once with its advice, and kept for the log files. */
#ifndef AVFILTER_FOVEA_COMMON_DIAGNOSTICS_H
#define AVFILTER_FOVEA_COMMON_DIAGNOSTICS_H

#include "av_utils.h"

#define ALL_RENDITIONS FOVEA_ALL_RENDITIONS
#define MESSAGE_SIZE   2048

/* Which overrides apply to the filters' table of advice. */
typedef enum AdviceVariant {
    ADVICE_DEFAULT,
    ADVICE_LIMITED_ALIGN, /* the option `align` or `sync` is set */
    ADVICE_FRAMESYNC,     /* the libvmaf filter's option `ts_sync_mode` is set */
} AdviceVariant;

typedef struct Diagnostics {
    AVFilterContext *ctx;
    int nb_renditions;
    const char *roles[2]; /* the inputs' names in messages, indexed by FoveaSide */
    const char *action;   /* what the filter does to frames, as in "scored" */
    int reference_input;
    AdviceVariant advice;
    int64_t frame;          /* the number of the reference frame that is being processed */
    FoveaDiagnostics *list; /* NULL until it is needed */
    int failed;             /* the list could not be opened, so closing a log file will fail */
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

static inline int diagnostic_applies(const FoveaDiagnostic *diagnostic, int rendition)
{
    return diagnostic->rendition == rendition || diagnostic->rendition == ALL_RENDITIONS;
}

static inline int diagnostic_is_warning(const FoveaDiagnostic *diagnostic)
{
    return fovea_diagnostic_info(diagnostic->code)->severity != FOVEA_SEVERITY_INFO;
}

static inline FoveaFrameRange current_frame(const Diagnostics *diag)
{
    return FOVEA_FRAMES(diag->frame, diag->frame);
}

/*
 * Returns the list, opened on first use, or NULL if out of memory. Do not move `diag` afterwards.
 */
FoveaDiagnostics *ff_fovea_diagnostic_list(Diagnostics *diag);

/*
 * DIAGNOSE(diag, code, rendition, frames, values...) adds a diagnostic. A failure to add it is
 * reported when a log file is closed.
 */
#define DIAGNOSE(diag, ...) FOVEA_DIAGNOSE(ff_fovea_diagnostic_list(diag), __VA_ARGS__)

/* Returns the advice for a code, as a template for fovea_diagnostic_text(), or NULL. */
const char *ff_fovea_advice(AdviceVariant variant, FoveaDiagnosticCode code);

/* Writes a diagnostic's message and advice to `text`. Returns a FoveaStatus. */
int ff_fovea_format_diagnostic(const Diagnostics *diag, const FoveaDiagnostic *diagnostic,
                               char text[MESSAGE_SIZE]);

/* Prints a diagnostic with its advice, without adding it to the list. */
void ff_fovea_log_diagnostic(const Diagnostics *diag, int level, const FoveaDiagnostic *diagnostic);

/* Prints a line. If there are several renditions, it starts with the rendition's number. */
void ff_fovea_log(const Diagnostics *diag, int rendition, int level, const char *format, ...)
    av_printf_format(4, 5);

/* Adds a defect if the user has interrupted the program. */
void ff_fovea_diagnose_interruption(Diagnostics *diag);

void ff_fovea_diagnostics_uninit(Diagnostics *diag);

#endif
