/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <string.h>

#include "infer/infer_dsp.h"
#include "tests.h"

enum {
    ROWS = 3
};

#define KERNEL(name)                                                                               \
    checkasm_check_func(DSP_FOR_LEVEL(fovea_infer_dsp, tested_level())->name, "infer_" #name)

static TestRow in[ROWS], expected[ROWS], got[ROWS];
static float *const expected_rows[ROWS] = { expected[0].at, expected[1].at, expected[2].at };
static float *const got_rows[ROWS] = { got[0].at, got[1].at, got[2].at };

/* Fills the inputs from 0 to 1 and both sets of outputs alike, and returns a width. */
static int prepare(int index, float minimum, float maximum)
{
    fill_rows(in, ROWS, 0, 1);
    fill_rows(expected, ROWS, minimum, maximum);
    memcpy(got, expected, sizeof(got));
    return test_width(index, 1);
}

/* For results that are NaN where they are unknown. */
static void compare_bits(int rows, int width)
{
    for (int i = 0; i < rows; i++)
        if (memcmp((const char *)expected[i].at, (const char *)got[i].at, width * sizeof(float)) !=
            0)
            checkasm_fail_func("row %d at a width of %d", i, width);
}

static void check_add_row(void)
{
    static int16_t samples[MAX_WIDTH + INFER_SLACK];
    checkasm_declare(void, float *, const int16_t *, float, int, int);

    if (!KERNEL(add_row))
        return;
    for (int i = 0; i < COUNT_OF(samples); i++)
        samples[i] = (int16_t)random_in(INT16_MIN, INT16_MAX);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, -3e4F, 3e4F);

        checkasm_call_ref(expected->at, samples, in->at[0], i % 2, width);
        checkasm_call_new(got->at, samples, in->at[0], i % 2, width);
        compare_floats(expected->at, got->at, width);
    }
    checkasm_bench_new(got->at, samples, 0.5F, 0, MAX_WIDTH);
}

static void check_resize_row(void)
{
    checkasm_declare(void, float *, const float *, const Taps *);

    if (!KERNEL(resize_row))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, 0, 1), from = random_in(1, MAX_WIDTH);
        Arena arena = { 0 };
        const Taps taps =
            fovea_taps_make(&arena, i % 3, from, width, centred_sampling(from, width));

        checkasm_call_ref(expected->at, in->at, &taps);
        checkasm_call_new(got->at, in->at, &taps);
        compare_floats(expected->at, got->at, width);
        if (i == WIDTH_COUNT - 1)
            checkasm_bench_new(got->at, in->at, &taps);
        fovea_arena_free(&arena);
    }
}

static void check_to_rgb(void)
{
    ColorTransform t = { { { 1, 0, 1.6F }, { 1, -0.2F, -0.5F }, { 1, 1.9F, 0 } },
                         { 0.5F, 0.4F, 0.6F },
                         .gains = { 4, 5, 6 },
                         .biases = { -2, -1, -3 } };
    checkasm_declare(void, float *const *, const ColorTransform *, int);

    if (!KERNEL(to_rgb))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, -0.5F, 0.5F);

        t.is_linear = i % 2 == 0;
        checkasm_call_ref(expected_rows, &t, width);
        checkasm_call_new(got_rows, &t, width);
        compare_rows_of_floats(expected, got, ROWS, width);
    }
    checkasm_bench_new(got_rows, (const ColorTransform *)&t, MAX_WIDTH);
}

static void check_blend_rows(void)
{
    checkasm_declare(void, float *, const float *, const float *, float, int);

    if (!KERNEL(blend_rows))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, 0, 1);

        checkasm_call_ref(expected->at, in[0].at, in[1].at, in[2].at[0], width);
        checkasm_call_new(got->at, in[0].at, in[1].at, in[2].at[0], width);
        compare_floats(expected->at, got->at, width);
    }
    checkasm_bench_new(got->at, in[0].at, in[1].at, 0.25F, MAX_WIDTH);
}

static void check_sigmoid(void)
{
    checkasm_declare(void, float *, int);

    if (!KERNEL(sigmoid))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, -40, 40);

        checkasm_call_ref(expected->at, width);
        checkasm_call_new(got->at, width);
        compare_floats(expected->at, got->at, width);
    }
    checkasm_bench_new(got->at, MAX_WIDTH);
}

static void check_keep_best(void)
{
    checkasm_declare(void, float *, float *, const float *, float, int);

    if (!KERNEL(keep_best))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, 0, 1);

        checkasm_call_ref(expected[0].at, expected[1].at, in->at, 7, width);
        checkasm_call_new(got[0].at, got[1].at, in->at, 7, width);
        compare_rows_of_floats(expected, got, 2, width + INFER_SLACK);
    }
    checkasm_bench_new(got[0].at, got[1].at, in->at, 7, MAX_WIDTH);
}

static void check_finish_depth(void)
{
    checkasm_declare(void, float *, const float *, const DepthTransform *, int);

    if (!KERNEL(finish_depth))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, -10, 100);
        const DepthTransform transform = { 0, 3, i % 2 };

        checkasm_call_ref(expected->at, in->at, &transform, width);
        checkasm_call_new(got->at, in->at, &transform, width);
        compare_bits(1, width);
    }
}

static void check_finish_normals(void)
{
    checkasm_declare(void, float *const *, const float *, int);

    if (!KERNEL(finish_normals))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, -1, 1);

        checkasm_call_ref(expected_rows, in->at, width);
        checkasm_call_new(got_rows, in->at, width);
        compare_bits(ROWS, width);
    }
}

static void check_add_ramp(void)
{
    checkasm_declare(void, float *, float, float, float, int);

    if (!KERNEL(add_ramp))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, -1, 1);

        checkasm_call_ref(expected->at, 320, in->at[0], -1, width);
        checkasm_call_new(got->at, 320, in->at[0], -1, width);
        compare_floats(expected->at, got->at, width);
    }
}

static void check_drop_uncertain(void)
{
    checkasm_declare(void, float *, const float *, float, int);

    if (!KERNEL(drop_uncertain))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare(i, -1, 1);

        checkasm_call_ref(expected->at, in->at, 0.3F, width);
        checkasm_call_new(got->at, in->at, 0.3F, width);
        compare_bits(1, width);
    }
}

/* ---- The kernels that store integers. The whole row is compared, to find overruns. ---- */

static uint16_t expected_samples[MAX_WIDTH + INFER_SLACK], got_samples[MAX_WIDTH + INFER_SLACK];

static int prepare_samples(int index)
{
    for (int i = 0; i < COUNT_OF(got_samples); i++)
        expected_samples[i] = got_samples[i] = (uint16_t)random_in(0, UINT16_MAX);
    return prepare(index, -100, 300);
}

static void compare_samples(int width)
{
    if (memcmp(expected_samples, got_samples, sizeof(got_samples)) != 0)
        checkasm_fail_func("a width of %d", width);
}

static void check_store_mask(void)
{
    checkasm_declare(void, uint8_t *, const float *, float, int);

    if (!KERNEL(store_mask))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare_samples(i);

        checkasm_call_ref((uint8_t *)expected_samples, in->at, 0.5F, width);
        checkasm_call_new((uint8_t *)got_samples, in->at, 0.5F, width);
        compare_samples(width);
    }
    checkasm_bench_new((uint8_t *)got_samples, in->at, 0.5F, MAX_WIDTH);
}

static void check_store_alpha_8bit(void)
{
    checkasm_declare(void, uint8_t *, const float *, int);

    if (!KERNEL(store_alpha_8bit))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare_samples(i);

        checkasm_call_ref((uint8_t *)expected_samples, in->at, width);
        checkasm_call_new((uint8_t *)got_samples, in->at, width);
        compare_samples(width);
    }
    checkasm_bench_new((uint8_t *)got_samples, in->at, MAX_WIDTH);
}

static void check_store_alpha_16bit(void)
{
    checkasm_declare(void, uint16_t *, const float *, float, int);

    if (!KERNEL(store_alpha_16bit))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare_samples(i);

        checkasm_call_ref(expected_samples, in->at, UINT16_MAX, width);
        checkasm_call_new(got_samples, in->at, UINT16_MAX, width);
        compare_samples(width);
    }
}

static void check_store_scaled(void)
{
    checkasm_declare(int, uint16_t *, const float *, float, int);

    if (!KERNEL(store_scaled))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = prepare_samples(i);

        got->at[random_in(0, width - 1)] = i % 2 ? NAN : INFINITY;
        const int overflows = checkasm_call_ref(expected_samples, got->at, 256, width);
        const int got_overflows = checkasm_call_new(got_samples, got->at, 256, width);

        if (got_overflows != overflows)
            checkasm_fail_func("the overflows in a width of %d", width);
        compare_samples(width);
    }
    checkasm_bench_new(got_samples, got->at, 256, MAX_WIDTH);
}

void check_infer(void)
{
    check_add_row();
    check_resize_row();
    check_to_rgb();
    checkasm_report("preprocess");
    check_blend_rows();
    check_sigmoid();
    check_keep_best();
    check_finish_depth();
    check_finish_normals();
    check_add_ramp();
    check_drop_uncertain();
    checkasm_report("postprocess");
    check_store_mask();
    check_store_alpha_8bit();
    check_store_alpha_16bit();
    check_store_scaled();
    checkasm_report("store");
}
