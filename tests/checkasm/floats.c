/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/floats_dsp.h"
#include "tests.h"

static void check_blur(const FloatsDsp *dsp, int radius, BlurTerm term)
{
    static TestRow planes[2][BLUR_MAX_INPUT_ROWS];
    static BlurTile expected, got;
    const float *rows[2][BLUR_MAX_INPUT_ROWS];
    BlurWindow window = { .radius = radius };
    checkasm_declare(void, BlurTile *, BlurTerm, const float *const *, const float *const *, int,
                     int, const BlurWindow *);

    if (!checkasm_check_func(dsp->blur, "blur_radius%d_term%d", radius, term))
        return;
    fill_floats(window.taps, COUNT_OF(window.taps), 0, 0.3F);
    for (int p = 0; p < 2; p++) {
        fill_rows(planes[p], BLUR_MAX_INPUT_ROWS, -1, 256);
        for (int y = 0; y < BLUR_MAX_INPUT_ROWS; y++)
            rows[p][y] = planes[p][y].at;
    }
    for (int count = 1; count <= BLUR_COLUMNS; count++) {
        const int x = random_in(-radius, MAX_WIDTH - count);

        checkasm_call_ref(&expected, term, rows[0], rows[1], x, count, &window);
        checkasm_call_new(&got, term, rows[0], rows[1], x, count, &window);
        for (int y = 0; y < BLUR_ROWS; y++)
            compare_floats(expected.rows[y], got.rows[y], count);
    }
    checkasm_bench_new(&got, term, rows[0], rows[1], 0, BLUR_COLUMNS, &window);
}

static void check_add_rows(const FloatsDsp *dsp)
{
    static TestRow expected, got;
    checkasm_declare(void, float *, const int16_t *const *, const float *, int, int, int);

    if (!checkasm_check_func(dsp->add_rows, "add_rows"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const VideoSpec spec = random_video(test_width(i, 1), 16);
        const int count = random_in(1, ROW_BAND);
        const int16_t *rows[ROW_BAND];
        float weights[ROW_BAND];
        Arena arena = { .blocks = NULL };
        RowRing ring;

        fill_ring(&ring, &arena, &spec, 0);
        ring_rows(&ring, 0, ROW_BAND, rows);
        fill_floats(weights, ROW_BAND, 0, 1);
        fill_rows(&expected, 1, -1e5F, 1e5F);
        got = expected;
        checkasm_call_ref(expected.at, rows, weights, count, spec.width, i % 2);
        checkasm_call_new(got.at, rows, weights, count, spec.width, i % 2);
        compare_floats(expected.at, got.at, spec.width);
        if (spec.width == MAX_WIDTH)
            checkasm_bench_new(got.at, rows, weights, ROW_BAND, spec.width, 1);
        fovea_arena_free(&arena);
    }
}

static void check_convert(const FloatsDsp *dsp)
{
    static TestRow expected, got;
    static int16_t row[MAX_WIDTH + ROW_SLACK];
    checkasm_declare(void, float *, const int16_t *, int);

    if (!checkasm_check_func(dsp->convert, "convert_centred"))
        return;
    checkasm_randomize(row, sizeof(row));
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        checkasm_call_ref(expected.at, row, width);
        checkasm_call_new(got.at, row, width);
        compare_floats(expected.at, got.at, width);
    }
    checkasm_bench_new(got.at, row, MAX_WIDTH);
}

static void check_convolve(const FloatsDsp *dsp, BlurTerm term)
{
    static TestRow planes[CONVOLUTION_MAX_INPUT_ROWS + 1];
    static BlurTile expected, got;
    const float *rows[COUNT_OF(planes)];
    Convolution filter;
    checkasm_declare(void, float *, ptrdiff_t, BlurTerm, const float *const *, const float *const *,
                     int, int, const Convolution *);

    if (!checkasm_check_func(dsp->convolve, "convolve_term%d", term))
        return;
    fill_floats(filter.taps, COUNT_OF(filter.taps), 0, 0.3F);
    fill_rows(planes, COUNT_OF(planes), -128, 128);
    for (int y = 0; y < COUNT_OF(planes); y++)
        rows[y] = planes[y].at;
    for (filter.radius = 0; filter.radius <= CONVOLUTION_MAX_RADIUS; filter.radius++) {
        const int count = filter.radius % 2 ? random_in(1, BLUR_COLUMNS) : BLUR_COLUMNS;
        const int x = random_in(0, MAX_WIDTH - count) - filter.radius;

        checkasm_call_ref(expected.rows[0], TILE_STRIDE, term, rows, rows + 1, x, count, &filter);
        checkasm_call_new(got.rows[0], TILE_STRIDE, term, rows, rows + 1, x, count, &filter);
        for (int y = 0; y < BLUR_ROWS; y++)
            compare_floats(expected.rows[y], got.rows[y], count);
    }
    filter.radius = 8;
    checkasm_bench_new(got.rows[0], TILE_STRIDE, term, rows, rows + 1, 0, BLUR_COLUMNS, &filter);
}

static void check_weigh_rows(const FloatsDsp *dsp)
{
    static TestRow inputs[9], expected, got;
    const float *rows[COUNT_OF(inputs)];
    float weights[COUNT_OF(inputs)];
    checkasm_declare(void, float *, const float *const *, const float *, int, int);

    if (!checkasm_check_func(dsp->weigh_rows, "weigh_rows"))
        return;
    fill_rows(inputs, COUNT_OF(inputs), -128, 128);
    fill_floats(weights, COUNT_OF(weights), -1, 1);
    for (int y = 0; y < COUNT_OF(inputs); y++)
        rows[y] = inputs[y].at + y;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1), count = random_in(1, COUNT_OF(inputs));

        checkasm_call_ref(expected.at, rows, weights, count, width);
        checkasm_call_new(got.at, rows, weights, count, width);
        compare_floats(expected.at, got.at, width);
    }
    checkasm_bench_new(got.at, rows, weights, COUNT_OF(inputs), MAX_WIDTH);
}

static void check_distance(const FloatsDsp *dsp)
{
    static TestRow in[2], expected, got;
    checkasm_declare(void, float *, const float *, const float *, int);

    if (!checkasm_check_func(dsp->distance, "distance"))
        return;
    fill_rows(in, 2, -128, 128);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        checkasm_call_ref(expected.at, in[0].at, in[1].at, width);
        checkasm_call_new(got.at, in[0].at, in[1].at, width);
        compare_floats(expected.at, got.at, width);
    }
    checkasm_bench_new(got.at, in[0].at, in[1].at, MAX_WIDTH);
}

static void check_deinterleave(const FloatsDsp *dsp)
{
    static TestRow in, expected[2], got[2];
    checkasm_declare(void, float *, float *, const float *, int);

    if (!checkasm_check_func(dsp->deinterleave, "deinterleave"))
        return;
    fill_rows(&in, 1, -128, 128);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = test_width(i, 2) / 2;

        checkasm_call_ref(expected[0].at, expected[1].at, in.at + i % 5, count);
        checkasm_call_new(got[0].at, got[1].at, in.at + i % 5, count);
        compare_rows_of_floats(expected, got, 2, count);
    }
    checkasm_bench_new(got[0].at, got[1].at, in.at, MAX_WIDTH / 2);
}

void check_floats(void)
{
    const FloatsDsp *dsp = DSP_FOR_LEVEL(fovea_floats_dsp, tested_level());

    for (int radius = 4; radius <= BLUR_MAX_RADIUS; radius++)
        for (BlurTerm term = BLUR_A; term <= BLUR_SQUARED_DIFFERENCE; term++)
            check_blur(dsp, radius, term);
    checkasm_report("blur");
    check_add_rows(dsp);
    checkasm_report("add_rows");
    check_convolve(dsp, BLUR_A);
    check_convolve(dsp, BLUR_A_TIMES_B);
    checkasm_report("convolve");
    check_convert(dsp);
    check_weigh_rows(dsp);
    check_distance(dsp);
    check_deinterleave(dsp);
    checkasm_report("rows");
}
