/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Smooths depth over time. A network's scale flickers from frame to frame, so the static parts of
 * the picture first give the change in scale, which is damped everywhere. Each static pixel is then
 * averaged with its past, unless its depth has really changed. A cut starts afresh.
 */
#include <math.h>
#include <string.h>

#include "infer/depth.h"

#define MAX_LUMA_CHANGE                                                                            \
    0.06F                      /* of the full range; a pixel that changes this much is not static  \
                                */
#define MAX_DEPTH_CHANGE 0.25F /* relative */
#define MIN_STATIC       0.1   /* a fraction of the picture; less means a cut */
#define MIN_CORRELATION  0.5   /* with the previous picture */

/* Weighted sums of two maps, a and b. */
typedef struct Moments {
    double weight, a, b, aa, bb, ab;
} Moments;

ALWAYS_INLINE void add_pair(Moments *m, double weight, double a, double b)
{
    m->weight += weight;
    m->a += weight * a;
    m->b += weight * b;
    m->aa += weight * a * a;
    m->bb += weight * b * b;
    m->ab += weight * a * b;
}

/* Turns the sums into means, variances and the covariance. */
static Moments central(Moments m)
{
    const double a = m.a / m.weight, b = m.b / m.weight;

    return (Moments){
        m.weight, a, b, m.aa / m.weight - a * a, m.bb / m.weight - b * b, m.ab / m.weight - a * b
    };
}

/* The input's green stands in for the luma. A cell's two corners reduce the noise. */
int fovea_depth_track_picture(FoveaInfer *infer, int has_previous)
{
    const Input *in = infer->inputs;
    const Maps *m = &infer->maps;
    const float *green = in->tensor + ((size_t)in->height + in->area.y) * in->width + in->area.x;
    const float to_unit = 0.5F / in->transform.gains[1],
                across = (float)in->area.width / (float)m->width;
    float *luma = m->planes[MAP_LUMA], *stillness = m->planes[MAP_STILLNESS];
    Moments sums = { 0 };
    double still = 0;

    for (int y = 0, at = 0; y < m->height; y++) {
        const float *upper = green +
                             (size_t)((4 * y + 1) * in->area.height / (4 * m->height)) * in->width,
                    *lower = green +
                             (size_t)((4 * y + 3) * in->area.height / (4 * m->height)) * in->width;

        for (int x = 0; x < m->width; x++, at++) {
            const float value = to_unit * (upper[(int)(((float)x + 0.25F) * across)] +
                                           lower[(int)(((float)x + 0.75F) * across)]);

            stillness[at] = MAX(1 - fabsf(value - luma[at]) / MAX_LUMA_CHANGE, 0);
            still += stillness[at];
            add_pair(&sums, 1, value, luma[at]);
            luma[at] = value;
        }
    }
    const Moments c = central(sums);
    const int is_flat = MAX(c.aa, c.bb) < MAX_LUMA_CHANGE * MAX_LUMA_CHANGE / 16;

    return has_previous && still > MIN_STATIC * map_size(m) &&
           (is_flat || c.ab > MIN_CORRELATION * sqrt(fmax(c.aa * c.bb, 0)));
}

/* Maps the values to the previous picture's scale. */
typedef struct Alignment {
    float gain, offset;
    float margin; /* inverse depth has no meaningful 0, so changes are relative to at least this */
} Alignment;

/* Inverse depth gets the previous mean and spread. Depth's mean would be that of the far pixels. */
static Alignment align(const FoveaInfer *infer)
{
    const Maps *m = &infer->maps;
    const float *values = m->planes[MAP_VALUE], *previous = m->planes[MAP_PREVIOUS];
    const int spacing = (map_size(m) / (SAMPLE_GRID * SAMPLE_GRID * 4)) | 1;
    Moments sums = { 0 };

    for (int i = 0; i < map_size(m); i += spacing) {
        const double total = is_inverse(infer) ? 1 : (double)values[i] + previous[i];

        if (values[i] > 0 && previous[i] > 0)
            add_pair(&sums, m->planes[MAP_STILLNESS][i], values[i] / total, previous[i] / total);
    }
    if (sums.weight < 1)
        return (Alignment){ 1, 0, 0 };
    const Moments c = central(sums);

    if (!is_inverse(infer) || !(MIN(c.aa / c.a / c.a, c.bb / c.b / c.b) > 1e-6))
        return (Alignment){ (float)(c.b / c.a), 0, 0 };
    const double gain = sqrt(c.bb / c.aa);

    return (Alignment){ (float)gain, (float)(c.b - gain * c.a), (float)sqrt(c.bb) };
}

void fovea_depth_smooth(FoveaInfer *infer)
{
    const Maps *m = &infer->maps;
    const float *restrict stillness = m->planes[MAP_STILLNESS], inertia = (float)inertia_of(infer);
    float *restrict values = m->planes[MAP_VALUE], *restrict previous = m->planes[MAP_PREVIOUS];
    const Alignment a = align(infer);

    for (int i = 0, size = inertia > 0 ? map_size(m) : 0; i < size; i++) {
        const float aligned = a.gain * values[i] + a.offset, change = previous[i] - aligned;
        const float likeness = 1 - fabsf(change) / (MAX_DEPTH_CHANGE * MAX(previous[i], a.margin));
        const float weight = previous[i] > 0 && likeness > 0 ? stillness[i] * likeness : 0;
        const float smoothed = values[i] + inertia * (aligned + weight * change - values[i]);

        values[i] = values[i] > 0 ? MAX(smoothed, 0) : values[i];
    }
    memcpy(previous, values, map_size(m) * sizeof(*values));
}
