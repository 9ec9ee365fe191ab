/*
 * Encodes that are scored against their source, and what is made of that. Unless one says
 * otherwise, a function returns 0, or an exit status after a message.
 */
#ifndef FOVEA_CLI_COMPARISON_H
#define FOVEA_CLI_COMPARISON_H

#include <libavfilter/fovea/quality_results.h>

#include "cli/feed.h"
#include "cli/output.h"

/* Options of the quality filter. NULL is its default. */
typedef enum Setting {
    SETTING_METRICS,
    SETTING_MODEL,
    SETTING_METRIC_OPTIONS,
    SETTING_SCALER,
    SETTING_GATE,
    SETTING_SYNC,
    SETTING_HOLD,
    SETTING_ALIGN,
    SETTING_SUBSAMPLE,
    SETTING_BACKEND,
    SETTING_MAP,
    SETTINGS
} Setting;

extern const char *const setting_names[SETTINGS];

typedef struct Video {
    const char *path, *codec, *pixel_format;
    int width, height;
    int64_t frames, bytes, errors;
    double seconds;
    int has_jumps; /* in its time stamps, which a seek would pass over */
    int is_gone;   /* its path no longer leads to it */
    InputOptions options;
} Video;

static inline double video_kbps(const Video *video)
{
    return video->seconds > 0 ? 8e-3 * (double)video->bytes / video->seconds : 0;
}

/* What pairing has found out about an encode. */
typedef struct Alignment {
    PairingHints hints; /* for the next run */
    int was_searched;   /* by comparison_find_offset() */
    FoveaRect areas[2]; /* that were scored, by FoveaSide */
    int needs_start;    /* time stamps, tags and those areas alone would give other pairs */
    int64_t compared, unmatched; /* as in FoveaPairingStats */
    uint32_t checksums[2];       /* likewise */
} Alignment;

typedef struct Outcome {
    Video video;
    Alignment alignment;
    RenditionResult result;
    json_t *notes[2];              /* strings, by FoveaReportNote */
    FoveaDiagnostics *diagnostics; /* NULL if there are none */
} Outcome;

typedef struct Comparison {
    const char *settings[SETTINGS];
    const char *hwaccel;
    int samples; /* stretches of the source that the encodes are of; 0 for all of it */
    double sample_seconds;
    int segment, segments; /* 0 for all of it */
    double start, end;     /* or the range in seconds; 0 leaves a side open */

    Video source;
    Outcome encodes[FOVEA_MAX_RENDITIONS];
    int count;

    Reader readers[FEED_MOST_ENDS]; /* the source's comes last */
    AVBufferRef *device;
    Feed feed;
    AVFilterContext *filter;
    uint64_t outputs_past_end; /* a bit for each */
} Comparison;

/* ---- comparison.c ---- */

/* Needs the videos' paths and options. With a map there are three outputs: the encode, the map and
 * the source. These go to the caller's `feed.take`. */
int comparison_run(Comparison *c);

/* Whether its frames can be paired after a seek, as they are from the start. */
int comparison_can_seek(const Comparison *c);

/* Adds a finished note, unless it has that one. New ones come from outcome_diagnose(). */
int outcome_note(Outcome *o, FoveaReportNote kind, const char *format, ...) PRINTF_LIKE(3, 4);

void comparison_free(Comparison *c);

static inline const FoveaQualityInfo *outcome_info(const Outcome *o)
{
    return fovea_quality_info(o->result.quality);
}

static inline int outcome_matches_nothing(const Outcome *o)
{
    return fovea_matches_nothing(o->alignment.compared, o->alignment.unmatched);
}

/* ---- offset_search.c ---- */

/* Gives an `offset` for an encode's hints, or 0 if there is none. The readers must be open. */
int comparison_find_offset(const Comparison *c, int index, double *offset);

/* ---- advice.c and diagnostics.c ---- */

/* A template for fovea_diagnostic_text(), or NULL. `c` may be NULL. */
const char *comparison_advice(const Comparison *c, FoveaDiagnosticCode code);

/* Adds a diagnostic, and a note with its message and the advice for `c`, which may be NULL. */
int outcome_diagnose(Outcome *o, const Comparison *c, const FoveaDiagnostic *diagnostic);

/* OUTCOME_DIAGNOSE(o, code, values...) adds one that concerns the whole video. */
#define OUTCOME_DIAGNOSE(o, code, ...)                                                             \
    outcome_diagnose(o, NULL,                                                                      \
                     FOVEA_DIAGNOSTIC(code, FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, __VA_ARGS__))

/* Frees the notes and the diagnostics. */
void outcome_free_notes(Outcome *o);

/* ---- comparison_results.c ---- */

typedef struct Destinations {
    const char *json, *junit, *report;
    int is_strict;
} Destinations;

/* Before any work. */
int destinations_check(const Destinations *to, const Comparison *c, int encodes, int needs_numbers,
                       char *const *inputs, int count);

/* Prints the notes and the table, and writes the files. It returns EXIT_GATE_FAILED if one has. */
int comparison_conclude(Comparison *c, const Destinations *to);

enum {
    MOST_HEADLINES = 6
};

/* The series that are shown: the lead one, the other models' and each metric's first. Returns how
 * many. */
int comparison_headlines(const Comparison *c, const char **names);

/* These give -1 and NaN if it has no such series. */
int outcome_series(const Outcome *o, const char *name);
double outcome_pool(const Outcome *o, const char *name, FoveaPool pool);

/* NULL if memory ran out. */
const FoveaVerdict *outcome_verdict(const Outcome *o);

/* ---- comparison_table.c ---- */

void comparison_print_table(FILE *file, const Comparison *c);

/* The table, a cell at a time. Row -1 is its head. Returns whether there is such a column. */
int comparison_cell(const Comparison *c, int row, int column, Path *cell);

Path clock_text(double seconds);

/* ---- segments.c ---- */

int segment_write(const Comparison *c, const char *pattern);

/* ---- report.c ---- */

int report_write(const Comparison *c, const char *path);

#endif
