/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/reducer.h"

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

void fovea_reducer_init(Reducer *reducer, Arena *arena, const Taps *taps, int width, int height,
                        FoveaCpuLevel cpu)
{
    *reducer = (Reducer){
        .dsp = DSP_FOR_LEVEL(fovea_floats_dsp, cpu), .taps = taps, .width = width, .height = height
    };
    fovea_float_ring_init(&reducer->open, arena, width, REDUCER_OPEN_ROWS, 0);
}

static float *add_band(const Reducer *reducer, int output, const RowRing *ring, int begin, int end)
{
    const Taps *taps = &reducer->taps[output];
    const int first = MAX(begin, taps->first), count = MIN(end, taps->end) - first;
    float *sums = float_slot(&reducer->open, output);
    const int16_t *rows[ROW_BAND];

    ring_rows(ring, first, count, rows);
    reducer->dsp->add_rows(sums, rows, taps->weights + (first - taps->first), count, reducer->width,
                           first == taps->first);
    return sums;
}

float *fovea_reducer_next(Reducer *reducer, const RowRing *ring, int begin, int end)
{
    if (reducer->done < reducer->height && reducer->taps[reducer->done].end <= end)
        return add_band(reducer, reducer->done++, ring, begin, end);
    for (int y = reducer->done; y < reducer->height && reducer->taps[y].first < end; y++)
        add_band(reducer, y, ring, begin, end);
    return NULL;
}
