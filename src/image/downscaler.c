/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/downscaler.h"

Taps fovea_taps_merge(const Tap *taps, int count, Arena *arena)
{
    Taps merged = { taps[0].index, taps[0].index + 1, NULL };

    for (int i = 1; i < count; i++) {
        merged.first = MIN(merged.first, taps[i].index);
        merged.end = MAX(merged.end, taps[i].index + 1);
    }
    merged.weights = ARENA_NEW(arena, float, merged.end - merged.first);
    for (int i = 0; merged.weights && i < count; i++)
        merged.weights[taps[i].index - merged.first] += (float)taps[i].weight;
    return merged;
}

void fovea_downscaler_init(Downscaler *downscaler, Arena *arena, const Taps *taps, int width,
                           int height, FoveaCpuLevel cpu)
{
    *downscaler = (Downscaler){
        .dsp = DSP_FOR_LEVEL(fovea_floats_dsp, cpu), .taps = taps, .width = width, .height = height
    };
    fovea_float_ring_init(&downscaler->pending, arena, width, DOWNSCALER_PENDING_ROWS, 0);
}

static float *add_band(const Downscaler *downscaler, int output, const RowRing *ring, int begin,
                       int end)
{
    const Taps *taps = &downscaler->taps[output];
    const int first = MAX(begin, taps->first), count = MIN(end, taps->end) - first;
    float *sums = float_slot(&downscaler->pending, output);
    const int16_t *rows[ROW_BAND];

    ring_rows(ring, first, count, rows);
    downscaler->dsp->add_rows(sums, rows, taps->weights + (first - taps->first), count,
                              downscaler->width, first == taps->first);
    return sums;
}

float *fovea_downscaler_next(Downscaler *downscaler, const RowRing *ring, int begin, int end)
{
    if (downscaler->done < downscaler->height && downscaler->taps[downscaler->done].end <= end)
        return add_band(downscaler, downscaler->done++, ring, begin, end);
    for (int y = downscaler->done; y < downscaler->height && downscaler->taps[y].first < end; y++)
        add_band(downscaler, y, ring, begin, end);
    return NULL;
}
