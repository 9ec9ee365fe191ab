/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/hdr/resampler.h"

#include <math.h>

#include "image/floats.h"

enum {
    WEIGHT_ONE = 1 << RESAMPLE_WEIGHT_BITS,
    MARGIN = 2 * RESAMPLE_MAX_PAIRS,
    LINE = FOVEA_ALIGNMENT / sizeof(int16_t),
};

_Static_assert(MARGIN % LINE == 0, "rows are aligned");

/* ---- Planning ---- */

static int radius_of(ResampleFilter filter)
{
    return filter == FILTER_LANCZOS ? 3 : (filter == FILTER_BICUBIC ? 2 : 1);
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double filter_weight(ResampleFilter filter, double distance)
{
    const double a = fabs(distance);

    if (a >= radius_of(filter))
        return 0;
    if (filter == FILTER_BILINEAR)
        return 1 - a;
    if (filter == FILTER_LANCZOS)
        return sinc(a) * sinc(a / 3);
    return a < 1 ? 1 + a * a * (1.5 * a - 2.5) : 2 + a * (a * (2.5 - 0.5 * a) - 4);
}

/* Output i lies at input position origin + i * ratio. */
typedef struct AxisMap {
    int input_size, size;
    double origin, ratio;
} AxisMap;

/* The sizes are of the luma, so that chroma stays aligned with it in a picture of odd size. */
static AxisMap map_axis(int from, int log2_from, int to, int log2_to, int is_left_sited)
{
    const double ratio = (double)(from << log2_to) / (to << log2_from);
    const double from_centre = is_left_sited ? 0.5 / (1 << log2_from) : 0.5;
    const double to_centre = is_left_sited ? 0.5 / (1 << log2_to) : 0.5;

    return (AxisMap){ ceil_shift(from, log2_from), ceil_shift(to, log2_to),
                      to_centre * ratio - from_centre, ratio };
}

/* Rounds the running total, so that the weights add up exactly. */
static void set_weights(ResampleAxis *axis, int output, const double *weights, double scale)
{
    double total = 0;
    long rounded = 0;

    for (int tap = 0; tap < 2 * axis->pairs; tap++) {
        const long before = rounded;

        total += weights[tap] * scale;
        rounded = lrint(total);
        axis->weights[tap / 2 * axis->stride + output] |= (uint32_t)(uint16_t)(rounded - before)
                                                          << tap % 2 * 16;
    }
}

static void plan_axis(ResampleAxis *axis, AxisMap map, ResampleFilter filter, double gain,
                      Arena *arena)
{
    const double stretch = fmax(map.ratio, 1), reach = radius_of(filter) * stretch;

    *axis = (ResampleAxis){ .input_size = map.input_size, .size = map.size };
    if (map.ratio == 1 && map.origin == 0 && gain == 1)
        return;
    axis->pairs = (int)ceil(reach);
    axis->stride = ALIGN_UP(map.size, RESAMPLE_SLACK);
    axis->max_step = (int)ceil(map.ratio);
    axis->period = map.ratio == 0.5 ? 2 : map.ratio == 1 || map.ratio == 2;
    axis->positions = ARENA_NEW(arena, int32_t, axis->stride);
    axis->weights = ARENA_NEW(arena, uint32_t, (size_t)axis->pairs * axis->stride);
    for (int i = 0; i < axis->stride && !arena->failed; i++) {
        const double position = map.origin + MIN(i, map.size - 1) * map.ratio;
        double weights[2 * RESAMPLE_MAX_PAIRS], sum = 0;

        axis->positions[i] = (int)floor(position - reach) + 1;
        for (int tap = 0; tap < 2 * axis->pairs; tap++) {
            weights[tap] = filter_weight(filter, (axis->positions[i] + tap - position) / stretch);
            sum += weights[tap];
        }
        set_weights(axis, i, weights, gain * WEIGHT_ONE / sum);
    }
}

void fovea_resample_plan(ResamplePlan *plan, const ResampleParams *params, Arena *arena)
{
    const SampleGrid from = params->from, to = params->to;
    const AxisMap x = map_axis(from.luma_width, from.log2_width, to.luma_width, to.log2_width, 1);
    const AxisMap y =
        map_axis(from.luma_height, from.log2_height, to.luma_height, to.log2_height, 0);
    const double wider = 1 / x.ratio, taller = 1 / y.ratio;

    plan_axis(&plan->horizontal, x, params->filter, 1, arena);
    plan_axis(&plan->vertical, y, params->filter, params->gain != 0 ? params->gain : 1, arena);
    plan->vertical.offset = (int)lrint(params->offset * WEIGHT_ONE);
    plan->depth = params->depth;
    /* The order affects the rounding. zimg takes the cheaper one, at twice the cost for a row. */
    plan->horizontal_first =
        plan->horizontal.pairs && 2 * fmax(wider, 1) + wider * fmax(taller, 1) <
                                      fmax(taller, 1) + 2 * taller * fmax(wider, 1);
}

/* ---- Resampling ---- */

/* An odd number of cache lines, so that the rows of a column fall in different sets. */
static ptrdiff_t row_stride(int width)
{
    return ALIGN_UP(width + 2 * MARGIN + RESAMPLE_SLACK, LINE) | LINE;
}

void fovea_resampler_init(Resampler *r, Arena *arena, int width, FoveaCpuLevel cpu)
{
    r->dsp = VNNI_DSP_FOR_LEVEL(fovea_resampler_dsp, cpu);
    /* Most planes use a small part of this. */
    r->memory = fovea_arena_reserve(arena, (2 * RESAMPLE_MAX_PAIRS + 2) * row_stride(width),
                                    sizeof(int16_t));
}

void fovea_resampler_start(Resampler *r, const ResamplePlan *plan)
{
    const ResampleAxis *x = &plan->horizontal;

    r->plan = plan;
    r->pushed = 0;
    r->between = r->memory + MARGIN;
    r->output = r->between + row_stride(x->input_size);
    r->ring = r->output + row_stride(x->size);
    r->ring_stride = row_stride(plan->horizontal_first ? x->size : x->input_size);
    r->ring_rows = MAX(2 * plan->vertical.pairs, 1);
}

static void resample_row(const Resampler *r, int16_t *out, int16_t *row)
{
    const ResampleAxis *axis = &r->plan->horizontal;

    for (int i = 0; i < 2 * axis->pairs; i++) {
        row[-1 - i] = row[mirror_repeating(-1 - i, axis->input_size)];
        row[axis->input_size + i] = row[mirror_repeating(axis->input_size + i, axis->input_size)];
    }
    r->dsp->horizontal(out, row, axis, r->plan->depth);
}

void fovea_resampler_push(Resampler *r)
{
    if (r->plan->horizontal_first)
        resample_row(r, resampler_ring_row(r, r->pushed), r->between);
    r->pushed++;
}

const int16_t *fovea_resampler_output(Resampler *r, int y)
{
    const ResamplePlan *plan = r->plan;
    const ResampleAxis *x = &plan->horizontal, *axis = &plan->vertical;
    const int is_last_step = plan->horizontal_first || !x->pairs;
    int16_t *row = r->ring;

    if (axis->pairs) {
        const int16_t *rows[2 * RESAMPLE_MAX_PAIRS];

        for (int i = 0; i < 2 * axis->pairs; i++)
            rows[i] =
                resampler_ring_row(r, mirror_repeating(axis->positions[y] + i, axis->input_size));
        row = is_last_step ? r->output : r->between;
        r->dsp->vertical(row, rows, axis, y, plan->depth, is_last_step ? x->size : x->input_size);
    }
    if (is_last_step)
        return row;
    resample_row(r, r->output, row);
    return r->output;
}
