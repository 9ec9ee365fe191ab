/*
 * What the engine knows of a metric. A metric measures a frame into exact sums, and then turns the
 * sums into scores. Only the first step depends on the back end.
 */
#ifndef FOVEA_METRICS_METRIC_H
#define FOVEA_METRICS_METRIC_H

#include <fovea/quality.h>

#include "base/log.h"
#include "image/rows.h"

enum {
    METRIC_MAX_OPTIONS = 12,
    METRIC_MAX_OUTPUTS = 8,
    METRIC_MAX_VARIANTS = 8,
    METRIC_MAX_REACH = 2, /* frames before and after the one being scored */
};

typedef enum OptionType {
    OPTION_REAL,
    OPTION_INTEGER,
    OPTION_FLAG,
} OptionType;

/* An option that a model file can set. A table of them is in byte order of `name`. */
typedef struct MetricOption {
    const char *name;
    const char *suffix; /* added to the series' names when the value is not the default */
    OptionType type;
    double fallback, min, max;
} MetricOption;

typedef struct MetricOutput {
    const char *name;      /* in logs */
    const char *long_name; /* in model files, if that differs */
    int costly;            /* needs work of its own, so is left out unless asked for */
    int late;              /* libvmaf logs it after the other outputs of all metrics */
} MetricOutput;

/* A metric with one set of option values. The variants of a metric share all work that they can. */
typedef struct MetricVariant {
    double options[METRIC_MAX_OPTIONS];
    int with_costly;
} MetricVariant;

typedef struct MetricSetup {
    int width, height, depth;
    int renditions;
    FoveaCpuLevel cpu;
    int variant_count;
    MetricVariant variants[METRIC_MAX_VARIANTS];
    /* Filled in by plan(): */
    void *plan;       /* the metric's own; read-only afterwards */
    size_t sums_size; /* of one frame's sums, for all renditions and variants */
    int reach;        /* how many earlier and later frames a score depends on */
} MetricSetup;

/* The luma of the frame being measured. */
typedef struct MetricFrame {
    const RowRing *pictures;                  /* the reference, then each rendition */
    const RowRing *earlier[METRIC_MAX_REACH]; /* the references 1 and 2 frames back, or NULL */
    void *sums;                               /* starts as zeros */
} MetricFrame;

typedef struct Metric {
    const char *name;
    int min_side;
    const MetricOption *options;
    int option_count;
    const MetricOutput *outputs;
    int output_count;

    int (*plan)(MetricSetup *setup, Arena *arena, const Log *log);

    /* One thread's buffers. Failure shows in the arena. */
    void *(*new_worker)(const MetricSetup *setup, Arena *arena);

    /*
     * Takes a frame from top to bottom. Rows `begin` to `end` have just joined the rings: a band of
     * ROW_BAND rows, or fewer at the bottom.
     */
    void (*measure)(void *worker, const MetricFrame *frame, int begin, int end);

    /*
     * Fills in the outputs. sums[i] belongs to the frame i later, for i from -reach to reach, and
     * is NULL outside the video.
     */
    void (*score)(const MetricSetup *setup, const void *const *sums, int rendition, int variant,
                  double *outputs);
} Metric;

enum {
    METRIC_COUNT = 3
};

extern const Metric *const fovea_metrics[METRIC_COUNT];

/* The place of `value` in a list of distinct values, which it joins if it is new. */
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
