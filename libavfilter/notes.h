/* Warnings and conversions: printed once, and kept for the logs. */
#ifndef AVFILTER_FOVEA_NOTES_H
#define AVFILTER_FOVEA_NOTES_H

#include "bridge.h"

#define ALL_RENDITIONS (-1)
#define NO_LOG         (-2) /* in place of a rendition, for what the logs have already */

typedef struct Note {
    int rendition;
    FoveaReportNote kind;
    char *text;
} Note;

typedef struct Notes {
    AVFilterContext *ctx;
    int nb_renditions;
    /* What messages call the sides, by FoveaSide, and what is done with them, as in "scored". */
    const char *roles[2], *done;
    int reference_input;
    Note *list;
    int count;
    int failed; /* a note was lost for want of memory; adding them to a log then fails */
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

void ff_fovea_note(Notes *notes, int rendition, FoveaReportNote kind, const char *format, ...)
    av_printf_format(4, 5);

#define NOTE_WARNING(notes, rendition, ...)                                                        \
    ff_fovea_note(notes, rendition, FOVEA_REPORT_WARNING, __VA_ARGS__)
#define NOTE_CONVERSION(notes, rendition, ...)                                                     \
    ff_fovea_note(notes, rendition, FOVEA_REPORT_CONVERSION, __VA_ARGS__)

/* Prints a line, which in a ladder starts with its rendition's number. It is not kept. */
void ff_fovea_say(const Notes *notes, int rendition, int level, const char *format, ...)
    av_printf_format(4, 5);

/* A FoveaLogCallback whose opaque is the Notes. Several engines can have the same warning. */
void ff_fovea_relay(void *notes, FoveaLogLevel level, const char *message);

/* Prints each of a gate's conditions, and returns whether all have passed. */
int ff_fovea_say_gate(const Notes *notes, int rendition, const FoveaVerdict *verdict);

/* A filter graph's escaping can make another name than was meant, so this prints it. */
void ff_fovea_say_log(const Notes *notes, int rendition, const FoveaReport *report);

/* Completes a log, if it is open, with the notes and the inputs. The second may be NULL. */
int ff_fovea_close_log(const Notes *notes, int rendition, FoveaReport **report,
                       const FoveaReportInput *first, const FoveaReportInput *second);

void ff_fovea_notes_uninit(Notes *notes);

#endif
