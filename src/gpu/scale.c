/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gpu/scale.h"

#include <math.h>
#include <string.h>

#include "gpu/driver.h"
#include "image/scaler.h"
#include "shaders/common/scale.h"

_Static_assert(1 << SCALE_HORIZONTAL_BITS == FOVEA_SCALER_HORIZONTAL_ONE &&
                   1 << SCALE_VERTICAL_BITS == FOVEA_SCALER_VERTICAL_ONE,
               "the kernels take a FoveaScaler's weights");

/* libswscale's precision between its passes. */
enum {
    ROW_BITS = 15,
    DEEP_ROW_BITS = 19,
};

/* libswscale's bicubic filter: Mitchell-Netravali with B = 0 and C = 0.6. */
static double bicubic(double distance)
{
    const double c = 0.6, d = fabs(distance);

    if (d < 1)
        return ((2 - c) * d + (c - 3)) * d * d + 1;
    return d < 2 ? -c * (d - 1) * (d - 2) * (d - 2) : 0;
}

/*
 * The filter is widened when downscaling, and edge samples are repeated. Rounding the running sum
 * makes the weights add up to exactly `one`.
 */
static void fill_bicubic_output(uint32_t *table, const GpuScalerAxis *axis, int output, int one)
{
    const double ratio = (double)axis->input_size / axis->size, width = MAX(ratio, 1);
    const double centre = (output + 0.5) * ratio - 0.5;
    const int taps = 2 * axis->pairs, first = (int)floor(centre) - axis->pairs + 1;
    double total = 0, sum = 0;
    long given = 0;

    table[output] = MAX(first, 0);
    for (int i = first; i < first + taps; i++)
        total += bicubic((i - centre) / width);
    for (int i = first; i < first + taps; i++) {
        const int input = CLAMP(i, 0, axis->input_size - 1), tap = input - MAX(first, 0);

        sum += bicubic((i - centre) / width);
        if (i + 1 < first + taps && input == CLAMP(i + 1, 0, axis->input_size - 1))
            continue;
        const long weight = lround(one * sum / total) - given;

        table[(ptrdiff_t)(1 + tap / 2) * axis->size + output] |= (uint32_t)(uint16_t)weight
                                                                 << tap % 2 * 16;
        given += weight;
    }
}

static void fill_table(uint32_t *table, const GpuScalerAxis *axis, const ScalerAxis *given, int one)
{
    const size_t row_size = sizeof(*table) * axis->size;

    if (given) {
        memcpy(table, given->positions, row_size);
        for (ptrdiff_t i = 0; i < axis->pairs; i++)
            memcpy(table + (1 + i) * axis->size, given->weights[i], row_size);
        return;
    }
    memset(table, 0, row_size * (1 + axis->pairs));
    for (int i = 0; i < axis->size; i++)
        fill_bicubic_output(table, axis, i, one);
}

static void update_axis(Gpu *gpu, GpuScalerAxis *axis, int input_size, int size,
                        const FoveaScaler *weights, const ScalerAxis *given, int one)
{
    const int64_t id = weights ? weights->id : 0;

    if (axis->scaler_id == id && axis->input_size == input_size && axis->size == size)
        return;
    const int pairs = given ? given->pairs : (2 * MAX(input_size, size) + size - 1) / size;
    const size_t bytes = sizeof(uint32_t) * (1 + pairs) * size;
    GpuAddress uploaded = 0;
    uint32_t *table = fovea_gpu_upload(gpu, bytes, &uploaded);

    *axis = (GpuScalerAxis){ axis->table, id, input_size, size, pairs };
    if (table)
        fill_table(table, axis, given, one);
    fovea_gpu_copy(gpu, fovea_gpu_reserve(gpu, &axis->table, bytes), uploaded, bytes);
}

void fovea_gpu_import_scaled(Gpu *gpu, GpuScaler *scaler, const GpuPlane *planes, int count,
                             const FoveaPicture *picture, const FoveaScaler *weights, int depth)
{
    SourcePlane sources[PLANES];

    fovea_gpu_map_picture(gpu, sources, count, picture);
    for (int i = 0; i < count; i++) {
        GpuScalerAxis *x = &scaler->horizontal[i > 0], *y = &scaler->vertical[i > 0];
        const GpuPlane *to = &planes[i];
        const size_t rows_size =
            sizeof(int32_t) * plane_pitch(to->width) * ALIGN_UP(sources[i].height, SCALE_ROWS);

        update_axis(gpu, x, sources[i].width, to->width, weights,
                    weights ? &weights->horizontal[i > 0] : NULL, FOVEA_SCALER_HORIZONTAL_ONE);
        update_axis(gpu, y, sources[i].height, to->height, weights,
                    weights ? &weights->vertical[i > 0] : NULL, FOVEA_SCALER_VERTICAL_ONE);
        ScaleArgs args = {
            .table = x->table.address,
            .rows = fovea_gpu_reserve(gpu, &scaler->rows, rows_size),
            .plane = to->samples,
            .source = sources[i],
            .pairs = x->pairs,
            .width = to->width,
            .height = to->height,
            .row_bits = depth > FOVEA_MAX_SCALER_DEPTH ? DEEP_ROW_BITS : ROW_BITS,
            .depth = depth,
        };

        GPU_RUN(gpu, KERNEL_scale_0,
                grid_of_columns(KERNEL_scale_0, to->width, sources[i].height, SCALE_ROWS), args);
        args.table = y->table.address;
        args.pairs = y->pairs;
        GPU_RUN(
            gpu, KERNEL_scale_1,
            grid_of_columns(KERNEL_scale_1, (to->width + QUAD - 1) / QUAD, to->height, SCALE_ROWS),
            args);
    }
}
