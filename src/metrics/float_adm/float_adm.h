/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the parts of floating-point ADM share: the plan (float_adm.c), its weights (float_adm_csf.c)
 * and the rows (float_adm_rows.c).
 */
#ifndef FOVEA_METRICS_FLOAT_ADM_FLOAT_ADM_H
#define FOVEA_METRICS_FLOAT_ADM_FLOAT_ADM_H

#include "metrics/adm/adm.h"
#include "metrics/float_adm/float_adm_dsp.h"

typedef struct FloatAdmVariant {
    FloatAdmWeights weights[ADM_SCALES];
    double norm;
    int is_masked;
    int first_scale; /* that is measured */
    int parts;       /* 1, or ADM_PARTS to measure the additive part too */
} FloatAdmVariant;

typedef struct FloatAdmPlan {
    AdmScale scales[ADM_SCALES]; /* only their axes */
    FloatAdmVariant variants[METRIC_MAX_VARIANTS];
} FloatAdmPlan;

/* A frame has, for each rendition, one for each variant. Only the first has the reference's. */
typedef struct FloatAdmSums {
    double reference[ADM_SCALES][ADM_BANDS], parts[ADM_PARTS][ADM_SCALES][ADM_BANDS];
} FloatAdmSums;

/* The weight of a band in an adm_csf_mode. Only Barten's model uses `factor`. */
float fovea_float_adm_weight(int mode, int scale, int is_diagonal, double viewing, double factor);

void *fovea_float_adm_new_worker(const MetricSetup *setup, Arena *arena);
void fovea_float_adm_measure(void *worker, const FrameRows *frame, int begin, int end, void *sums);

#endif
