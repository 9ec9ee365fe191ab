/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SSIMULACRA 2's kernels. A picture's row is three float rows. */
#ifndef FOVEA_METRICS_SSIMULACRA2_SSIMULACRA2_DSP_H
#define FOVEA_METRICS_SSIMULACRA2_SSIMULACRA2_DSP_H

#include "image/floats_dsp.h"
#include "image/plane.h"
#include "shaders/quality/ssimulacra2_terms.h"

/* The moments of one channel of the reference x and the distorted picture y. */
typedef struct SsimulacraMoments {
    BlurTile x, y, sum_of_squares, squared_difference;
} SsimulacraMoments;

typedef struct SsimulacraDsp {
    void (*to_light)(float *const *rgb, const int16_t *const *rows,
                     const LightConversion *conversion, int width);
    void (*to_xyb)(float *const *xyb, float *const *rgb, int width);

    /* The means of `count` groups of 2x2. */
    void (*halve)(float *out, const float *upper, const float *lower, int count);

    /*
     * Both add `count` columns of a tile's rows `begin` to `end` to column sums, from column x on.
     * `reference` and `distorted` are those rows before the blur.
     */
    void (*add_structure)(float *const *columns, const SsimulacraMoments *moments, int x, int count,
                          int begin, int end);
    void (*add_edges)(float *const *columns, const SsimulacraMoments *moments,
                      const float *const *reference, const float *const *distorted, int x,
                      int count, int begin, int end);
} SsimulacraDsp;

DECLARE_DSP(SsimulacraDsp, fovea_ssimulacra2_dsp);

#endif
