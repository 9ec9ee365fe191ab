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

typedef struct Notes {
    AVFilterContext *ctx;
    int nb_renditions;
    /* What messages call the sides, by FoveaSide, and what is done with them, as in "scored". */
    const char *roles[2], *done;
    int reference_input;
    AdviceVariant advice;
    int64_t frame;          /* the number of the reference frame that is being processed */
    FoveaDiagnostics *list; /* NULL until it is needed */
    int failed;             /* the list could not be opened; completing a log then fails */
} Notes;

static inline const char *role_of_input(const Notes *notes, int input)
{
    return notes->roles[input == notes->reference_input ? FOVEA_REFERENCE : FOVEA_DISTORTED];
}

static inline int rendition_of_input(const Notes *notes, int input)
{
    if (input == notes->reference_input)
        return ALL_RENDITIONS;
    return input - (input > notes->reference_input);
}

static inline FoveaFrameRange current_frame(const Notes *notes)
{
    return FOVEA_FRAMES(notes->frame, notes->frame);
}

/* The list, opened on first use; or NULL if memory ran out. `notes` must not move afterwards. */
FoveaDiagnostics *ff_fovea_diagnostics(Notes *notes);

/* NOTE(notes, code, rendition, frames, values...). A failure shows when a log is completed. */
#define NOTE(notes, ...) FOVEA_DIAGNOSE(ff_fovea_diagnostics(notes), __VA_ARGS__)

/* A template for fovea_diagnostic_text(), or NULL. */
const char *ff_fovea_advice(AdviceVariant variant, FoveaDiagnosticCode code);

/* Prints a diagnostic with its advice. It is not kept. */
void ff_fovea_say_diagnostic(const Notes *notes, int level, const FoveaDiagnostic *diagnostic);

/* Prints a line, which in a ladder starts with its rendition's number. It is not kept. */
void ff_fovea_say(const Notes *notes, int rendition, int level, const char *format, ...)
    av_printf_format(4, 5);

/* Prints each of a gate's conditions and defects, and returns whether it has passed. */
int ff_fovea_say_gate(const Notes *notes, int rendition, const FoveaVerdict *verdict);

/* A filter graph's escaping can make another name than was meant, so this prints it. */
void ff_fovea_say_log(const Notes *notes, int rendition, const FoveaReport *report);

/* Adds a defect if the program has been told to stop. */
void ff_fovea_note_interruption(Notes *notes);

/* Completes a log, if it is open, with the notes and the inputs. The second may be NULL. */
int ff_fovea_close_log(const Notes *notes, int rendition, FoveaReport **report,
                       const FoveaReportInput *first, const FoveaReportInput *second);

void ff_fovea_notes_uninit(Notes *notes);

#endif
