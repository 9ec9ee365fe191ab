/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/scaler.h"
#include "tests.h"

enum {
    SIZE = MAX_WIDTH + SCALER_SLACK
};

static uint32_t inputs[SCALER_MAX_PAIRS][SIZE];

/* Weights that add up to about `one`, with enough overshoot to clip. */
static uint32_t random_pair(int pairs, int one)
{
    const int share = one / (2 * pairs);

    return (uint16_t)random_in(-share / 2, 2 * share) | (uint32_t)random_in(-share / 2, 2 * share)
                                                            << 16;
}

static void check_horizontal(const ScalerDsp *dsp)
{
    static uint32_t expected[SIZE], got[SIZE], scratch[SIZE], weights[SCALER_MAX_PAIRS][SIZE];
    static int32_t positions[SIZE];
    static int16_t row[SIZE];
    ScalerAxis axis = { .positions = positions };
    checkasm_declare(void, uint32_t *, const uint32_t *, const int16_t *, uint32_t *,
                     const ScalerAxis *);

    if (!checkasm_check_func(dsp->horizontal, "scaler_horizontal"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        axis.size = test_width(i, 1);
        axis.pairs = i == WIDTH_COUNT - 1 ? 2 : random_in(1, SCALER_MAX_PAIRS);
        for (int x = 1; x < SIZE; x++)
            positions[x] = positions[x - 1] + (x < axis.size && random_in(0, i % 5 * 3));
        axis.input_size = positions[axis.size - 1] + 2 * axis.pairs;
        for (int p = 0; p < axis.pairs; p++) {
            axis.weights[p] = weights[p];
            for (int x = 0; x < axis.size; x++)
                weights[p][x] = random_pair(axis.pairs, FOVEA_SCALER_HORIZONTAL_ONE);
        }
        INITIALIZE_BUF(row);
        INITIALIZE_BUF(inputs[0]);
        checkasm_call_ref(expected, inputs[0], row, scratch, &axis);
        checkasm_call_new(got, inputs[0], row, scratch, &axis);
        checkasm_check1d(uint32_t, expected, got, axis.size, "row");
    }
    checkasm_bench_new(got, inputs[0], row, scratch, &axis);
}

static void check_vertical(const ScalerDsp *dsp)
{
    static int16_t expected[SIZE], got[SIZE];
    const uint32_t *rows[] = { inputs[0], inputs[1], inputs[2], inputs[3] };
    uint32_t weights[SCALER_MAX_PAIRS] = { 0 };
    checkasm_declare(void, int16_t *, const uint32_t *const *, const uint32_t *, int, int, int);

    if (!checkasm_check_func(dsp->vertical, "scaler_vertical"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int pairs = random_in(1, SCALER_MAX_PAIRS), width = test_width(i, 1);
        const int depth = random_in(FOVEA_MIN_DEPTH, FOVEA_MAX_SCALER_DEPTH);

        for (int p = 0; p < pairs; p++)
            weights[p] = random_pair(pairs, FOVEA_SCALER_VERTICAL_ONE);
        INITIALIZE_BUF(inputs);
        CLEAR_BUF(expected);
        CLEAR_BUF(got);
        checkasm_call_ref(expected, rows, weights, pairs, depth, width);
        checkasm_call_new(got, rows, weights, pairs, depth, width);
        checkasm_check1d(int16_t, expected, got, SIZE, "row");
    }
    checkasm_bench_new(got, rows, weights, 2, 8, MAX_WIDTH);
}

void check_scaler(void)
{
    const ScalerDsp *dsp = VNNI_DSP_FOR_LEVEL(fovea_scaler_dsp, tested_level());

    check_horizontal(dsp);
    check_vertical(dsp);
    checkasm_report("upscale");
}
