/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Shared by SpEED's options and score (speed.c), the filters from a plane to its coarse band
 * (speed_band.c), and the band's entropies (speed_dsp.h).
 */
#ifndef FOVEA_METRICS_SPEED_CHROMA_SPEED_H
#define FOVEA_METRICS_SPEED_CHROMA_SPEED_H

#include "image/downscaler.h"
#include "metrics/metric.h"
#include "metrics/speed_chroma/speed_dsp.h"

enum {
    SPEED_DECIMATION = 16,
    CHROMA_PLANES = 2,
};

typedef struct SpeedFilters {
    double kernel_scale, prescale;
    int is_bilinear;
} SpeedFilters;

typedef struct SpeedAxis {
    int input_size;
    int size;     /* of the coarse plane */
    int cropped;  /* of the band: whole blocks */
    Taps *wide;   /* from the input to the coarse plane */
    Taps *narrow; /* the coarse plane's own blur */
} SpeedAxis;

/* Sets arena->failed on failure. */
void fovea_speed_plan_axis(SpeedAxis *axis, int input_size, const SpeedFilters *filters,
                           Arena *arena);

/* Completes a row of the coarse plane, which has been filtered down the columns. */
void fovea_speed_coarse_row(double *out, const float *row, const SpeedAxis *x);

/* Computes the coarse plane minus its blur, cropped. `scratch` holds a row of the coarse plane. */
void fovea_speed_band(double *band, const double *coarse, const SpeedAxis *x, const SpeedAxis *y,
                      double *scratch);

/* The plan of one variant. */
typedef struct SpeedPlan {
    SpeedAxis x, y;
    int block_count; /* 0 if there are too few patches for an invertible covariance */
} SpeedPlan;

/* The scores of one rendition and variant. */
typedef struct SpeedSums {
    int measured[CHROMA_PLANES]; /* 0 if the plane is singular in either picture */
    double score[CHROMA_PLANES];
} SpeedSums;

/* Computes one variant's sums from the coarse planes. */
typedef struct SpeedScorer {
    const SpeedPlan *plan;
    const double *options;
    const SpeedDsp *dsp;
    double *band, *scratch;
    SpeedBlock *reference[CHROMA_PLANES], *distorted;
    int is_regular[CHROMA_PLANES]; /* of the reference */
} SpeedScorer;

/* Sets arena->failed on failure. */
void fovea_speed_scorer_init(SpeedScorer *scorer, const MetricSetup *setup, int variant,
                             Arena *arena);

/* Both read the coarse plane of chroma plane c. The reference's serves all renditions. */
void fovea_speed_set_reference(SpeedScorer *scorer, int c, const double *coarse);
void fovea_speed_compare(const SpeedScorer *scorer, int c, const double *coarse, SpeedSums *sums);

#endif
