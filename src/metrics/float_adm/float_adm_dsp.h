/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels of floating-point ADM. Each takes rows and a range of columns, and may read and write
 * up to a vector past the range.
 */
#ifndef FOVEA_METRICS_FLOAT_ADM_FLOAT_ADM_DSP_H
#define FOVEA_METRICS_FLOAT_ADM_FLOAT_ADM_DSP_H

#include "image/floats.h"
#include "metrics/adm/adm_dsp.h"

typedef struct FloatDetail {
    float *band[ADM_BANDS];
} FloatDetail;

/* A row of one part of the distorted detail, as magnitudes weighted by contrast sensitivity. */
typedef struct FloatPart {
    FloatDetail signal;
    float *total; /* of the bands */
} FloatPart;

typedef struct FloatAdmWeights {
    float band[ADM_BANDS]; /* contrast sensitivity */
    float gain_limit;
} FloatAdmWeights;

typedef struct FloatAdmDsp {
    /* The wavelet's low and high pass down ADM_TAPS rows. */
    void (*vertical)(float *low, float *high, const float *const *rows, AdmRange range);

    /* The same along a row. Output x reads from column 2 * x - 1 on. */
    void (*horizontal)(float *low, float *high, const float *row, AdmRange range);

    /* Splits the distorted detail into ADM_PARTS parts, and weighs them. */
    void (*decouple)(const FloatPart *parts, const FloatDetail *reference,
                     const FloatDetail *distorted, const FloatAdmWeights *weights, AdmRange range);

    /* How far a signal exceeds the threshold that the totals of three rows of a masker set. */
    void (*mask)(const FloatDetail *excess, const FloatDetail *signal, const float *const *masker,
                 AdmRange range);
} FloatAdmDsp;

DECLARE_DSP(FloatAdmDsp, fovea_float_adm_dsp);

#endif
