/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The resampler's kernels. Samples are in the format of rows.h. Results are rounded to `depth` bits
 * and clamped. Kernels may read and write RESAMPLE_SLACK samples past the end of a row.
 */
#ifndef FOVEA_IMAGE_RESAMPLER_DSP_H
#define FOVEA_IMAGE_RESAMPLER_DSP_H

#include "base/cpu.h"
#include "shaders/common/resample.h"

enum {
    RESAMPLE_SLACK = 64,
    RESAMPLE_MAX_PAIRS = 48, /* Lanczos from FOVEA_MAX_SIDE to 1024 */
};

/* Output i is the sum of its weights times the inputs from positions[i] on, plus the offset. */
typedef struct ResampleAxis {
    int input_size, size;
    int pairs;          /* of taps; 0 for an axis that is left alone */
    int32_t *positions; /* inputs outside the plane are mirrored */
    uint32_t *weights;  /* [pair][stride], with the earlier tap in the low half */
    int stride;         /* both tables have this many outputs: the last one is repeated */
    int offset;         /* in units of a weight times a sample */
    int max_step;       /* from one position to the next */
    int period;         /* 1 or 2 if positions and weights repeat after so many outputs, or 0 */
} ResampleAxis;

typedef struct ResamplerDsp {
    /* `row` has mirrored margins of 2 * axis->pairs samples. */
    void (*horizontal)(int16_t *out, const int16_t *row, const ResampleAxis *axis, int depth);
    /* Computes output row y from 2 * axis->pairs input rows. */
    void (*vertical)(int16_t *out, const int16_t *const *rows, const ResampleAxis *axis, int y,
                     int depth, int width);
    /* Undoes the centring. */
    void (*store)(uint16_t *out, const int16_t *row, int width);
} ResamplerDsp;

DECLARE_DSP(ResamplerDsp, fovea_resampler_dsp);

#endif
