/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/rows_dsp.h"

#include "base/util.h"

static void unpack_strided_8bit(int16_t *row, const uint8_t *source, int width, int step)
{
    for (int x = 0; x < width; x++)
        row[x] = (int16_t)((source[x * step] << 8) - SAMPLE_CENTRE);
}

static void unpack_strided_16bit(int16_t *row, const uint16_t *source, int width, int depth,
                                 int shift, int step)
{
    const int largest = (1 << depth) - 1;

    for (int x = 0; x < width; x++)
        row[x] =
            (int16_t)((MIN(source[x * step] >> shift, largest) << (16 - depth)) - SAMPLE_CENTRE);
}

static void unpack_8bit(int16_t *row, const uint8_t *source, int width)
{
    unpack_strided_8bit(row, source, width, 1);
}

static void unpack_16bit(int16_t *row, const uint16_t *source, int width, int depth, int shift)
{
    unpack_strided_16bit(row, source, width, depth, shift, 1);
}

const RowsDsp fovea_rows_dsp_c = { unpack_8bit, unpack_16bit, unpack_strided_8bit,
                                   unpack_strided_16bit };
