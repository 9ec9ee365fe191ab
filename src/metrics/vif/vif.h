/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What VIF's plan (vif.c) shares with its tiles (vif_tiles.c) and its GPU version (vif_gpu.c). */
#ifndef FOVEA_METRICS_VIF_VIF_H
#define FOVEA_METRICS_VIF_VIF_H

#include "metrics/metric.h"
#include "metrics/vif/vif_dsp.h"

typedef struct VifPlan {
    double gain_limits[VIF_MAX_GAINS];
    int gain_count;
    int gain_of_variant[METRIC_MAX_VARIANTS];
    double map_gain_limit;                                            /* 0 if no map is drawn */
    int first_tile[VIF_SCALES], tiles_across[VIF_SCALES], tile_count; /* of one rendition */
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

/* The terms of a scale's score. */
typedef struct VifInformation {
    float distorted, reference;
} VifInformation;

/* Fills in FRACTION_OUTPUTS. As in libvmaf, a scale that is skipped has the terms 0 and -1. */
void fovea_vif_fractions(const VifInformation *scales, int first_scale, double *out);

void *fovea_vif_new_worker(const MetricSetup *setup, Arena *arena);
void fovea_vif_measure(void *worker, const FrameRows *frame, int begin, int end, void *tiles);

void fovea_vif_add_map_layers(FoveaMap *map, const MetricSetup *setup);

#endif
