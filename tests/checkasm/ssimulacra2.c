/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "metrics/ssimulacra2/ssimulacra2.h"
#include "tests.h"

static TestRow in[2 * BLUR_ROWS], expected[MAP_SUMS], got[MAP_SUMS];
static SsimulacraMoments moments;

#define ROWS_OF(set)                                                                               \
    {                                                                                              \
        (set)[0].at, (set)[1].at, (set)[2].at, (set)[3].at, (set)[4].at, (set)[5].at               \
    }
static float *const in_rows[] = ROWS_OF(in), *const expected_rows[] = ROWS_OF(expected),
                    *const got_rows[] = ROWS_OF(got);

static void check_to_light(const SsimulacraDsp *dsp)
{
    static const int transfers[] = { 1, 4, 8, 13 };
    static int16_t planes[PLANES][MAX_WIDTH + ROW_SLACK];
    const int16_t *const rows[] = { planes[0], planes[1], planes[2] };
    LightConversion conversion;
    checkasm_declare(void, float *const *, const int16_t *const *, const LightConversion *, int);

    if (!checkasm_check_func(dsp->to_light, "ssimulacra2_to_light"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);
        const FoveaPicture picture = { .depth = random_in(8, 16),
                                       .layout = random_in(0, FOVEA_LAYOUT_RGB),
                                       .log2_chroma_width = i % 3,
                                       .color = { 1, transfers[i % 4], i % 5 ? 1 : 9,
                                                  random_in(0, 1) } };

        if (fovea_light_conversion(&conversion, &picture, CURVE_AUTO, "", &(Log){ NULL, NULL }) < 0)
            checkasm_fail_func("the tags were refused");
        checkasm_randomize(planes, sizeof(planes));
        checkasm_call_ref(expected_rows, rows, &conversion, width);
        checkasm_call_new(got_rows, rows, &conversion, width);
        compare_rows_of_floats(expected, got, PLANES, width);
    }
    checkasm_bench_new(got_rows, rows, &conversion, MAX_WIDTH);
}

static void check_to_xyb(const SsimulacraDsp *dsp)
{
    checkasm_declare(void, float *const *, float *const *, int);

    if (!checkasm_check_func(dsp->to_xyb, "ssimulacra2_to_xyb"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        fill_rows(in, PLANES, i % 2 ? -0.6F : 0, i % 2 ? 1.7F : 0.01F);
        checkasm_call_ref(expected_rows, in_rows, width);
        checkasm_call_new(got_rows, in_rows, width);
        compare_rows_of_floats(expected, got, PLANES, width);
    }
    checkasm_bench_new(got_rows, in_rows, MAX_WIDTH);
}

static void check_halve(const SsimulacraDsp *dsp)
{
    checkasm_declare(void, float *, const float *, const float *, int);

    if (!checkasm_check_func(dsp->halve, "ssimulacra2_halve"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = (test_width(i, 1) + 1) / 2;

        fill_rows(in, 2, 0, 1);
        checkasm_call_ref(expected->at, in[0].at, in[1].at, count);
        checkasm_call_new(got->at, in[0].at, in[1].at, count);
        compare_floats(expected->at, got->at, count);
    }
    checkasm_bench_new(got->at, in[0].at, in[1].at, MAX_WIDTH / 2);
}

static void prepare_maps(void)
{
    const size_t size = COUNT_OF(moments.x.rows[0]);

    for (int y = 0; y < BLUR_ROWS; y++) {
        fill_floats(moments.x.rows[y], size, 0.4F, 0.5F);
        fill_floats(moments.y.rows[y], size, 0.4F, 0.5F);
        fill_floats(moments.sum_of_squares.rows[y], size, 0.5F, 0.6F);
        fill_floats(moments.squared_difference.rows[y], size, 0, 0.01F);
    }
    fill_rows(expected, MAP_SUMS, 0, 0.001F);
    memcpy(got, expected, sizeof(got));
}

static void check_structure(const SsimulacraDsp *dsp)
{
    checkasm_declare(void, float *const *, const SsimulacraMoments *, int, int, int, int);

    if (!checkasm_check_func(dsp->add_structure, "ssimulacra2_structure"))
        return;
    for (int count = 1; count <= BLUR_COLUMNS; count += 3) {
        const int x = BLUR_COLUMNS * random_in(0, 3), rows = random_in(1, BLUR_ROWS);

        prepare_maps();
        checkasm_call_ref(expected_rows, &moments, x, count, count % rows, rows);
        checkasm_call_new(got_rows, &moments, x, count, count % rows, rows);
        compare_rows_of_floats(expected, got, MAP_SUMS, x + count);
    }
    checkasm_bench_new(got_rows, &moments, 0, BLUR_COLUMNS, 0, BLUR_ROWS);
}

static void check_edges(const SsimulacraDsp *dsp)
{
    const float *pictures[COUNT_OF(in)];
    checkasm_declare(void, float *const *, const SsimulacraMoments *, const float *const *,
                     const float *const *, int, int, int, int);

    if (!checkasm_check_func(dsp->add_edges, "ssimulacra2_edges"))
        return;
    fill_rows(in, COUNT_OF(in), 0, 1);
    for (int y = 0; y < COUNT_OF(in); y++)
        pictures[y] = in[y].at;
    for (int count = 1; count <= BLUR_COLUMNS; count += 3) {
        const int x = BLUR_COLUMNS * random_in(0, 3), rows = random_in(1, BLUR_ROWS);

        prepare_maps();
        checkasm_call_ref(expected_rows, &moments, pictures, pictures + BLUR_ROWS, x, count,
                          count % rows, rows);
        checkasm_call_new(got_rows, &moments, pictures, pictures + BLUR_ROWS, x, count,
                          count % rows, rows);
        compare_rows_of_floats(expected, got, MAP_SUMS, x + count);
    }
    checkasm_bench_new(got_rows, &moments, pictures, pictures + BLUR_ROWS, 0, BLUR_COLUMNS, 0,
                       BLUR_ROWS);
}

void check_ssimulacra2(void)
{
    const SsimulacraDsp *dsp = DSP_FOR_LEVEL(fovea_ssimulacra2_dsp, tested_level());

    check_to_light(dsp);
    check_to_xyb(dsp);
    check_halve(dsp);
    checkasm_report("colors");
    check_structure(dsp);
    check_edges(dsp);
    checkasm_report("maps");
}
