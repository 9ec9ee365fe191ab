/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What ADM's parts share: the plan (adm.c), its weights (adm_csf.c) and the rows (adm_rows.c). */
#ifndef FOVEA_METRICS_ADM_ADM_H
#define FOVEA_METRICS_ADM_ADM_H

#include "metrics/adm/adm_dsp.h"
#include "metrics/metric.h"

/* One axis of one scale. Each range contains the next. */
typedef struct AdmAxis {
    int input_size, size;
    AdmRange input;       /* of the previous scale, for `transformed` */
    AdmRange transformed; /* `weighted`, and what the next scale reads */
    AdmRange weighted;    /* `pooled` and one more on each side */
    AdmRange pooled;      /* the middle 80% */
} AdmAxis;

typedef struct AdmScale {
    AdmAxis x, y;
    int first_tile; /* within one set of totals. Each pooled row is a tile */
    int vertical_shift, horizontal_shift;
    /* A row's sum of cubes is rounded by the row shift before it is added to the total. */
    AdmCube masked_cubes[ADM_BANDS], reference_cube;
    int masked_row_shift, reference_row_shift;
    /* Fraction bits of the totals. */
    int masked_bits[ADM_BANDS], reference_bits;
} AdmScale;

/* Contrast sensitivity. */
typedef struct AdmCsf {
    float weight[ADM_SCALES][ADM_BANDS];
    int32_t factor[ADM_SCALES][ADM_BANDS];
} AdmCsf;

typedef struct AdmPlan {
    AdmScale scales[ADM_SCALES];
    AdmCsf csf[METRIC_MAX_VARIANTS];
    AdmWeights weights[METRIC_MAX_VARIANTS][ADM_SCALES];
    int variant_count;
    int first_energy[METRIC_MAX_VARIANTS]; /* a variant has a masked energy for each of its parts */
    int energy_count;
    int tile_count; /* of one set of totals */
} AdmPlan;

typedef struct AdmTotals {
    uint64_t band[ADM_SCALES][ADM_BANDS];
} AdmTotals;

/* A frame's sums are the reference's totals, then those of each energy of each rendition. */
static inline int adm_totals_index(const AdmPlan *plan, int rendition, int energy)
{
    return 1 + rendition * plan->energy_count + energy;
}

int fovea_adm_csf(AdmCsf *csf, int mode, int display_height, double distance, const Log *log);

void *fovea_adm_new_worker(const MetricSetup *setup, Arena *arena);
void fovea_adm_measure(void *worker, const FrameRows *frame, int begin, int end, void *tiles);

#endif
