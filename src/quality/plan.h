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

/* A variant that the caller has resolved itself. */
typedef struct VariantRequest {
    const Metric *metric;
    MetricVariant variant;
    int display; /* as in ModelMember. All requests that have one must have the same */
} VariantRequest;

typedef struct Plan {
    /* If set before the plan is built, these replace the parameters' metrics and models. */
    const VariantRequest *given;
    int given_count;
    PlannedMetric *metrics;
    int metric_count, variant_count; /* the variants of all metrics */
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

/* Finds the metric that has an output of this name, or returns NULL. */
const Metric *fovea_find_output(const char *name, int *output);

/*
 * Resolves a feature of the model `source`, for a request whose display is set. *ignored is as in
 * fovea_options_of_feature().
 */
int fovea_resolve_feature(VariantRequest *request, int *output, const ModelFeature *feature,
                          const char *source, const char **ignored, const Log *log);

/* The size and format to which an HDR model converts a picture. */
FoveaPicture fovea_display_format(int width, int height, int display);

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

/* The name of an output's series, or NULL if memory ran out. Needs the C locale. */
const char *fovea_series_name(const Metric *metric, const MetricVariant *variant, int output,
                              Arena *arena);

/* Names and numbers the series, once all variants are known. Needs the C locale. */
int fovea_plan_series(Plan *plan, Arena *arena, const Log *log);

/*
 * Computes one rendition's series for a frame, and adds to the totals of its aggregates. `sums` is
 * indexed as in Metric.score, for the plan's reach. `totals` may be NULL.
 */
void fovea_plan_score(const Plan *plan, const char *const *sums, int rendition, double *values,
                      double *totals);

/* Sets to NaN the metrics' values that need more than the `later` frames after this one. */
void fovea_plan_omit_unknown(const Plan *plan, int64_t earlier, int64_t later, double *values);

#endif
