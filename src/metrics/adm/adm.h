/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What ADM's parts share: the plan (adm.c), its weights (adm_csf.c) and the rows (adm_rows.c).
 * Floating-point ADM takes its geometry and its pooling from here too.
 */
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
    int first_scale; /* 1 if no variant uses scale 0, which then gives only its approximation */
    int tile_count;  /* of one set of totals */
} AdmPlan;

typedef struct AdmTotals {
    uint64_t band[ADM_SCALES][ADM_BANDS];
} AdmTotals;

/* A frame's sums are the reference's totals, then those of each energy of each rendition. */
static inline int adm_totals_index(const AdmPlan *plan, int rendition, int energy)
{
    return 1 + rendition * plan->energy_count + energy;
}

enum {
    ADM_OUT_ADM2,
    ADM_OUT_AIM,
    ADM_OUT_ADM3,
    ADM_OUT_SCALE0,
    ADM_OUT_FRACTIONS = ADM_OUT_SCALE0 + ADM_SCALES,
};

enum {
    ADM_NORM = 3 /* energies are sums of this power */
};

/* The norms of one scale, summed over its bands. */
typedef struct AdmPooled {
    float reference, parts[ADM_PARTS];
} AdmPooled;

static inline int adm_in_range(AdmRange range, int i)
{
    return i >= range.begin && i < range.end;
}

/* Whether row y of a scale is needed, and the first `available` rows of its input suffice. */
static inline int adm_row_is_ready(const AdmAxis *axis, int y, int available)
{
    return y < axis->transformed.end && MIN(2 * y + 3, axis->input_size) <= available;
}

/* Extends a row of any type as adm_reflect() does. */
#define ADM_REFLECT_EDGES(row, count)                                                              \
    do {                                                                                           \
        (row)[-1] = (row)[1];                                                                      \
        (row)[count] = (row)[(count)-1];                                                           \
        (row)[(count) + 1] = (row)[(count)-2];                                                     \
    } while (0)

/* Returns adm3, from the other outputs. */
static inline double adm_weighted_mean(const double *out, double detail_weight)
{
    return out[ADM_OUT_ADM2] * detail_weight + (1 - out[ADM_OUT_AIM]) * (1 - detail_weight);
}

/* Fills in only the axes of each scale. */
void fovea_adm_plan_axes(AdmScale *scales, int width, int height);

/* Turns the energies of a scale's bands into a member of AdmPooled. */
float fovea_adm_pool(const double *energies, const AdmScale *scale, double noise_weight,
                     double norm);

/* Fills in all outputs but adm3. `scale_without_aim` may be -1. */
void fovea_adm_ratios(const MetricSetup *setup, const AdmPooled *pooled, int first_scale,
                      int scale_without_aim, double *out);

/* `viewing` is the distance in picture heights, times the display's height in lines. */
float fovea_adm_watson_weight(int scale, int is_diagonal, double viewing);
float fovea_adm_barten_weight(int scale, double viewing, double factor);

/* `barten_factors` has one for the horizontal and vertical bands, and one for the diagonal. */
int fovea_adm_csf(AdmCsf *csf, int mode, int display_height, double distance,
                  const double *barten_factors, const Log *log);

void *fovea_adm_new_worker(const MetricSetup *setup, Arena *arena);
void fovea_adm_measure(void *worker, const FrameRows *frame, int begin, int end, void *tiles);

#endif
