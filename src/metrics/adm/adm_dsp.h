/*
 * ADM's kernels. Each takes rows and a range of columns, end excluded. A kernel may read and write
 * anything within ADM_SLACK entries of that range, and only the range counts toward a sum.
 */
#ifndef FOVEA_METRICS_ADM_ADM_DSP_H
#define FOVEA_METRICS_ADM_ADM_DSP_H

#include "base/cpu.h"
#include "base/util.h"

enum {
    ADM_SCALES = 4,
    ADM_TAPS = 4, /* output i is made of inputs 2i - 1 to 2i + 2 */
    ADM_SLACK = 64,
    ADM_PICTURE_SHIFT = 16, /* of both passes at scale 0 */
    ADM_RATIO_BITS = 15,
};

/* The four-tap Daubechies pair, with 15 fraction bits: low pass, then high pass. */
static const int adm_wavelet[2][ADM_TAPS] = {
    { 15826, 27411, 7345, -4240 },
    { -4240, -7345, 27411, -15826 },
};

/* cos^2 of one degree, in binary32. */
#define ADM_COS2_LIMIT (16772106.0 / (1 << 24))

enum {
    ADM_H,
    ADM_V,
    ADM_D,
    ADM_BANDS
};

typedef struct AdmRange {
    int begin, end;
} AdmRange;

typedef struct AdmDetail {
    int32_t *band[ADM_BANDS];
} AdmDetail;

/* A row of the distorted picture's detail, set against the reference's. */
typedef struct AdmMatch {
    AdmDetail distorted;
    AdmDetail restored; /* the reference's detail, scaled by how much of it survives: 0 to 1 */
    int32_t *aligned;   /* -1 where both point the same way within a degree, or else 0 */
} AdmMatch;

/* Which part of the distorted detail is measured, the other being the masker. */
enum {
    ADM_RESTORED,
    ADM_ADDITIVE,
    ADM_PARTS
};

typedef struct AdmWeights {
    int scale;
    int32_t factor[ADM_BANDS]; /* contrast sensitivity: 21, 21 and 23 fraction bits at scale 0, */
                               /* and 32 at the others */
    double gain_limit;
    int parts; /* how many of them are measured */
} AdmWeights;

/* Fixed-point constants of the weighting. Scale 0 has its own. */
enum {
    ADM_WEIGHT_SHIFT = 28,
    ADM_THIRTIETH = 143165577, /* of 2^32 */
    ADM_FIFTEENTH = 286331153,
    ADM_FINE_FRACTION_BITS = 12,
    ADM_FINE_THIRTIETH = 4369, /* of 2^17, since the masker is left with 5 fraction bits fewer */
    ADM_FINE_FIFTEENTH = 2 * ADM_FINE_THIRTIETH,
};
static const int adm_fine_masker_shift[ADM_BANDS] = { 15, 15, 17 };
static const int adm_fine_masker_bias[ADM_BANDS] = { 1 << 14, 1 << 14, (1 << 16) - 1 };
static const int adm_fine_threshold_shift[ADM_BANDS] = { 10, 10, 12 };

/* One weighted row. The last two are sums over the masker's bands. */
typedef struct AdmWeighted {
    AdmDetail signal; /* magnitudes */
    int32_t *spread;  /* what a position adds to the threshold of all nine around it */
    int32_t *centre;  /* what it adds to its own, on top of that */
} AdmWeighted;

/* The cube of e is ((e * e + square_bias) >> square_shift) * e, rounded by cube_shift. */
typedef struct AdmCube {
    uint64_t square_bias;
    int square_shift, cube_shift;
} AdmCube;

typedef struct AdmDsp {
    /* The transform of a picture (rows.h), down the columns and then along both results. */
    void (*picture_down)(int16_t *low, int16_t *high, const int16_t *const *rows, AdmRange range);
    void (*picture_along)(int32_t *smooth, const AdmDetail *detail, const int16_t *low,
                          const int16_t *high, AdmRange range);
    /* The same for the smooth band of the scale before. `shift` is 0, 15 or 16. */
    void (*band_down)(int32_t *low, int32_t *high, const int32_t *const *rows, int shift,
                      AdmRange range);
    void (*band_along)(int32_t *smooth, const AdmDetail *detail, const int32_t *low,
                       const int32_t *high, int shift, AdmRange range);

    /* Fills in `restored` as at a gain limit of 1; and `with_gain`, `aligned` for higher limits. */
    void (*match)(const AdmMatch *match, const AdmDetail *reference, int with_gain, AdmRange range);

    /* Splits the distorted detail into its restored and additive parts, and weights them. */
    /* `out` has a row for each part that is measured. */
    void (*weigh)(const AdmWeighted *out, const AdmMatch *match, const AdmWeights *weights,
                  AdmRange range);

    /* For each band, the cubes of what exceeds the threshold. rows[1] is the row, between the */
    /* one above and the one below, whose `spread` is read one column past the range. */
    void (*masked_energy)(uint64_t *sums, const AdmWeighted *const *rows, int scale,
                          const AdmCube *cubes, AdmRange range);

    /* For each band, the cubes of the magnitudes. */
    void (*energy)(uint64_t *sums, const AdmDetail *detail, const AdmCube *cube, AdmRange range);
} AdmDsp;

DECLARE_DSP(AdmDsp, fovea_adm_dsp);

/* The direction test at one position. Vector code turns to it where its estimate is in doubt. */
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
