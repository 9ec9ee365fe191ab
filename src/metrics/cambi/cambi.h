/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What CAMBI's parts share: the plan and the score (cambi.c), what the eye can see
 * (cambi_visibility.c), the picture with its flat areas marked (cambi_picture.c), its banding at
 * five scales (cambi_scales.c), and the mean of the worst (cambi_pool.c).
 */
#ifndef FOVEA_METRICS_CAMBI_CAMBI_H
#define FOVEA_METRICS_CAMBI_CAMBI_H

#include "metrics/cambi/cambi_dsp.h"
#include "metrics/metric.h"

enum {
    CAMBI_MAX_WINDOW = 181 /* a count must fit in an int16_t */
};

typedef struct CambiDisplay {
    int is_pq;
    double min_contrast; /* the relative change in luminance that is visible */
    double min_luminance;
} CambiDisplay;

typedef struct CambiVisibility {
    CambiSteps steps;
    int min_code, max_code; /* the codes that can be in a visible step; none if min > max */
} CambiVisibility;

/* Sets arena->failed on failure. */
void fovea_cambi_visibility(CambiVisibility *visibility, const CambiDisplay *display,
                            int step_count, Arena *arena);

/*
 * The parameters for analysing a picture. They depend on its encoded size, so CambiPicture and
 * CambiScorer are allocated for the largest analysis that they may get.
 */
typedef struct CambiAnalysis {
    int input_width, input_height;
    int width, height; /* after resampling */
    int halved;        /* 1 if the first scale is half that size */
    int radius;        /* of the window */
    int smooths;       /* removes dither from video of under 10 bits */
    double top_k_fraction;
    const CambiVisibility *visibility;
} CambiAnalysis;

/* The zero-gradient count above which a sample is flat. It rises with the picture's size. */
static inline int cambi_flat_threshold(const CambiAnalysis *a)
{
    return (15 + 3 * ceil_log2((a->width / 64) * (a->height / 64))) / 2;
}

/* Returns how many of a scale's samples are pooled. */
static inline int64_t cambi_top_k(const CambiAnalysis *a, int scale)
{
    const int area =
        ceil_shift(a->width, a->halved + scale) * ceil_shift(a->height, a->halved + scale);

    return MAX((int64_t)(a->top_k_fraction * area), 1);
}

/* Fills in the source index of each output column or row, for nearest-neighbour resampling. */
void fovea_cambi_resample_indices(int *indices, int input_size, int size);

/* The score, from each scale's sum of pooled values. */
double fovea_cambi_combine(const CambiAnalysis *analysis, const double *sums);

/* ---- The plan ---- */

/* The reference is preprocessed like each rendition: smoothed or not, and halved or not. */
enum {
    CAMBI_PREPROCESSINGS = 4
};

/* The plan of one variant. */
typedef struct CambiPlan {
    CambiVisibility visibility;
    CambiAnalysis distorted, reference; /* unless a picture has its own encoded size */
    int with_reference;
} CambiPlan;

/* The scores of one rendition and variant. */
typedef struct CambiSums {
    double distorted, reference;
} CambiSums;

static inline int cambi_preprocessing(const CambiAnalysis *a)
{
    return 2 * a->halved + a->smooths;
}

/* Return the analysis of an encode, and that of the reference that it is compared with. */
CambiAnalysis fovea_cambi_analysis(const MetricSetup *setup, int variant,
                                   const FoveaPicture *encode);
CambiAnalysis fovea_cambi_source_analysis(const MetricSetup *setup, int variant,
                                          const CambiAnalysis *encode);

/* ---- Rows ---- */

/* Adjacent rows share their slack, so the stride keeps it clear of the next row's samples. */
static inline ptrdiff_t cambi_stride(int width)
{
    const int line = FOVEA_ALIGNMENT / sizeof(uint16_t);
    return ALIGN_UP(width + CAMBI_SLACK, line) | line;
}

/* Allocates rows whose first sample is aligned. Returns NULL on failure. */
uint16_t *fovea_cambi_rows(Arena *arena, int width, int count);

/* ---- The first scale's samples, made as the rows arrive ---- */

typedef struct CambiPlane {
    uint16_t *samples;
    ptrdiff_t stride;
    int width, height;
} CambiPlane;

typedef struct CambiPicture CambiPicture;

/* Sets arena->failed on failure. */
CambiPicture *fovea_cambi_picture_new(const CambiAnalysis *a, FoveaCpuLevel cpu, Arena *arena);

/* Consumes a band of rows. The plane is complete after the last band. */
CambiPlane fovea_cambi_picture_add(CambiPicture *picture, const CambiAnalysis *analysis,
                                   const RowRing *ring, int begin, int end, Prefetcher *prefetcher);

/* ---- Scoring. One scorer serves all pictures in turn. ---- */

/* Allocates histograms for codes up to `max_code`. Sets arena->failed on failure. */
void fovea_cambi_counts_init(CambiCounts *counts, int width, int radius, int max_code,
                             int step_count, Arena *arena);

typedef struct CambiScorer CambiScorer;

/* Sets arena->failed on failure. */
CambiScorer *fovea_cambi_scorer_new(const CambiAnalysis *a, FoveaCpuLevel cpu, Arena *arena);

/* The banding that a map's largest value stands for. */
float fovea_cambi_map_full_scale(const CambiAnalysis *a);
void fovea_cambi_add_map_layers(FoveaMap *map, const CambiAnalysis *a);

/* Overwrites the plane. `map` may be NULL. */
double fovea_cambi_score(CambiScorer *scorer, const CambiAnalysis *analysis, CambiPlane plane,
                         FoveaMap *map);

/* The sum of the `top_k` largest values, or of all if there are fewer. Overwrites them. */
double fovea_cambi_sum_of_largest(const CambiPoolDsp *dsp, float *values, int count, int64_t top_k);

#endif
