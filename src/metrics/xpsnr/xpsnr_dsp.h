/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * XPSNR's kernels. Each adds a strip of rows, in the format of rows.h, to the sums of the blocks
 * that it crosses.
 */
#ifndef FOVEA_METRICS_XPSNR_XPSNR_DSP_H
#define FOVEA_METRICS_XPSNR_XPSNR_DSP_H

#include "base/cpu.h"
#include "shaders/quality/xpsnr.h"

enum {
    XPSNR_MAX_STRIP = 12,  /* rows */
    XPSNR_MAX_BLOCK = 728, /* at FOVEA_MAX_SIDE on both sides */
};

typedef struct XpsnrStrip {
    int width, rows; /* for activity, `rows` is a multiple of the cell's side */
    int block;       /* the blocks' width */
    int depth;
    int cell, order;
} XpsnrStrip;

typedef struct XpsnrDsp {
    void (*error)(uint64_t *sums, const int16_t *const *reference, const int16_t *const *distorted,
                  const XpsnrStrip *strip);
    /* `rows` starts a cell above the strip, and ends a cell below it. */
    void (*spatial)(XpsnrActivity *sums, const int16_t *const *rows, const XpsnrStrip *strip);
    /* frames[t] has the rows of the frame t earlier, up to the order. */
    void (*temporal)(XpsnrActivity *sums, const int16_t *const *const *frames,
                     const XpsnrStrip *strip);
} XpsnrDsp;

DECLARE_DSP(XpsnrDsp, fovea_xpsnr_dsp);

#endif
