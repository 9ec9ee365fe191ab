/* The table of metrics. */
#include "metrics/metric.h"

extern const Metric fovea_metric_adm, fovea_metric_motion, fovea_metric_vif;

const Metric *const fovea_metrics[METRIC_COUNT] = {
    &fovea_metric_vif,
    &fovea_metric_adm,
    &fovea_metric_motion,
};
