/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sync/thumbnail_dsp.h"

static void add_row(int32_t *sums, const int16_t *row, int weight, int width)
{
    for (int x = 0; x < width; x++)
        sums[x] += row[x] * weight;
}

const ThumbnailDsp fovea_thumbnail_dsp_c = { add_row };
