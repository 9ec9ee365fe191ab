/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PSNR-HVS's kernels. Each lane holds a block of its own, so nothing is ever transposed. */
#ifndef FOVEA_METRICS_PSNR_HVS_PSNR_HVS_DSP_H
#define FOVEA_METRICS_PSNR_HVS_PSNR_HVS_DSP_H

#include "base/cpu.h"
#include "shaders/quality/psnr_hvs_block.h"

enum {
    HVS_GROUP = 16,     /* blocks at a time */
    HVS_MAX_DEPTH = 12, /* beyond it the transform would overflow */
};

typedef struct HvsGroup {
    _Alignas(FOVEA_ALIGNMENT) float coefficients[HVS_AREA][HVS_GROUP];
    float masking[HVS_GROUP];
} HvsGroup;

typedef struct HvsDsp {
    /* Takes `count` blocks from HVS_SIDE rows of rows.h. The first starts at column x. */
    void (*analyse)(HvsGroup *group, const int16_t *const *rows, int x, int count, int depth,
                    const HvsWeights *weights);

    /* Adds each block's weighted squared error to its entry of `columns`. */
    void (*compare)(float *columns, const HvsGroup *reference, const HvsGroup *distorted, int count,
                    const HvsWeights *weights);
} HvsDsp;

DECLARE_DSP(HvsDsp, fovea_psnr_hvs_dsp);

#endif
