/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of SSIM and MS-SSIM. Their floats are 8-bit code values, whatever the depth. */
#ifndef FOVEA_METRICS_SSIM_SSIM_DSP_H
#define FOVEA_METRICS_SSIM_SSIM_DSP_H

#include "image/floats_dsp.h"
#include "shaders/quality/ssim_window.h"

typedef struct SsimDsp {
    /* From a row of rows.h. */
    void (*convert)(float *out, const int16_t *row, int width);

    /*
     * The means of square boxes that lie side by side. `sums` are their columns' sums, in the units
     * of rows.h.
     */
    void (*average)(float *out, const float *sums, int side, int count);

    /* MS-SSIM's low pass: down 2 * HALVING_RADIUS + 1 rows, and then at every second column. */
    void (*halve_vertical)(float *out, const float *const *rows, int width);
    void (*halve_horizontal)(float *out, const float *row, int count);

    /* Both add `count` columns of a tile's rows `begin` to `end` to the column sums from x on. */
    void (*add_product)(float *const *columns, const BlurMoments *moments, int x, int count,
                        int begin, int end);
    void (*add_factors)(float *const *columns, const BlurMoments *moments, int x, int count,
                        int begin, int end);
} SsimDsp;

DECLARE_DSP(SsimDsp, fovea_ssim_dsp);

#endif
