/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The values of a metric's options: its defaults, then a model's, then the user's. */
#ifndef FOVEA_QUALITY_OPTIONS_H
#define FOVEA_QUALITY_OPTIONS_H

#include <string.h>
#include <strings.h>

#include "metrics/metric.h"
#include "metrics/vmaf/model.h"

typedef struct UserOptions {
    const char **settings; /* as they were written */
    int setting_count;
    /* Both are in the order of the table of metrics. */
    uint32_t given[METRIC_COUNT]; /* a bit for each option */
    double values[METRIC_COUNT][METRIC_MAX_OPTIONS];
} UserOptions;

MetricVariant fovea_options_default(const Metric *metric);

/* Notes an option that the metric does not have in `unknown`, since libvmaf ignores it. */
int fovea_options_of_feature(MetricVariant *variant, const Metric *metric,
                             const ModelFeature *feature, const char *source, const char **unknown,
                             const Log *log);

/* `text` is FoveaQualityParams.metric_options. Needs the C locale. */
int fovea_options_parse(UserOptions *user, const char *text, Arena *arena, const Log *log);

void fovea_options_override(const UserOptions *user, const Metric *metric, MetricVariant *variant);

#endif
