/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The signature kernels. Rows have the format of rows.h, and may be read ROW_SLACK past the end. */
#ifndef FOVEA_IMAGE_SIGNATURE_DSP_H
#define FOVEA_IMAGE_SIGNATURE_DSP_H

#include "base/cpu.h"
#include "shaders/common/signature_math.h"

typedef struct SignatureDsp {
    /* The sum of both rows over each cell. */
    void (*sum_cells)(int32_t *sums, const int16_t *upper, const int16_t *lower, int width);

    /* The sum of the squared differences, at most FOVEA_MAX_SIDE of them. */
    uint64_t (*energy)(const int16_t *a, const int16_t *b, int count);

    /* `count` is a multiple of SIGNATURE_COLUMNS, and the result must fit. */
    int32_t (*dot)(const int16_t *a, const int16_t *b, int count);
} SignatureDsp;

DECLARE_DSP(SignatureDsp, fovea_signature_dsp);

#endif
