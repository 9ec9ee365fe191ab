/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Shared by SpEED on the chroma (speed.c) and on frame differences (speed_temporal.c): the filters
 * from a plane to its coarse band (speed_band.c), and the comparison of two (speed_scorer.c).
 */
#ifndef FOVEA_METRICS_SPEED_CHROMA_SPEED_H
#define FOVEA_METRICS_SPEED_CHROMA_SPEED_H

#include "image/downscaler.h"
#include "image/floats_resize.h"
#include "metrics/metric.h"
#include "metrics/speed_chroma/speed_dsp.h"

enum {
    SPEED_DECIMATION = 16,
    CHROMA_PLANES = 2,
};

enum {
    SPEED_OPT_KERNEL_SCALE,
    SPEED_OPT_MAX,
    SPEED_OPT_FLOOR,
    SPEED_OPT_PRESCALE,
    SPEED_OPT_METHOD,
    SPEED_OPT_NOISE,
    SPEED_COMMON_OPTIONS
};

#define SPEED_OPTIONS                                                                              \
    REAL_OPTION("speed_kernelscale", "ks", 1, 0.1, 4),                                             \
        REAL_OPTION("speed_max_val", "mxv", 1000, 0, 1000),                                        \
        REAL_OPTION("speed_nn_floor", "nnf", 0, 0, 1),                                             \
        REAL_OPTION("speed_prescale", "ps", 1, 0.1, 4),                                            \
        KEYWORD_OPTION("speed_prescale_method", "psm", fovea_resize_methods),                      \
        REAL_OPTION("speed_sigma_nn", "snn", 0.29, 0.1, 2)

typedef struct SpeedAxis {
    int input_size;
    int size;     /* of the coarse plane */
    int cropped;  /* of the band: whole blocks */
    Taps *wide;   /* from the input to the coarse plane */
    Taps *narrow; /* the coarse plane's own blur */
} SpeedAxis;

/* Computes the coarse plane minus its blur, cropped. `scratch` holds a row of the coarse plane. */
void fovea_speed_band(double *band, const double *coarse, const SpeedAxis *x, const SpeedAxis *y,
                      double *scratch);

/* The plan of one variant. */
typedef struct SpeedPlan {
    SpeedAxis x, y;
    int block_count; /* 0 if there are too few patches for an invertible covariance */
    double noise, noise_floor;
    int mode; /* speed_weight_var_mode */
} SpeedPlan;

/* For a plane of this size, with the SPEED_OPTIONS. Sets arena->failed on failure. */
void fovea_speed_plan(SpeedPlan *plan, int width, int height, const double *options, Arena *arena);

static inline size_t speed_coarse_area(const SpeedPlan *plan)
{
    return (size_t)plan->x.size * plan->y.size;
}

/* Reads the rows that are needed of a plane that is not in the engine's rings. */
typedef struct SpeedReader {
    const RowsDsp *dsp;
    RowRing ring;
} SpeedReader;

/* Both set arena->failed on failure. */
void fovea_speed_reader_init(SpeedReader *reader, const MetricSetup *setup, int plane,
                             Arena *arena);
Downscaler *fovea_speed_downscalers(const SpeedPlan *plan, int count, FoveaCpuLevel cpu,
                                    Arena *arena);

/* Adds rows `begin` to `end` to a coarse plane. They are read from `source` if `ring` is NULL. */
void fovea_speed_add_rows(double *coarse, const SpeedPlan *plan, Downscaler *downscaler,
                          const SpeedReader *reader, const Plane *source, const RowRing *ring,
                          int begin, int end);

/* The scores of one rendition and variant. */
typedef struct SpeedSums {
    int measured[CHROMA_PLANES]; /* 0 if the plane is singular in either picture */
    double score[CHROMA_PLANES];
} SpeedSums;

/* Computes one variant's sums from the coarse planes. */
typedef struct SpeedScorer {
    const SpeedPlan *plan;
    const SpeedDsp *dsp;
    double *band, *scratch;
    SpeedBlock *reference[CHROMA_PLANES], *distorted;
    int is_regular[CHROMA_PLANES]; /* of the reference */
} SpeedScorer;

/* Sets arena->failed on failure. */
void fovea_speed_scorer_init(SpeedScorer *scorer, const SpeedPlan *plan, FoveaCpuLevel cpu,
                             Arena *arena);

/* Both read the coarse plane of chroma plane c. The reference's serves all renditions. */
void fovea_speed_set_reference(SpeedScorer *scorer, int c, const double *coarse);
void fovea_speed_compare(const SpeedScorer *scorer, int c, const double *coarse, SpeedSums *sums);

#endif
