/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What SSIM and MS-SSIM share: the comparison of pictures at one size, and their options. */
#ifndef FOVEA_METRICS_SSIM_SSIM_SCALE_H
#define FOVEA_METRICS_SSIM_SSIM_SCALE_H

#include "image/downscaler.h"
#include "metrics/metric.h"
#include "metrics/ssim/ssim_dsp.h"

enum {
    SSIM_OPT_CLIP_DECIBELS,
    SSIM_OPT_DECIBELS,
    SSIM_OPT_FACTORS,
    SSIM_COMMON_OPTIONS
};

#define SSIM_OPTIONS                                                                               \
    FLAG_OPTION("clip_db", NULL, 0), FLAG_OPTION("enable_db", NULL, 0),                            \
        FLAG_OPTION("enable_lcs", NULL, 0)

enum {
    MS_SSIM_SCALES = 5
};

/* How one variant of SSIM downscales the pictures. */
typedef struct SsimDownscale {
    int factor;
    int width, height;
    Taps *rows;
} SsimDownscale;

/* The sums of one rendition at one scale, over all window positions. */
typedef struct SsimSums {
    double terms[SSIM_TERMS];
} SsimSums;

typedef struct SsimScale {
    const SsimDsp *dsp;
    const FloatsDsp *floats;
    int width, height, renditions;
    int with_product, with_factors;
    FloatRing *rings;              /* the reference, then each rendition */
    float *(*columns)[SSIM_TERMS]; /* for each rendition */
    BlurMoments *moments;          /* scratch, which scales can share */
    float *map_row;                /* scratch, or NULL if this scale draws no map */
    FoveaMap *maps;                /* of the current frame */
} SsimScale;

/*
 * Completes a scale whose size, `with_` members and moments are set. Sets arena->failed on failure.
 */
void fovea_ssim_scale_init(SsimScale *scale, const MetricSetup *setup, Arena *arena);

/* Call this once row y is in all the rings. `sums` has an entry for each rendition. */
void fovea_ssim_scale_add_row(const SsimScale *scale, int y, SsimSums *sums);

/* Rounded to single precision, as libvmaf's is. */
double fovea_ssim_mean(const SsimSums *sums, int term, int width, int height);

/* Converts the score to decibels if the variant's options ask for that. */
double fovea_ssim_final_score(const MetricSetup *setup, int variant, double score);

void fovea_ssim_add_map_layer(FoveaMap *map, int width, int height);

#endif
