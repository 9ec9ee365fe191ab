/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * ADM's kernels. Each takes rows and a range of columns, end excluded. A kernel may read and write
 * anything within ADM_SLACK entries of that range, and only the range counts toward a sum.
 *
 * Scale 0 has three quarters of all positions. Its values fit in 16 bits, so it has kernels of its
 * own.
 */
#ifndef FOVEA_METRICS_ADM_ADM_DSP_H
#define FOVEA_METRICS_ADM_ADM_DSP_H

#include "base/cpu.h"
#include "shaders/quality/adm_math.h"

enum {
    ADM_SLACK = 128
};

#define ADM_COS2_LIMIT ((double)ADM_COS2_MANTISSA / (1 << ADM_COS2_BITS))

typedef struct AdmRange {
    int begin, end;
} AdmRange;

/* A row of 32-bit values, each of which is 65536 times one signed word plus another. */
typedef struct AdmSplit {
    int16_t *high, *low;
} AdmSplit;

typedef struct AdmDetail16 {
    int16_t *band[ADM_BANDS];
} AdmDetail16;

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

/* The same at scale 0, where the magnitudes are not yet multiplied by their factors. */
typedef struct AdmWeighted16 {
    AdmDetail16 signal;
    uint16_t *spread, *centre;
} AdmWeighted16;

typedef struct AdmDsp {
    /*
     * The wavelet transform of a picture (rows.h): vertical, then horizontal on both results. If
     * `high` is NULL, only `low` and `approx` are made.
     */
    void (*picture_vertical)(int16_t *low, int16_t *high, const int16_t *const *rows,
                             AdmRange range);
    void (*picture_horizontal)(int16_t *approx, const AdmDetail16 *detail, const int16_t *low,
                               const int16_t *high, AdmRange range);

    /* match() and weigh() in one, then masked_energy() and energy(), for scale 0. */
    void (*weigh16)(const AdmWeighted16 *out, const AdmDetail16 *reference,
                    const AdmDetail16 *distorted, const AdmWeights *weights, AdmRange range);
    void (*masked_energy16)(uint64_t *sums, const AdmWeighted16 *const *rows,
                            const int32_t *factors, const AdmCube *cubes, AdmRange range);
    void (*energy16)(uint64_t *sums, const AdmDetail16 *detail, AdmRange range);

    /*
     * The transform of the previous scale's approximation band. The vertical pass has a `shift` of
     * 16; or of 0 for scale 0's band, which has only low words. The horizontal one has 15 or 16.
     * `filtered` is the low-pass row, then the high-pass one.
     */
    void (*band_vertical)(const AdmSplit *filtered, const AdmSplit *rows, int shift,
                          AdmRange range);
    void (*band_horizontal)(const AdmSplit *approx, const AdmDetail *detail,
                            const AdmSplit *filtered, int shift, AdmRange range);

    /* Fills in `aligned`, and `restored` for a gain limit of 1. */
    void (*match)(const AdmMatch *match, const AdmDetail *reference, AdmRange range);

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
    void (*masked_energy)(uint64_t *sums, const AdmWeighted *const *rows, const AdmCube *cubes,
                          AdmRange range);

    /* For each band, the cubes of the magnitudes. */
    void (*energy)(uint64_t *sums, const AdmDetail *detail, const AdmCube *cube, AdmRange range);
} AdmDsp;

#define ADM_DSP_TABLE                                                                              \
    {                                                                                              \
        picture_vertical, picture_horizontal, weigh16, masked_energy16, energy16, band_vertical,   \
            band_horizontal, match, weigh, masked_energy, energy                                   \
    }

DECLARE_DSP(AdmDsp, fovea_adm_dsp);

/* The exact angle test at one position. Vector code calls it where its estimate is ambiguous. */
static inline int adm_is_aligned(int64_t rh, int64_t rv, int64_t dh, int64_t dv)
{
    const double dot = (float)(rh * dh + rv * dv);
    const double reference_square = (float)(rh * rh + rv * rv);
    const double distorted_square = (float)(dh * dh + dv * dv);

    return dot >= 0 && dot * dot >= ADM_COS2_LIMIT * reference_square * distorted_square;
}

/* The same at column x of two AdmDetail or AdmDetail16. */
#define ADM_IS_ALIGNED_AT(reference, distorted, x)                                                 \
    adm_is_aligned((reference)->band[ADM_H][x], (reference)->band[ADM_V][x],                       \
                   (distorted)->band[ADM_H][x], (distorted)->band[ADM_V][x])

#endif
