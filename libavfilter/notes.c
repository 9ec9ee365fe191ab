#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libavutil/mem.h"

#include "notes.h"

/* A stream that keeps changing its size could otherwise add conversions without end. */
#define MAX_CONVERSIONS 100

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

static int count_of(const Notes *notes, int rendition, FoveaReportNote kind, const char *text)
{
    int count = 0;

    for (const Note *note = notes->list; note && note < notes->list + notes->count; note++)
        count += note->rendition == rendition && note->kind == kind &&
                 (!text || !strcmp(note->text, text));
    return count;
}

void ff_fovea_note(Notes *notes, int rendition, FoveaReportNote kind, const char *format, ...)
{
    char text[TEXT_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    if (count_of(notes, rendition, kind, text))
        return;
    if (kind == FOVEA_REPORT_CONVERSION &&
        count_of(notes, rendition, kind, NULL) == MAX_CONVERSIONS) {
        NOTE_WARNING(notes, rendition, "Only the first %d conversions are listed", MAX_CONVERSIONS);
        return;
    }
    ff_fovea_say(notes, rendition, kind == FOVEA_REPORT_WARNING ? AV_LOG_WARNING : AV_LOG_INFO,
                 "%s", text);

    Note *list = av_realloc_array(notes->list, notes->count + 1, sizeof(*list));
    if (list) {
        notes->list = list;
        list[notes->count] = (Note){ rendition, kind, av_strdup(text) };
    }
    if (list && list[notes->count].text)
        notes->count++;
    else
        notes->failed = 1;
}

void ff_fovea_relay(void *notes, FoveaLogLevel level, const char *message)
{
    if (level == FOVEA_LOG_WARNING)
        NOTE_WARNING(notes, NO_LOG, "%s", message);
    else
        ff_fovea_log(((Notes *)notes)->ctx, level, message);
}

int ff_fovea_say_gate(const Notes *notes, int rendition, const FoveaVerdict *verdict)
{
    for (int i = 0; i < verdict->condition_count; i++) {
        const FoveaCondition *condition = &verdict->conditions[i];

        ff_fovea_say(notes, rendition, condition->passed ? AV_LOG_INFO : AV_LOG_ERROR,
                     "Gate %s: %s, at %f", condition->passed ? "passed" : "FAILED", condition->text,
                     condition->value);
    }
    return verdict->passed;
}

void ff_fovea_say_log(const Notes *notes, int rendition, const FoveaReport *report)
{
    if (strcmp(fovea_report_path(report), "-") != 0)
        ff_fovea_say(notes, rendition, AV_LOG_INFO, "Writing the log to %s",
                     fovea_report_path(report));
}

int ff_fovea_close_log(const Notes *notes, int rendition, FoveaReport **report,
                       const FoveaReportInput *first, const FoveaReportInput *second)
{
    if (!*report)
        return 0;
    int status = notes->failed ? FOVEA_ERROR_MEMORY : fovea_report_add_input(*report, first);

    if (status >= 0 && second)
        status = fovea_report_add_input(*report, second);
    for (int i = 0; i < notes->count && status >= 0; i++) {
        const Note *note = &notes->list[i];

        if (note->rendition == rendition || note->rendition == ALL_RENDITIONS)
            status = fovea_report_add_note(*report, note->kind, note->text);
    }
    const int closed = fovea_report_close(report);

    return ff_fovea_error(status < 0 ? status : closed);
}

void ff_fovea_notes_uninit(Notes *notes)
{
    while (notes->count)
        av_free(notes->list[--notes->count].text);
    av_freep(&notes->list);
}
