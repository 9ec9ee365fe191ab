/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a list of metrics and models into the work to do and the series to report. */
#ifndef FOVEA_QUALITY_PLAN_H
#define FOVEA_QUALITY_PLAN_H

#include "metrics/metric.h"
#include "metrics/vmaf/model.h"

enum {
    PLAN_MAX_METRICS = METRIC_COUNT + 6 /* an HDR model's metrics can be in both passes */
};

/* A frame is measured as it was pushed, and for HDR models also after conversion to ICtCp. */
typedef enum PassIndex {
    PASS_PUSHED,
    PASS_ICTCP,
    PASSES
} PassIndex;

typedef struct PlannedPass {
    FoveaQualityParams params; /* the context's, with the size and format of these pictures */
    int metric_count;
    int reach;        /* the most neighbouring frames that any of its metrics needs */
    int reads, rings; /* FoveaReads bits of its metrics, combined */
} PlannedPass;

typedef struct PlannedMetric {
    const Metric *metric;
    PassIndex pass;
    MetricSetup setup;
    size_t sums_offset; /* within a frame's sums */
    /* The index of each output's series or aggregate, or -1 if the output is omitted. */
    int series[METRIC_MAX_VARIANTS][METRIC_MAX_OUTPUTS];
} PlannedMetric;

/* Identifies the metric output behind a model's feature, or behind an aggregate. */
typedef struct FeatureSource {
    int metric, variant, output;
} FeatureSource;

typedef struct PlannedModel {
    Model model;
    const char *name;        /* of its series, if the user chose one */
    FeatureSource **sources; /* [member][feature] */
    int **inputs;            /* [member][feature], as series indices */
    int extra_series;        /* where a model collection's further series start */
} PlannedModel;

typedef struct Plan {
    PlannedMetric *metrics;
    int metric_count;
    PlannedPass passes[PASSES];
    PlannedModel models[FOVEA_MAX_MODELS];
    const char *model_sources[FOVEA_MAX_MODELS];
    int model_series[FOVEA_MAX_MODELS];
    int model_count;
    int display;          /* that of the models, if they are for HDR; or 0 */
    int has_chosen_model; /* "default" or "auto" was resolved */
    const char **series;
    int series_count;
    const char **aggregates;
    FeatureSource *aggregate_sources;
    int aggregate_count;
    const char **settings; /* the user's metric options, for the log */
    int setting_count;
    FoveaDiagnostics *diagnostics; /* the plan's owner closes it, also after a failure */
    size_t sums_size;              /* of one frame */
    int reach;                     /* of both passes */
} Plan;

/* The size, depth, renditions and CPU level in `params` must be valid, with no default left. */
int fovea_plan_build(Plan *plan, const FoveaQualityParams *params, Arena *arena, const Log *log);

/* The first step of building: fills in the models, metrics and variants. Needs the C locale. */
int fovea_plan_requests(Plan *plan, const FoveaQualityParams *params, Arena *arena, const Log *log);

static inline int has_pass(const Plan *plan, PassIndex index)
{
    return plan->passes[index].metric_count > 0;
}

/* ICtCp makes pictures comparable whatever their sizes and colour tags, so the checks prefer it. */
static inline PassIndex checked_pass(const Plan *plan)
{
    return plan->display ? PASS_ICTCP : PASS_PUSHED;
}

static inline int model_uses(const Plan *plan, const PlannedModel *planned, const Metric *metric)
{
    for (int f = 0; f < planned->model.members[0].feature_count; f++)
        if (plan->metrics[planned->sources[0][f].metric].metric == metric)
            return 1;
    return 0;
}

/* Names and numbers the series, once all variants are known. Needs the C locale. */
int fovea_plan_series(Plan *plan, Arena *arena, const Log *log);

/*
 * Computes one rendition's series for a frame, and adds to the totals of its aggregates. `sums` is
 * indexed as in Metric.score, for the plan's reach.
 */
void fovea_plan_score(const Plan *plan, const char *const *sums, int rendition, double *values,
                      double *totals);

#endif
