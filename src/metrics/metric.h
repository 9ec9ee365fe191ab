/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The interface between the engine and a metric. A metric measures a frame into exact sums, and
 * then turns the sums into scores. Only the first step depends on the back end.
 */
#ifndef FOVEA_METRICS_METRIC_H
#define FOVEA_METRICS_METRIC_H

#include <fovea/diagnostics.h>

#include "base/log.h"
#include "image/frame.h"
#include "metrics/table.h"
#include "metrics/tile_sums.h"

enum {
    METRIC_MAX_OPTIONS = 24,
    METRIC_MAX_OUTPUTS = 18,
    METRIC_MAX_VARIANTS = 8,
    METRIC_MAX_REACH = FRAME_MAX_EARLIER,    /* frames before and after the one being scored */
    METRIC_LOOK_BACK = 2 * METRIC_MAX_REACH, /* see Metric.score */
    METRIC_WINDOW = METRIC_LOOK_BACK + 1 + METRIC_MAX_REACH,
};

typedef enum OptionType {
    OPTION_REAL,
    OPTION_INTEGER,
    OPTION_FLAG,
    OPTION_KEYWORD, /* its value is the keyword's index in the list */
} OptionType;

/* An option that a user or a model file can set. Tables are sorted by `name`, as by strcmp(). */
typedef struct MetricOption {
    const char *name;
    const char *suffix; /* added to the series' names when the value is not the default */
    OptionType type;
    double fallback, min, max;   /* the default; if out of range, it means "not set" */
    const char *const *keywords; /* ending in NULL */
} MetricOption;

/* The rows of an options table. */
#define REAL_OPTION(name, suffix, fallback, min, max)                                              \
    {                                                                                              \
        name, suffix, OPTION_REAL, fallback, min, max, NULL                                        \
    }
#define INTEGER_OPTION(name, suffix, fallback, min, max)                                           \
    {                                                                                              \
        name, suffix, OPTION_INTEGER, fallback, min, max, NULL                                     \
    }
#define FLAG_OPTION(name, suffix, fallback)                                                        \
    {                                                                                              \
        name, suffix, OPTION_FLAG, fallback, 0, 1, NULL                                            \
    }
#define KEYWORD_OPTION(name, suffix, keywords)                                                     \
    {                                                                                              \
        name, suffix, OPTION_KEYWORD, 0, 0, 0, keywords                                            \
    }

/* libvmaf's logs list the series in the order in which they get their first value. */
typedef enum OutputTime {
    OUTPUT_AT_FIRST_FRAME,
    OUTPUT_AT_SECOND_FRAME,
    OUTPUT_AT_END,
} OutputTime;

/* The frames at which an output depends on later frames. */
typedef enum LookAhead {
    LOOKS_AHEAD_NEVER,
    LOOKS_AHEAD_AFTER_FIRST_FRAME,
    LOOKS_AHEAD_ALWAYS,
} LookAhead;

typedef struct MetricOutput {
    const char *name;      /* in logs */
    const char *long_name; /* in model files, if that differs */
    int costly;            /* needs extra work, so is computed only on request */
    OutputTime time;
    int is_bare;      /* gets no option suffixes if the user named the metric, as in libvmaf */
    int is_aggregate; /* not a series: its values are summed for Metric.aggregate */
    int is_debug;     /* one that libvmaf's option `debug` adds */
    LookAhead looks_ahead;
} MetricOutput;

/* The debug outputs of VIF and ADM: the ratio over all scales, its terms, and each scale's. */
enum {
    FRACTION_RATIO,
    FRACTION_TOTALS,
    FRACTION_SCALE0 = FRACTION_TOTALS + 2,
};

#define DEBUG_OUTPUT(output_name)                                                                  \
    {                                                                                              \
        .name = (output_name), .is_debug = 1                                                       \
    }
#define TERM_OUTPUTS(prefix, suffix)                                                               \
    DEBUG_OUTPUT(prefix "_num" suffix), DEBUG_OUTPUT(prefix "_den" suffix)
#define FRACTION_OUTPUTS(prefix, has_bare_ratio)                                                   \
    { .name = (prefix), .is_debug = 1, .is_bare = (has_bare_ratio) }, TERM_OUTPUTS(prefix, ""),    \
        TERM_OUTPUTS(prefix, "_scale0"), TERM_OUTPUTS(prefix, "_scale1"),                          \
        TERM_OUTPUTS(prefix, "_scale2"), TERM_OUTPUTS(prefix, "_scale3")

/* A metric with one set of option values. The variants of a metric share all work that they can. */
typedef struct MetricVariant {
    double options[METRIC_MAX_OPTIONS];
    uint32_t given; /* a bit for each option that the user set */
    int with_costly, with_debug;
    int is_named; /* requested by the user, and not only needed by a model */
    int draws_map;
    int rank;          /* series are listed by this, and then by metric */
    uint32_t left_out; /* plan() sets a bit for each output that this variant does not have */
    int is_immediate;  /* plan() sets it to make all outputs OUTPUT_AT_FIRST_FRAME */
} MetricVariant;

typedef struct MetricSetup {
    int width, height, depth;
    int has_chroma, log2_chroma_width, log2_chroma_height;
    int renditions;
    double frame_rate; /* 0 if unknown */
    int transfer;      /* of the reference; 0 if unknown, or to be ignored as in libvmaf */
    FoveaCpuLevel cpu;
    int may_skip;                  /* tiles that are constant, or equal to the reference */
    FoveaDiagnostics *diagnostics; /* for plan()'s warnings; the caller checks its status */
    int variant_count;
    MetricVariant variants[METRIC_MAX_VARIANTS];
    /* Initially the metric's `reads`. plan() may clear bits, or add FOVEA_READS_CHROMA: */
    int reads; /* the planes that pictures must have */
    int rings; /* those that measure() reads from the rings */
    /* Filled in by plan(): */
    void *plan;       /* the metric's own; read-only afterwards */
    int history;      /* how many of FrameRows.earlier a metric without a reach reads */
    size_t sums_size; /* of one frame's sums, for all renditions and variants */
    TileLayout tiles; /* optional, for a metric that reads only luma */
    /*
     * How many earlier and later frames a score depends on. If it is not 0, the metric measures
     * the neighbours of scored frames too, and only the references' luma is sure to be in the
     * rings.
     */
    int reach;
} MetricSetup;

typedef struct Metric {
    const char *name;
    int reads;    /* FoveaReads */
    int min_side; /* of each plane that it reads */
    int lower_is_better;
    int has_map;
    int debugs_by_default;
    const MetricOption *options;
    int option_count;
    const MetricOutput *outputs;
    int output_count;

    int (*plan)(MetricSetup *setup, Arena *arena, const Log *log);

    /* Optional. Validates a picture's colour tags, which can change from frame to frame. */
    int (*accept)(const MetricSetup *setup, const FoveaPicture *picture, const char *role,
                  const Log *log);

    /* Allocates one thread's buffers. Sets arena->failed on failure. */
    void *(*new_worker)(const MetricSetup *setup, Arena *arena);

    /*
     * Called for each band of a frame, from top to bottom. Rows `begin` to `end` have just been
     * added to the rings: ROW_BAND rows, or fewer at the bottom. The sums start as zeros.
     *
     * A metric with tiles gets a TileList as `sums`, and must list each tile that frame->changes
     * can affect. If nothing that a metric reads has changed, this may not be called at all.
     */
    void (*measure)(void *worker, const FrameRows *frame, int begin, int end, void *sums);

    /*
     * Fills in the outputs. sums[i] belongs to the frame i later, for i from -reach to reach, and
     * is NULL if the rendition has no such frame. Entries from -2 * reach up to -reach may only be
     * tested for NULL.
     */
    void (*score)(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *outputs);

    /* The value of an aggregate output, from its total over some frames. */
    double (*aggregate)(const MetricSetup *setup, int variant, int output, double total,
                        int64_t frames);
} Metric;

extern const Metric *const fovea_metrics[METRIC_COUNT];

/* libvmaf rounds a subsampled side down, and so leaves out an odd picture's last chroma samples. */
static inline int scored_width(const MetricSetup *setup, int plane)
{
    return setup->width >> (plane ? setup->log2_chroma_width : 0);
}

static inline int scored_height(const MetricSetup *setup, int plane)
{
    return setup->height >> (plane ? setup->log2_chroma_height : 0);
}

/* Returns how many of a plane's scored rows are available once the luma rows before `end` are. */
static inline int scored_rows(const MetricSetup *setup, int plane, int end)
{
    return end >> (plane ? setup->log2_chroma_height : 0);
}

/* How many earlier references must be kept for a metric. */
static inline int frames_looked_back(const MetricSetup *setup)
{
    return MAX(setup->reach, setup->history);
}

/* Returns the index of `value` in a list of distinct values, appending it if it is new. */
static inline int distinct_index(double *list, int *count, double value)
{
    int i = 0;

    while (i < *count && list[i] != value)
        i++;
    if (i == *count)
        list[(*count)++] = value;
    return i;
}

#endif
