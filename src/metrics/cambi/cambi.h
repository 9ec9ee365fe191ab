/*
 * What CAMBI's parts share: the plan and the score (cambi.c), what the eye can see
 * (cambi_visibility.c), the picture with its flat areas marked (cambi_picture.c), its banding at
 * five scales (cambi_scales.c), and the mean of the worst (cambi_pool.c).
 */
#ifndef FOVEA_METRICS_CAMBI_CAMBI_H
#define FOVEA_METRICS_CAMBI_CAMBI_H

#include "image/rows.h"
#include "metrics/cambi/cambi_dsp.h"

enum {
    CAMBI_MAX_WINDOW = 181 /* a count must fit in a signed word */
};

typedef struct CambiDisplay {
    int is_pq;
    double least_contrast; /* the share by which luminance must change */
    double least_luminance;
} CambiDisplay;

typedef struct CambiVisibility {
    CambiSteps steps;
    int least, most; /* the values that take part in an admitted step; none, if least > most */
} CambiVisibility;

/* Failure shows in the arena. */
void fovea_cambi_visibility(CambiVisibility *visibility, const CambiDisplay *display,
                            int step_count, Arena *arena);

/* How a picture is analysed. */
typedef struct CambiAnalysis {
    int input_width, input_height;
    int width, height; /* after resampling */
    int halved;        /* 1 if the first scale is half that size */
    int radius;        /* of the window */
    double pooled_share;
    const CambiVisibility *visibility;
} CambiAnalysis;

/* Its first sample is aligned. NULL on failure. */
uint16_t *fovea_cambi_rows(Arena *arena, int width, int count, ptrdiff_t *stride);

/* ---- The first scale's samples, made as the rows arrive ---- */

typedef struct CambiPlane {
    uint16_t *samples;
    ptrdiff_t stride;
    int width, height;
} CambiPlane;

typedef struct CambiPicture CambiPicture;

/* Failure shows in the arena. */
CambiPicture *fovea_cambi_picture_new(const CambiAnalysis *analysis, FoveaCpuLevel cpu,
                                      Arena *arena);

/* Takes a band. The plane is complete after the last one. `smooths` is for video under 10 bits. */
CambiPlane fovea_cambi_picture_add(CambiPicture *picture, const RowRing *ring, int begin, int end,
                                   int smooths);

/* ---- Scoring it. One scorer serves all the pictures of an analysis, in turn. ---- */

/* For values up to `most`. Failure shows in the arena. */
void fovea_cambi_counts_init(CambiCounts *counts, int width, int radius, int most, int step_count,
                             Arena *arena);

typedef struct CambiScorer CambiScorer;

/* Failure shows in the arena. */
CambiScorer *fovea_cambi_scorer_new(const CambiAnalysis *analysis, FoveaCpuLevel cpu, Arena *arena);

/* Overwrites the plane. */
double fovea_cambi_score(CambiScorer *scorer, CambiPlane plane);

/* The sum of the `wanted` largest values, or of all if there are fewer. Overwrites them. */
double fovea_cambi_sum_of_largest(const CambiPoolDsp *dsp, float *values, int count,
                                  int64_t wanted);

#endif
