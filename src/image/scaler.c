/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/scaler.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/abi.h"
#include "base/log.h"
#include "image/rows.h"

enum {
    MAX_TAPS = 2 * SCALER_MAX_PAIRS
};

/* ---- The weights ---- */

/* The inputs of an output's first and last weights that are not 0. */
typedef struct Support {
    int first, last;
} Support;

static const int16_t *weights_of(const FoveaScalerAxis *axis, int output)
{
    return axis->weights + (ptrdiff_t)output * axis->taps;
}

/* The weights must not all be 0. */
static Support support_of(const FoveaScalerAxis *axis, int output)
{
    const int16_t *weights = weights_of(axis, output);
    int first = 0, last = axis->taps - 1;

    while (!weights[first])
        first++;
    while (!weights[last])
        last--;
    return (Support){ axis->positions[output] + first, axis->positions[output] + last };
}

static int check_output(const FoveaScalerAxis *axis, int output, int one, const Log *log)
{
    const int16_t *weights = weights_of(axis, output);
    int sum = 0, magnitudes = 0;

    for (int i = 0; i < axis->taps; i++) {
        sum += weights[i];
        magnitudes += abs(weights[i]);
    }
    if (sum != one)
        return FAIL(log, FOVEA_ERROR_INVALID, "A scaler's weights add up to %d, not %d", sum, one);
    if (axis->positions[output] >= axis->input_size || support_of(axis, output).first < 0 ||
        support_of(axis, output).last >= axis->input_size)
        return FAIL(log, FOVEA_ERROR_INVALID, "A scaler's tap lies outside its input");
    if (magnitudes > 2 * one)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "A scaler's weights are too large");
    return FOVEA_OK;
}

static int check_axis(const FoveaScalerAxis *axis, int one, const Log *log)
{
    int status = FOVEA_OK;

    if (MIN(axis->input_size, axis->size) < 1 || axis->taps < 1 || !axis->positions ||
        MAX(axis->size, axis->taps) > FOVEA_MAX_SIDE || !axis->weights)
        return FAIL(log, FOVEA_ERROR_INVALID, "A scaler's axis is empty or too large");
    if (axis->input_size > axis->size)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "A scaler cannot downscale from %d to %d samples",
                    axis->input_size, axis->size);
    for (int i = 0; i < axis->size && status >= 0; i++)
        status = check_output(axis, i, one, log);
    return status;
}

/* Moves first taps to the left until their positions rise by 0 or 1. Returns the taps needed. */
static int place_taps(int32_t *positions, const FoveaScalerAxis *given)
{
    int taps = 0;

    for (int i = given->size - 1, limit = given->input_size; i >= 0; i--)
        limit = positions[i] = MIN(support_of(given, i).first, limit);
    for (int i = 0; i < given->size; i++) {
        positions[i] = i ? MIN(positions[i], positions[i - 1] + 1) : positions[i];
        taps = MAX(taps, support_of(given, i).last + 1 - positions[i]);
    }
    for (int i = given->size; i < given->size + SCALER_SLACK; i++)
        positions[i] = positions[i - 1];
    return taps;
}

static int import_axis(ScalerAxis *axis, const FoveaScalerAxis *given, int one, Arena *arena,
                       const Log *log)
{
    const int status = check_axis(given, one, log);

    if (status < 0)
        return status;
    axis->input_size = given->input_size;
    axis->size = given->size;
    axis->positions = ARENA_NEW(arena, int32_t, axis->size + SCALER_SLACK);
    for (int i = 0; i < SCALER_MAX_PAIRS; i++)
        axis->weights[i] = ARENA_NEW(arena, uint32_t, axis->size + SCALER_SLACK);
    if (arena->failed)
        return FAIL_MEMORY(log);

    const int taps = place_taps(axis->positions, given);
    if (taps > MAX_TAPS)
        return FAIL(log, FOVEA_ERROR_UNSUPPORTED, "A scaler has %d taps: the limit is %d", taps,
                    MAX_TAPS);
    axis->pairs = (taps + 1) / 2;
    for (int i = 0; i < axis->size; i++) {
        const Support support = support_of(given, i);

        for (int input = support.first; input <= support.last; input++) {
            const uint32_t weight = (uint16_t)weights_of(given, i)[input - given->positions[i]];
            const int tap = input - axis->positions[i];

            axis->weights[tap / 2][i] |= weight << tap % 2 * 16;
        }
    }
    return FOVEA_OK;
}

int fovea_scaler_open(FoveaScaler **scaler, const FoveaScalerParams *given)
{
    static atomic_int_fast64_t opened;
    FoveaScalerParams params;
    int status = FOVEA_OK;

    *scaler = NULL;
    if (!IMPORT_STRUCT(FoveaScalerParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID;

    const Log log = { params.log, params.log_opaque };
    FoveaScaler *s = calloc(1, sizeof(*s));
    if (!s)
        return FAIL_MEMORY(&log);
    for (int i = 0; i < 2; i++) {
        if ((status = import_axis(&s->horizontal[i], &params.horizontal[i],
                                  FOVEA_SCALER_HORIZONTAL_ONE, &s->arena, &log)) < 0 ||
            (status = import_axis(&s->vertical[i], &params.vertical[i], FOVEA_SCALER_VERTICAL_ONE,
                                  &s->arena, &log)) < 0) {
            fovea_scaler_close(&s);
            return status;
        }
    }
    s->id = ++opened;
    *scaler = s;
    return FOVEA_OK;
}

void fovea_scaler_close(FoveaScaler **scaler)
{
    if (*scaler)
        fovea_arena_free(&(*scaler)->arena);
    free(*scaler);
    *scaler = NULL;
}

/* ---- Scaling ---- */

void fovea_row_scaler_init(RowScaler *s, Arena *arena, int width, FoveaCpuLevel cpu)
{
    const int line = FOVEA_ALIGNMENT / sizeof(uint32_t);

    s->dsp = VNNI_DSP_FOR_LEVEL(fovea_scaler_dsp, cpu);
    s->stride = ALIGN_UP(width + SCALER_SLACK, line) | line;
    /* Most renditions are never scaled. */
    s->scratch = fovea_arena_reserve(arena, (MAX_TAPS + 2) * s->stride, sizeof(uint32_t));
    if (!s->scratch)
        return;
    s->unpacked = (int16_t *)(s->scratch + s->stride);
    s->rows = s->scratch + 2 * s->stride;
}

Plane fovea_row_scaler_start(RowScaler *s, const FoveaScaler *scaler, const FoveaPicture *picture,
                             int index, int depth)
{
    s->input = picture_plane(picture, index);
    s->horizontal = &scaler->horizontal[index > 0];
    s->vertical = &scaler->vertical[index > 0];
    s->begin = s->end = 0;
    return (Plane){ .width = s->horizontal->size,
                    .height = s->vertical->size,
                    .log2_width = s->input.log2_width,
                    .log2_height = s->input.log2_height,
                    .depth = depth,
                    .scaler = s };
}

/* Each lane holds input rows y - 1 and y. */
static uint32_t *scaled_row(const RowScaler *s, int y)
{
    return s->rows + y % (2 * s->vertical->pairs) * s->stride;
}

void fovea_row_scaler_read(int16_t *row, const RowsDsp *dsp, const Plane *plane, int y)
{
    RowScaler *s = plane->scaler;
    const int pairs = s->vertical->pairs, first = s->vertical->positions[y];
    const uint32_t *rows[SCALER_MAX_PAIRS];
    uint32_t weights[SCALER_MAX_PAIRS];

    if (first < s->begin || first > s->end)
        s->end = first;
    for (s->begin = first; s->end < first + 2 * pairs; s->end++) {
        fovea_row_read(s->unpacked, dsp, &s->input, MIN(s->end, s->input.height - 1));
        s->dsp->horizontal(scaled_row(s, s->end), scaled_row(s, MAX(s->end - 1, 0)), s->unpacked,
                           s->scratch, s->horizontal);
    }
    for (int i = 0; i < pairs; i++) {
        rows[i] = scaled_row(s, first + 2 * i + 1);
        weights[i] = s->vertical->weights[i][y];
    }
    s->dsp->vertical(row, rows, weights, pairs, plane->depth, plane->width);
}
