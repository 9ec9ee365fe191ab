/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A source, the encodes that are scored against it, and the settings for scoring them. */
#ifndef FOVEA_CLI_COMPARE_COMPARISON_H
#define FOVEA_CLI_COMPARE_COMPARISON_H

#include "base/arena.h"
#include "cli/common/text.h"
#include "cli/compare/encode.h"
#include "cli/media/decoder.h"
#include "cli/media/graph_runner.h"

/* Options of the quality filter. A NULL setting leaves the filter's default. */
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
    SETTING_COUNT
} Setting;

extern const char *const setting_names[SETTING_COUNT];

/* An encode that could not be scored. */
typedef struct Failure {
    int number;
    const char *name, *error;
} Failure;

typedef struct Comparison {
    const char *settings[SETTING_COUNT];
    const char *hwaccel;
    int segment, segments; /* the K and N of --segment; 0 for the whole video */
    double start, end;     /* the range to score, in seconds; 0 leaves that side open */

    Video source;
    EncodeResult encodes[FOVEA_MAX_RENDITIONS];
    int count;
    Failure failures[FOVEA_MAX_RENDITIONS];
    int failure_count;
    /* After an error: the encode at fault, `count` if all are affected, or -1 for a bad option. */
    int culprit;
    Arena arena;
    FoveaQuality *contexts[FOVEA_MAX_RENDITIONS]; /* for a merge, where no filter owns them */

    VideoDecoder decoders[RUNNER_MAX_PADS]; /* the source's comes last */
    AVBufferRef *device;
    GraphRunner runner;
    AVFilterContext *filter;
    uint64_t outputs_past_end; /* one bit for each output of the filter */
} Comparison;

enum {
    MAX_HEADLINES = 6
};

/* Whether the user gave --align or --sync. */
static inline int comparison_is_pairing_manual(const Comparison *c)
{
    return c->settings[SETTING_ALIGN] || c->settings[SETTING_SYNC];
}

/* Returns a copy that lasts until the comparison is freed, or NULL after an error message. */
const char *comparison_copy_text(Comparison *c, const char *text);

/*
 * Opens a quality context with the comparison's settings, outside any filter. `params` gives the
 * picture format and the log callback. Returns 0 or an exit status.
 */
int comparison_open_context(Comparison *c, FoveaQualityParams params, FoveaQuality **quality);

/*
 * Lists the series that tables and charts show: the lead series, the other models' scores and each
 * metric's main series. Returns their number, which is at most MAX_HEADLINES.
 */
int comparison_headlines(const Comparison *c, const char **names);

/* Returns the error message for an encode that matches nothing in the source. */
Text comparison_mismatch_text(const Comparison *c, const EncodeResult *encode);

/* Closes the files and the graph, so that the comparison can run again. */
void comparison_reset(Comparison *c);

void comparison_free(Comparison *c);

#endif
