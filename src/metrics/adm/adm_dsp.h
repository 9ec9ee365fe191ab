/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * ADM's kernels. Each takes rows and a range of columns, end excluded. A kernel may read and write
 * anything within ADM_SLACK entries of that range, and only the range counts toward a sum.
 */
#ifndef FOVEA_METRICS_ADM_ADM_DSP_H
#define FOVEA_METRICS_ADM_ADM_DSP_H

#include "base/cpu.h"
#include "shaders/quality/adm_math.h"

enum {
    ADM_SLACK = 64
};

#define ADM_COS2_LIMIT ((double)ADM_COS2_MANTISSA / (1 << ADM_COS2_BITS))

typedef struct AdmRange {
    int begin, end;
} AdmRange;

typedef struct AdmDetail {
    int32_t *band[ADM_BANDS];
} AdmDetail;

/* A row of the distorted picture's detail bands, compared with the reference's. */
typedef struct AdmMatch {
    AdmDetail distorted;
    AdmDetail restored; /* the reference's detail, scaled by how much of it survives: 0 to 1 */
    int32_t *aligned;   /* -1 where both point the same way within a degree, or else 0 */
} AdmMatch;

typedef struct AdmWeights {
    int scale;
    /* Contrast sensitivity, with 21, 21 and 23 fraction bits at scale 0, and 32 at the others. */
    int32_t factor[ADM_BANDS];
    double gain_limit;
    int parts; /* 1, or ADM_PARTS to measure the additive part too */
} AdmWeights;

/* One weighted row. The last two are sums over the masker's bands. */
typedef struct AdmWeighted {
    AdmDetail signal; /* magnitudes */
    int32_t *spread;  /* what a position adds to the threshold of all nine around it */
    int32_t *centre;  /* what it adds to its own, on top of that */
} AdmWeighted;

typedef struct AdmDsp {
    /* The wavelet transform of a picture (rows.h): vertical, then horizontal on both results. */
    void (*picture_vertical)(int16_t *low, int16_t *high, const int16_t *const *rows,
                             AdmRange range);
    void (*picture_horizontal)(int32_t *approx, const AdmDetail *detail, const int16_t *low,
                               const int16_t *high, AdmRange range);
    /*
     * The same for the approximation band of the previous scale. `shift` is 15 or 16, or 0 for the
     * vertical pass over scale 0's band, whose values fit in 16 bits.
     */
    void (*band_vertical)(int32_t *low, int32_t *high, const int32_t *const *rows, int shift,
                          AdmRange range);
    void (*band_horizontal)(int32_t *approx, const AdmDetail *detail, const int32_t *low,
                            const int32_t *high, int shift, AdmRange range);

    /* Fills in `restored` for a gain limit of 1. `with_gain` also fills in `aligned`. */
    void (*match)(const AdmMatch *match, const AdmDetail *reference, int with_gain, AdmRange range);

    /*
     * Splits the distorted detail into its restored and additive parts, and weights them. `out` has
     * a row for each part that is measured.
     */
    void (*weigh)(const AdmWeighted *out, const AdmMatch *match, const AdmWeights *weights,
                  AdmRange range);

    /*
     * Sums, for each band, the cubes of the excess over the threshold. rows[1] is the current row,
     * between its two neighbours. `spread` is read one column past the range.
     */
    void (*masked_energy)(uint64_t *sums, const AdmWeighted *const *rows, int scale,
                          const AdmCube *cubes, AdmRange range);

    /* For each band, the cubes of the magnitudes. */
    void (*energy)(uint64_t *sums, const AdmDetail *detail, const AdmCube *cube, AdmRange range);
} AdmDsp;

DECLARE_DSP(AdmDsp, fovea_adm_dsp);

/* The exact angle test at one position. Vector code calls it where its estimate is ambiguous. */
static inline int adm_is_aligned(const AdmDetail *reference, const AdmDetail *distorted, int x)
{
    const int64_t rh = reference->band[ADM_H][x], rv = reference->band[ADM_V][x];
    const int64_t dh = distorted->band[ADM_H][x], dv = distorted->band[ADM_V][x];
    const double dot = (float)(rh * dh + rv * dv);
    const double reference_square = (float)(rh * rh + rv * rv);
    const double distorted_square = (float)(dh * dh + dv * dv);

    return dot >= 0 && dot * dot >= ADM_COS2_LIMIT * reference_square * distorted_square;
}

#endif
