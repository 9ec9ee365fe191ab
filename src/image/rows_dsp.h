/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels that convert a row to the format of rows.h. They touch exactly `width` samples. */
#ifndef FOVEA_IMAGE_ROWS_DSP_H
#define FOVEA_IMAGE_ROWS_DSP_H

#include <stdint.h>

#include "base/cpu.h"

enum {
    SAMPLE_CENTRE = 1 << 15,
    /* The prefetch distance. Source frames are rarely in the L1 or L2 cache. */
    PREFETCH_BYTES = 4096,
};

typedef struct RowsDsp {
    void (*unpack_8bit)(int16_t *row, const uint8_t *source, int width);
    /* Drops `shift` low bits, and clamps samples that exceed the bit depth. */
    void (*unpack_16bit)(int16_t *row, const uint16_t *source, int width, int depth, int shift);
    /* The same two for interleaved components, whose samples are `step` apart. */
    void (*unpack_strided_8bit)(int16_t *row, const uint8_t *source, int width, int step);
    void (*unpack_strided_16bit)(int16_t *row, const uint16_t *source, int width, int depth,
                                 int shift, int step);
} RowsDsp;

DECLARE_DSP(RowsDsp, fovea_rows_dsp);

#endif
