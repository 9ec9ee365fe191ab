/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Encodes that are scored against their source, and what is made of that. Unless one says
 * otherwise, a function returns 0, or an exit status after a message.
 */
#ifndef FOVEA_CLI_COMPARE_COMPARISON_H
#define FOVEA_CLI_COMPARE_COMPARISON_H

#include <libavfilter/fovea/api/quality_results.h>

#include "base/arena.h"
#include "cli/common/output.h"
#include "cli/media/graph_runner.h"

/* Options of the quality filter. NULL is its default. */
typedef enum Setting {
    SETTING_METRICS,
    SETTING_MODEL,
    SETTING_METRIC_OPTIONS,
    SETTING_SCALER,
    SETTING_GATE,
    SETTING_ALLOW,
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
    double error_time; /* of the first decoding error */
    int has_jumps;     /* in its time stamps, which a seek would pass over */
    int is_gone;       /* its path no longer leads to it */
    InputOptions options;
    int is_variant; /* one stream of a DASH manifest */
} Video;

/* Its path, and for a variant its stream. */
Path video_name(const Video *video);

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

typedef struct EncodeResult {
    Video video;
    Alignment alignment;
    RenditionResult result;
    json_t *notes[2];              /* strings, by FoveaReportNote */
    FoveaDiagnostics *diagnostics; /* NULL if there are none */
    int number;                    /* among all encodes, those that have failed included */
} EncodeResult;

/* An encode that has no result. */
typedef struct Failure {
    int number;
    const char *name, *error;
} Failure;

typedef struct Comparison {
    const char *settings[SETTINGS];
    const char *hwaccel;
    int samples; /* stretches of the source that the encodes are of; 0 for all of it */
    double sample_seconds;
    int segment, segments; /* 0 for all of it */
    double start, end;     /* or the range in seconds; 0 leaves a side open */

    Video source;
    EncodeResult encodes[FOVEA_MAX_RENDITIONS];
    int count;
    Failure failures[FOVEA_MAX_RENDITIONS];
    int failure_count;
    int culprit; /* after an error: the encode that has caused it, `count` for all, or -1 for an
                    option */
    Arena arena;
    FoveaQuality *contexts[FOVEA_MAX_RENDITIONS]; /* of a merge, which has no filter to own them */

    VideoDecoder decoders[RUNNER_MAX_PADS]; /* the source's comes last */
    AVBufferRef *device;
    GraphRunner feed;
    AVFilterContext *filter;
    uint64_t outputs_past_end; /* a bit for each */
} Comparison;

/* ---- comparison.c ---- */

/* Needs the videos' paths and options. With a map there are three outputs: the encode, the map and
 * the source. These go to the caller's `feed.take`. */
int comparison_run(Comparison *c);

/* A context with its settings, outside any filter. `params` has the pictures' form and the
 * callback. */
int comparison_open_context(Comparison *c, FoveaQualityParams params, FoveaQuality **quality);

/* Whether its frames can be paired after a seek, as they are from the start. */
int comparison_can_seek(const Comparison *c);

/* Adds a finished note, unless it has that one. New ones come from encode_diagnose(). */
int encode_note(EncodeResult *o, FoveaReportNote kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* Closes the files and the graph, for another run. */
void comparison_reset(Comparison *c);

void comparison_free(Comparison *c);

static inline const FoveaQualityInfo *encode_info(const EncodeResult *o)
{
    return fovea_quality_info(o->result.quality);
}

static inline int encode_matches_nothing(const EncodeResult *o)
{
    return fovea_matches_nothing(o->alignment.compared, o->alignment.unmatched);
}

/* ---- failures.c ---- */

int comparison_add_encode(Comparison *c, const Video *video);

/* Runs it without the encodes that cannot be read. An error that is left is an option's. */
int comparison_run_each(Comparison *c);

/* Prints the error that was held back, and turns an encode into a failure. */
int comparison_fail_encode(Comparison *c, int index);

/* Turns all into failures, with the error that was printed last. */
int comparison_fail_all(Comparison *c);

/* The failure with this number, or NULL. */
const Failure *comparison_failure(const Comparison *c, int number);

/* A copy that lasts until the comparison is freed; or NULL after a message. */
const char *comparison_keep_text(Comparison *c, const char *text);

/* ---- package.c ---- */

/* Adds an encode; or for an HLS or DASH package each video variant, with what its checks find. */
int comparison_add_package(Comparison *c, const Video *video);

/* ---- offset_search.c ---- */

/* Gives an `offset` for an encode's hints, or 0 if there is none. The readers must be open. */
int comparison_find_offset(const Comparison *c, int index, double *offset);

/* ---- advice.c and diagnostics.c ---- */

/* A template for fovea_diagnostic_text(), or NULL. `c` may be NULL. */
const char *comparison_advice(const Comparison *c, FoveaDiagnosticCode code);

/* Adds a diagnostic, and a note with its message and the advice for `c`, which may be NULL. */
int encode_diagnose(EncodeResult *o, const Comparison *c, const FoveaDiagnostic *diagnostic);

/* ENCODE_DIAGNOSE(o, code, values...) adds one that concerns the whole video. */
#define ENCODE_DIAGNOSE(o, code, ...)                                                              \
    encode_diagnose(o, NULL,                                                                       \
                    FOVEA_DIAGNOSTIC(code, FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, __VA_ARGS__))

/* Frees the notes and the diagnostics. */
void encode_free_notes(EncodeResult *o);

/* ---- comparison_results.c ---- */

typedef struct Destinations {
    const char *json, *csv, *junit, *report;
    int is_strict;
    Output logs[FOVEA_MAX_RENDITIONS], csv_file, junit_file, report_file;
} Destinations;

/* Before any work. It opens so many files of `json`, which have this type. */
int destinations_open(Destinations *to, int logs, FoveaOutputType type, char *const *inputs,
                      int count);

/* Discards those that were not written. */
void destinations_close(Destinations *to);

/* Gives the verdicts their defects, and prints the notes and the table. */
int comparison_print(Comparison *c, const Destinations *to);

/* Prints and writes all results. It returns the command's exit status. */
int comparison_finish(Comparison *c, Destinations *to);

/* The error of an encode that matches nothing. */
Path encode_mismatch(const Comparison *c, const EncodeResult *o);

enum {
    MAX_HEADLINES = 6
};

/* The series that are shown: the lead one, the other models' and each metric's first. Returns how
 * many. */
int comparison_headlines(const Comparison *c, const char **names);

/* These give -1 and NaN if it has no such series. */
int encode_series(const EncodeResult *o, const char *name);
double encode_pool(const EncodeResult *o, const char *name, FoveaPool pool);

/* NULL if memory ran out. */
const FoveaVerdict *encode_verdict(const EncodeResult *o);

/* ---- comparison_table.c ---- */

void comparison_print_table(FILE *file, const Comparison *c);

/* The table, a cell at a time. Row -1 is its head. Returns whether there is such a column. */
int comparison_cell(const Comparison *c, int row, int column, Path *cell);

/* Goes through a gate's conditions and defects; the text of one that has passed is empty. Returns 0
 * past the last. */
int encode_gate_failure(const EncodeResult *o, int index, Path *text);

Path clock_text(double seconds);

/* ---- segments.c ---- */

/* Into one output, or into one for each encode. */
int segment_write(const Comparison *c, Output *outputs, int count);

/* ---- report.c ---- */

int report_write(const Comparison *c, Output *output);

/* ---- folders.c ---- */

int is_folder(const char *path);

/* `model` has the settings, and as its first encode the options for all. It returns the exit
 * status. */
int compare_folders(const Comparison *model, char *const *paths, Destinations *to);

#endif
