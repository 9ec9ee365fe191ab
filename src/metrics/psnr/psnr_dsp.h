/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PSNR's kernels: sums of squared differences. Only `width` samples of a row are read. */
#ifndef FOVEA_METRICS_PSNR_PSNR_DSP_H
#define FOVEA_METRICS_PSNR_PSNR_DSP_H

#include "image/rows.h"

typedef struct PsnrDsp {
    /* Reads at most ROW_BAND rows directly from the pictures. */
    uint64_t (*sse_8bit)(const uint8_t *a, ptrdiff_t a_stride, const uint8_t *b, ptrdiff_t b_stride,
                         int width, int height);
    /* Reads one row in the format of rows.h. */
    uint64_t (*sse_16bit)(const int16_t *a, const int16_t *b, int width);
} PsnrDsp;

DECLARE_DSP(PsnrDsp, fovea_psnr_dsp);

#endif
