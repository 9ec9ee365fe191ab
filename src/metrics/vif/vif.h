/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What VIF's plan (vif.c) shares with its GPU version (vif_gpu.c). */
#ifndef FOVEA_METRICS_VIF_VIF_H
#define FOVEA_METRICS_VIF_VIF_H

#include "metrics/metric.h"
#include "metrics/vif/vif_dsp.h"

typedef struct VifPlan {
    double gain_limits[VIF_MAX_GAINS];
    int gain_count;
    int gain_of_variant[METRIC_MAX_VARIANTS];
    double map_gain_limit; /* 0 if no map is drawn */
} VifPlan;

typedef struct VifScaleSums {
    int64_t flat_count, reference_info; /* these two depend on the reference alone */
    uint64_t flat_variance;
    int64_t distorted_info[VIF_MAX_GAINS];
} VifScaleSums;

/* A frame has one for each rendition. */
typedef struct VifSums {
    VifScaleSums scales[VIF_SCALES];
} VifSums;

#endif
