/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/hdr/resampler.h"

#include <stdlib.h>

#include "tests.h"

enum {
    MARGIN = 2 * RESAMPLE_MAX_PAIRS,
    MAX_RATIO = 5,
    SIZE = MAX_RATIO * MAX_WIDTH + 2 * MARGIN + RESAMPLE_SLACK,
};

static int16_t inputs[2 * RESAMPLE_MAX_PAIRS][SIZE], expected[SIZE], got[SIZE];

/* Each of the horizontal kernel's cases has a ratio here. The last plan is for timing. */
static ResamplePlan random_plan(int index, Arena *arena)
{
    static const double ratios[] = { 0.5, 1, 0.3, 0.75, 1.5, 1.99, 2.5, 2 };
    const int size = test_width(index, 1);
    const int input_size = MAX((int)(size * ratios[index % COUNT_OF(ratios)]), 1);
    const int is_shifted = input_size == size;
    const ResampleParams params = {
        .from = { input_size << is_shifted, input_size, is_shifted, 0 },
        .to = { size, size, 0, 0 },
        .filter = index == WIDTH_COUNT - 1 ? FILTER_LANCZOS : random_in(0, FILTER_LANCZOS),
        .depth = random_in(FOVEA_MIN_DEPTH, FOVEA_MAX_DEPTH),
        .gain = is_shifted ? 0.9 : 0,
        .offset = is_shifted ? random_in(-2000, 2000) : 0,
    };
    ResamplePlan plan;

    fovea_resample_plan(&plan, &params, arena);
    if (arena->failed)
        abort();
    return plan;
}

static void check_horizontal(const ResamplerDsp *dsp, Arena *arena)
{
    const int16_t *row = inputs[0] + MARGIN;
    ResamplePlan plan;
    checkasm_declare(void, int16_t *, const int16_t *, const ResampleAxis *, int);

    if (!checkasm_check_func(dsp->horizontal, "resample_horizontal"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        plan = random_plan(i, arena);
        if (!plan.horizontal.pairs)
            continue;
        checkasm_call_ref(expected, row, &plan.horizontal, plan.depth);
        checkasm_call_new(got, row, &plan.horizontal, plan.depth);
        checkasm_check1d(int16_t, expected, got, plan.horizontal.size, "row");
    }
    checkasm_bench_new(got, row, &plan.horizontal, plan.depth);
}

static void check_vertical(const ResamplerDsp *dsp, Arena *arena)
{
    const int16_t *rows[2 * RESAMPLE_MAX_PAIRS];
    ResamplePlan plan;
    checkasm_declare(void, int16_t *, const int16_t *const *, const ResampleAxis *, int, int, int);

    if (!checkasm_check_func(dsp->vertical, "resample_vertical"))
        return;
    for (int i = 0; i < COUNT_OF(rows); i++)
        rows[i] = inputs[i];
    for (int i = 0; i < WIDTH_COUNT; i++) {
        plan = random_plan(i, arena);
        const int width = plan.vertical.size, y = random_in(0, width - 1);

        checkasm_call_ref(expected, rows, &plan.vertical, y, plan.depth, width);
        checkasm_call_new(got, rows, &plan.vertical, y, plan.depth, width);
        checkasm_check1d(int16_t, expected, got, width, "row");
    }
    checkasm_bench_new(got, rows, &plan.vertical, 0, plan.depth, MAX_WIDTH);
}

static void check_store(const ResamplerDsp *dsp)
{
    checkasm_declare(void, uint16_t *, const int16_t *, int);

    if (!checkasm_check_func(dsp->store, "resample_store"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        checkasm_call_ref((uint16_t *)expected, inputs[i], width);
        checkasm_call_new((uint16_t *)got, inputs[i], width);
        checkasm_check1d(int16_t, expected, got, width, "row");
    }
    checkasm_bench_new((uint16_t *)got, inputs[0], MAX_WIDTH);
}

void check_resampler(void)
{
    const ResamplerDsp *dsp = VNNI_DSP_FOR_LEVEL(fovea_resampler_dsp, tested_level());
    Arena arena = { .blocks = NULL };

    checkasm_randomize(inputs, sizeof(inputs));
    check_horizontal(dsp, &arena);
    check_vertical(dsp, &arena);
    check_store(dsp);
    checkasm_report("resample");
    fovea_arena_free(&arena);
}
