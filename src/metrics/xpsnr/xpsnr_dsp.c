/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/xpsnr/xpsnr_dsp.h"

#include <stdlib.h>

static void error(uint64_t *sums, const int16_t *const *reference, const int16_t *const *distorted,
                  const XpsnrStrip *strip)
{
    for (int y = 0; y < strip->rows; y++) {
        for (int x = 0; x < strip->width; x++) {
            const int64_t difference = reference[y][x] - distorted[y][x];

            sums[x / strip->block] += difference * difference;
        }
    }
}

static int high_pass(const int16_t *const *rows, int x, int cell)
{
    int sum = 0;

    for (int i = 0; i < 3 * cell; i++)
        for (int j = 0; j < 3 * cell; j++)
            sum += xpsnr_high_pass[cell - 1][i][j] * rows[i][x + j - cell];
    return sum;
}

static void spatial(XpsnrActivity *sums, const int16_t *const *rows, const XpsnrStrip *strip)
{
    const int cell = strip->cell;

    for (int b = 0; b * strip->block < strip->width; b++) {
        const XpsnrSpan span =
            xpsnr_inside(xpsnr_block(b, strip->block, strip->width), cell, strip->width);

        for (int y = 0; y < strip->rows; y += cell)
            for (int x = span.begin; x < span.end; x += cell)
                sums[b].spatial += abs(high_pass(rows + y, x, cell));
    }
}

static void temporal(XpsnrActivity *sums, const int16_t *const *const *frames,
                     const XpsnrStrip *strip)
{
    const int cell = strip->cell, order = strip->order == 1 ? 1 : 2;

    for (int y = 0; y < strip->rows; y += cell) {
        for (int x = 0; x < strip->width; x += cell) {
            int sum = 0;

            for (int t = 0; t <= order; t++)
                for (int i = 0; i < cell * cell; i++)
                    sum += xpsnr_differences[order - 1][t] * frames[t][y + i / cell][x + i % cell];
            sums[x / strip->block].temporal += abs(sum);
        }
    }
}

const XpsnrDsp fovea_xpsnr_dsp_c = { error, spatial, temporal };
