/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "infer/resize.h"

#include <math.h>

static double weight_at(ResizeFilter filter, double distance)
{
    const double a = -0.75, x = fabs(distance);

    if (filter != FILTER_BICUBIC)
        return MAX(1 - x, 0);
    if (x <= 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

Taps fovea_taps_make(Arena *arena, ResizeFilter filter, int input_size, int size, Sampling sampling)
{
    const double stretch = filter == FILTER_ANTIALIASED ? MAX(sampling.step, 1) : 1;
    const double radius = filter == FILTER_BICUBIC ? 2 : stretch;
    Taps taps = { (int)ceil(2 * radius), size, .pitch = ALIGN_UP(size, INFER_SLACK) };

    taps.indices = ARENA_NEW(arena, int32_t, (size_t)taps.count * taps.pitch);
    taps.weights = ARENA_NEW(arena, float, (size_t)taps.count *taps.pitch);
    for (int i = 0; i < size && !arena->failed; i++) {
        const double centre = sampling.first + i * sampling.step;
        const int first = (int)floor(centre - radius) + 1;
        double sum = 0;

        for (int t = 0; t < taps.count; t++)
            sum += weight_at(filter, (first + t - centre) / stretch);
        for (int t = 0; t < taps.count; t++) {
            taps.indices[t * taps.pitch + i] = CLAMP(first + t, 0, input_size - 1);
            taps.weights[t * taps.pitch + i] =
                (float)(weight_at(filter, (first + t - centre) / stretch) / sum);
        }
    }
    return taps;
}
