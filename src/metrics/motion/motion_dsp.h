/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Motion's kernel. */
#ifndef FOVEA_METRICS_MOTION_MOTION_DSP_H
#define FOVEA_METRICS_MOTION_MOTION_DSP_H

#include "image/rows.h"
#include "image/window.h"
#include "shaders/quality/motion_math.h"

enum {
    MOTION_STRIP_ROWS = ROW_BAND,
    MOTION_INPUT_ROWS = MOTION_STRIP_ROWS + 2 * MOTION_RADIUS,
};

static const Window motion_window = { MOTION_RADIUS, { MOTION_TAPS } };

typedef struct MotionDsp {
    /*
     * Blurs earlier minus later, and sums the magnitudes over a strip of at most MOTION_STRIP_ROWS.
     * Each picture gives MOTION_INPUT_ROWS rows, from MOTION_RADIUS above the strip. The sum is in
     * 8-bit code values with 8 fraction bits.
     */
    uint64_t (*difference)(const int16_t *const *earlier, const int16_t *const *later, int width,
                           int height);
} MotionDsp;

DECLARE_DSP(MotionDsp, fovea_motion_dsp);

#endif
