/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The values of a metric's options: its defaults, then a model's, then the user's. */
#ifndef FOVEA_QUALITY_OPTIONS_H
#define FOVEA_QUALITY_OPTIONS_H

#include "metrics/metric.h"
#include "metrics/vmaf/model.h"

typedef struct UserOptions {
    const char **settings; /* as they were written */
    int setting_count;
    /* Both arrays are indexed like fovea_metrics[]. */
    uint32_t given[METRIC_COUNT]; /* a bit for each option */
    double values[METRIC_COUNT][METRIC_MAX_OPTIONS];
} UserOptions;

MetricVariant fovea_options_default(const Metric *metric);

/* Returns -1 if the metric has no such option. */
int fovea_option_index(const Metric *metric, const char *name);

/* Returns an option's value, or logs an error and returns NaN. Needs the C locale. */
double fovea_option_parse(const Metric *metric, int index, const char *text, const Log *log);

/*
 * Applies the options of a model's feature. An unknown one is an error. `debug` only adds series in
 * libvmaf, so its name is stored in *ignored.
 */
int fovea_options_of_feature(MetricVariant *variant, const Metric *metric,
                             const ModelFeature *feature, const char *source, const char **ignored,
                             const Log *log);

/* `text` is FoveaQualityParams.metric_options. Needs the C locale. */
int fovea_options_parse(UserOptions *user, const char *text, Arena *arena, const Log *log);

void fovea_options_override(const UserOptions *user, const Metric *metric, MetricVariant *variant);

#endif
