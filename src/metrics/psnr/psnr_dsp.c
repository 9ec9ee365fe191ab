/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/psnr/psnr_dsp.h"

static uint64_t square(int64_t difference)
{
    return difference * difference;
}

static uint64_t sse_8bit(const uint8_t *a, ptrdiff_t a_stride, const uint8_t *b, ptrdiff_t b_stride,
                         int width, int height)
{
    uint64_t sum = 0;

    for (int y = 0; y < height; y++) {
        uint32_t row_sum = 0;

        for (int x = 0; x < width; x++)
            row_sum += square(a[y * a_stride + x] - b[y * b_stride + x]);
        sum += row_sum;
    }
    return sum;
}

static uint64_t sse_16bit(const int16_t *a, const int16_t *b, int width)
{
    uint64_t sum = 0;

    for (int x = 0; x < width; x++)
        sum += square(a[x] - b[x]);
    return sum;
}

const PsnrDsp fovea_psnr_dsp_c = { sse_8bit, sse_16bit };
