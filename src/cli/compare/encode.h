/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One encode of a comparison: its video, its scores and its diagnostics. */
#ifndef FOVEA_CLI_COMPARE_ENCODE_H
#define FOVEA_CLI_COMPARE_ENCODE_H

#include <jansson.h>

#include <fovea/rows.h>
#include <libavfilter/fovea/api/quality_results.h>

#include "base/util.h"
#include "cli/common/text.h"
#include "cli/media/input.h"

typedef struct Video {
    const char *path, *codec, *pixel_format;
    int width, height;
    int64_t frames, bytes, errors;
    double seconds;
    double error_time; /* of the first decoding error */
    int has_jumps;     /* its time stamps are discontinuous, which a seek would miss */
    int is_gone;       /* its path no longer leads to the same video */
    InputOptions options;
    int is_variant;   /* it is one stream of a DASH manifest */
    const char *name; /* shown instead of the path, if it is set */
} Video;

/* Returns the name; or else the path, followed by "#STREAM" for a variant. */
Text video_name(const Video *video);

static inline double video_kbps(const Video *video)
{
    return video->seconds > 0 ? 8e-3 * (double)video->bytes / video->seconds : 0;
}

/* What frame pairing has found out about an encode. */
typedef struct Alignment {
    PairingHints hints; /* for the next run */
    int was_searched;   /* comparison_find_offset() has run */
    FoveaRect areas[2]; /* the areas that were scored, by FoveaSide */
    int needs_start;    /* pairing needed corrections, so it cannot be repeated after a seek */
    int64_t compared, unmatched; /* as in FoveaPairingStats */
    uint32_t checksums[2];       /* as in FoveaPairingStats */
} Alignment;

typedef struct EncodeResult {
    Video video;
    Alignment alignment;
    RenditionResult result;
    json_t *notes[2];              /* arrays of strings, by FoveaReportNote */
    FoveaDiagnostics *diagnostics; /* NULL if there are none */
    int number;                    /* among all encodes, including those that failed */
} EncodeResult;

/* ---- Scores ---- */

static inline const FoveaQualityInfo *encode_info(const EncodeResult *encode)
{
    return fovea_quality_info(encode->result.quality);
}

static inline int encode_matches_nothing(const EncodeResult *encode)
{
    return fovea_matches_nothing(encode->alignment.compared, encode->alignment.unmatched);
}

/* Returns the index of the named series, or -1. */
int encode_series(const EncodeResult *encode, const char *name);

/* Returns NaN if there is no such series. */
double encode_pool(const EncodeResult *encode, const char *name, FoveaPool pool);

/* Advances `row`, which starts as zeros. Returns 0 after the last row. */
int encode_next_row(const EncodeResult *encode, FoveaRow *row);

/* Returns NULL if memory ran out. */
const FoveaVerdict *encode_verdict(const EncodeResult *encode);

/* ---- Notes and diagnostics. Adding one returns 0, or an exit status after a message. ---- */

/* Adds a line of text for the logs and the report, unless the encode already has that line. */
int encode_note(EncodeResult *encode, FoveaReportNote kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Adds a diagnostic without a note. */
int encode_add_diagnostic(EncodeResult *encode, const FoveaDiagnostic *diagnostic);

/* Adds a diagnostic, and a note with its message and advice. See advice_for(). */
int encode_diagnose(EncodeResult *encode, const FoveaDiagnostic *diagnostic, int is_pairing_manual);

/* ENCODE_DIAGNOSE(encode, code, values...) does so for a diagnostic about the whole video. */
#define ENCODE_DIAGNOSE(encode, code, ...)                                                         \
    encode_diagnose(                                                                               \
        encode, FOVEA_DIAGNOSTIC(code, FOVEA_ALL_RENDITIONS, FOVEA_WHOLE_VIDEO, __VA_ARGS__), 0)

/* Frees the notes and the diagnostics. */
void encode_free_notes(EncodeResult *encode);

/* Returns the index of the value called `name` in diagnostics with this code, or -1. */
int diagnostic_value_index(FoveaDiagnosticCode code, const char *name);

#endif
