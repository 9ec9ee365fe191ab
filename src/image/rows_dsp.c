#include "image/rows_dsp.h"

#include "base/util.h"

static void unpack_bytes(int16_t *row, const uint8_t *source, int width)
{
    for (int x = 0; x < width; x++)
        row[x] = (int16_t)((source[x] << 8) - SAMPLE_CENTRE);
}

static void unpack_words(int16_t *row, const uint16_t *source, int width, int depth, int shift)
{
    const int largest = (1 << depth) - 1;

    for (int x = 0; x < width; x++)
        row[x] = (int16_t)((MIN(source[x] >> shift, largest) << (16 - depth)) - SAMPLE_CENTRE);
}

const RowsDsp fovea_rows_dsp_c = { unpack_bytes, unpack_words };
