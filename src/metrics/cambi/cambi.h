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
    CAMBI_MAX_WINDOW = 181 /* a count must fit in a signed word */
};

typedef struct CambiDisplay {
    int is_pq;
    double min_contrast; /* the share by which luminance must change */
    double min_luminance;
} CambiDisplay;

typedef struct CambiVisibility {
    CambiSteps steps;
    int min_code,
        max_code; /* the values that take part in an admitted step; none, if least > most */
} CambiVisibility;

/* Failure shows in the arena. */
void fovea_cambi_visibility(CambiVisibility *visibility, const CambiDisplay *display,
                            int step_count, Arena *arena);

/*
 * How a picture is analysed. That follows the size at which it was encoded, so pictures and scorers
 * are made for the largest analysis that they may meet.
 */
typedef struct CambiAnalysis {
    int input_width, input_height;
    int width, height; /* after resampling */
    int halved;        /* 1 if the first scale is half that size */
    int radius;        /* of the window */
    int smooths;       /* to take the dither out of video under 10 bits */
    double top_k_fraction;
    const CambiVisibility *visibility;
} CambiAnalysis;

/* A larger picture must be flatter. */
static inline int cambi_flat_threshold(const CambiAnalysis *a)
{
    return (15 + 3 * ceil_log2((a->width / 64) * (a->height / 64))) / 2;
}

/* How many of a scale's samples are pooled. */
static inline int64_t cambi_top_k(const CambiAnalysis *a, int scale)
{
    const int area =
        ceil_shift(a->width, a->halved + scale) * ceil_shift(a->height, a->halved + scale);

    return MAX((int64_t)(a->top_k_fraction * area), 1);
}

/* The input's column or row for each of the analysis. */
void fovea_cambi_resample_indices(int *indices, int input_size, int size);

/* The score, from each scale's sum of pooled values. */
double fovea_cambi_combine(const CambiAnalysis *analysis, const double *sums);

/* ---- The plan ---- */

/* The reference is smoothed and halved, or not, as each rendition is. */
enum {
    CAMBI_PREPROCESSINGS = 4
};

/* Of one variant. */
typedef struct CambiPlan {
    CambiVisibility visibility;
    CambiAnalysis distorted, reference; /* unless a picture tells of another size */
    int with_reference;
} CambiPlan;

/* Of one rendition under one variant. */
typedef struct CambiSums {
    double distorted, reference;
} CambiSums;

static inline int cambi_preprocessing(const CambiAnalysis *a)
{
    return 2 * a->halved + a->smooths;
}

/* That of an encode; and that of the reference which it is compared with. */
CambiAnalysis fovea_cambi_analysis(const MetricSetup *setup, int variant,
                                   const FoveaPicture *encode);
CambiAnalysis fovea_cambi_source_analysis(const MetricSetup *setup, int variant,
                                          const CambiAnalysis *encode);

/* ---- Rows ---- */

/* A row's slack is shared with the next one's, whose samples it must not reach. */
static inline ptrdiff_t cambi_stride(int width)
{
    const int line = FOVEA_ALIGNMENT / sizeof(uint16_t);
    return ALIGN_UP(width + CAMBI_SLACK, line) | line;
}

/* Its first sample is aligned. NULL on failure. */
uint16_t *fovea_cambi_rows(Arena *arena, int width, int count);

/* ---- The first scale's samples, made as the rows arrive ---- */

typedef struct CambiPlane {
    uint16_t *samples;
    ptrdiff_t stride;
    int width, height;
} CambiPlane;

typedef struct CambiPicture CambiPicture;

/* Failure shows in the arena. */
CambiPicture *fovea_cambi_picture_new(const CambiAnalysis *a, FoveaCpuLevel cpu, Arena *arena);

/* Takes a band. The plane is complete after the last one. */
CambiPlane fovea_cambi_picture_add(CambiPicture *picture, const CambiAnalysis *analysis,
                                   const RowRing *ring, int begin, int end);

/* ---- Scoring it. One scorer serves all pictures, in turn. ---- */

/* For values up to `most`. Failure shows in the arena. */
void fovea_cambi_counts_init(CambiCounts *counts, int width, int radius, int max_code,
                             int step_count, Arena *arena);

typedef struct CambiScorer CambiScorer;

/* Failure shows in the arena. */
CambiScorer *fovea_cambi_scorer_new(const CambiAnalysis *a, FoveaCpuLevel cpu, Arena *arena);

/* Overwrites the plane. `map` may be NULL. */
double fovea_cambi_score(CambiScorer *scorer, const CambiAnalysis *analysis, CambiPlane plane,
                         FoveaMap *map);

/* The sum of the `top_k` largest values, or of all if there are fewer. Overwrites them. */
double fovea_cambi_sum_of_largest(const CambiPoolDsp *dsp, float *values, int count, int64_t top_k);

#endif
