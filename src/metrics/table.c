/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/metric.h"

#define DECLARE(name) extern const Metric fovea_metric_##name;
METRIC_TABLE(DECLARE)

#define ADDRESS(name) &fovea_metric_##name,
const Metric *const fovea_metrics[METRIC_COUNT] = { METRIC_TABLE(ADDRESS) };
