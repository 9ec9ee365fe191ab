/* Warnings and conversions: printed once, and kept for the logs. */
#ifndef AVFILTER_FOVEA_NOTES_H
#define AVFILTER_FOVEA_NOTES_H

#include "bridge.h"

#define ALL_RENDITIONS (-1)
#define NO_LOG         (-2) /* in place of a rendition, for what the logs have already */

typedef struct Notes {
    AVFilterContext *ctx;
    int nb_renditions;
    struct Note *list;
    int count;
    int failed; /* a note was lost for want of memory; adding them to a log then fails */
} Notes;

void ff_fovea_note(Notes *notes, int rendition, FoveaReportNote kind, const char *format, ...)
    av_printf_format(4, 5);

#define NOTE_WARNING(notes, rendition, ...)                                                        \
    ff_fovea_note(notes, rendition, FOVEA_REPORT_WARNING, __VA_ARGS__)
#define NOTE_CONVERSION(notes, rendition, ...)                                                     \
    ff_fovea_note(notes, rendition, FOVEA_REPORT_CONVERSION, __VA_ARGS__)

/* Prints a line, which in a ladder starts with its rendition's number. It is not kept. */
void ff_fovea_say(const Notes *notes, int rendition, int level, const char *format, ...)
    av_printf_format(4, 5);

int ff_fovea_notes_to_log(const Notes *notes, int rendition, FoveaReport *report);
void ff_fovea_notes_uninit(Notes *notes);

#endif
