/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/floats_resize.h"

#include <math.h>

#include "image/rows.h"

const char *const fovea_resize_methods[] = { "nearest", "bilinear", "bicubic", "lanczos4", NULL };

enum {
    LANCZOS_LOBES = RESIZE_MAX_TAPS / 2
};

/* Keys' cubic, with a slope of -0.75 at a distance of 1. */
static float cubic(float distance)
{
    if (distance < 1)
        return (1.25F * distance - 2.25F) * distance * distance + 1;
    return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.75F : 0;
}

static float lanczos(float distance)
{
    const double angle = M_PI * distance;

    if (distance == 0 || distance >= LANCZOS_LOBES)
        return distance == 0 ? 1 : 0;
    return (float)(LANCZOS_LOBES * sin(angle) * sin(angle / LANCZOS_LOBES) / (angle * angle));
}

ResizeTaps fovea_resize_taps(ResizeMethod method, int input_size, int size, int output)
{
    const float ratio = (float)input_size / (float)size;
    const float position = (float)((output + 0.5) * ratio - 0.5), floored = floorf(position);

    if (method == RESIZE_NEAREST)
        return (ResizeTaps){ 1, { MIN((int)((float)output * ratio), input_size - 1) }, { 1 } };
    if (method == RESIZE_BILINEAR) {
        /* Before the first sample, libvmaf measures from the mirrored one, and so extrapolates. */
        const int before = mirror((int)floored, input_size);
        const float beyond = position - (float)before;

        return (ResizeTaps){ 2,
                             { before, mirror((int)ceilf(position), input_size) },
                             { 1 - beyond, beyond } };
    }
    ResizeTaps taps = { .count = method == RESIZE_BICUBIC ? 4 : RESIZE_MAX_TAPS };

    for (int i = 0; i < taps.count; i++) {
        const int offset = i - (taps.count - 1) / 2;
        const float distance = fabsf((float)offset - (position - floored));

        taps.index[i] = mirror((int)floored + offset, input_size);
        taps.weight[i] = method == RESIZE_BICUBIC ? cubic(distance) : lanczos(distance);
    }
    return taps;
}

static ResizeTaps *new_axis(Arena *arena, ResizeMethod method, int input_size, int size)
{
    ResizeTaps *axis = ARENA_NEW(arena, ResizeTaps, size);

    for (int i = 0; axis && i < size; i++)
        axis[i] = fovea_resize_taps(method, input_size, size, i);
    return axis;
}

void fovea_resizer_init(Resizer *resizer, Arena *arena, ResizeMethod method, int input_width,
                        int input_height, double factor)
{
    const int width = resized_side(input_width, factor),
              height = resized_side(input_height, factor);

    *resizer = (Resizer){ method, width, height, new_axis(arena, method, input_width, width),
                          new_axis(arena, method, input_height, height) };
}

int fovea_resizer_is_ready(const Resizer *resizer, int y, int available)
{
    for (int i = 0; y < resizer->height && i < resizer->rows[y].count; i++)
        if (resizer->rows[y].index[i] >= available)
            return 0;
    return y < resizer->height;
}

/* Each input gets the rounded product of its two weights, so this is not done in two passes. */
void fovea_resize_row(float *out, const Resizer *resizer, const FloatRing *input, int y)
{
    const ResizeTaps *down = &resizer->rows[y];
    const float *rows[RESIZE_MAX_TAPS];

    for (int j = 0; j < down->count; j++)
        rows[j] = float_slot(input, down->index[j]);
    for (int x = 0; x < resizer->width; x++) {
        const ResizeTaps *along = &resizer->columns[x];
        float sum = 0, total_weight = 0;

        for (int j = 0; j < down->count; j++) {
            for (int i = 0; i < along->count; i++) {
                const float weight = along->weight[i] * down->weight[j];

                sum += rows[j][along->index[i]] * weight;
                total_weight += weight;
            }
        }
        out[x] = resizer->method == RESIZE_LANCZOS ? sum / total_weight : sum;
    }
}
