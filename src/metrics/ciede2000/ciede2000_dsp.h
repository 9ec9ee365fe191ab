/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CIEDE2000's kernels. They process part of a row, so that their floats stay in the L1 cache. */
#ifndef FOVEA_METRICS_CIEDE2000_CIEDE2000_DSP_H
#define FOVEA_METRICS_CIEDE2000_CIEDE2000_DSP_H

#include "base/cpu.h"
#include "base/util.h"

enum {
    CIEDE_COLUMNS = 256
};

/* The members of ciede2000_math.h's Lab, for each column. */
typedef struct LabRow {
    _Alignas(FOVEA_ALIGNMENT) float lightness[CIEDE_COLUMNS];
    float a[CIEDE_COLUMNS], b[CIEDE_COLUMNS], chroma[CIEDE_COLUMNS];
} LabRow;

typedef struct CiedeDsp {
    /* From `count` columns of Y, Cb and Cr rows of rows.h, starting at luma column x. */
    void (*to_lab)(LabRow *lab, const int16_t *const *rows, int log2_chroma_width, int x,
                   int count);

    /* Adds each pixel's colour difference to its entry of `columns`. */
    void (*add_difference)(float *columns, const LabRow *reference, const LabRow *distorted,
                           int count);
} CiedeDsp;

DECLARE_DSP(CiedeDsp, fovea_ciede2000_dsp);

#endif
