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

void check_floats(void)
{
    const FloatsDsp *dsp = DSP_FOR_LEVEL(fovea_floats_dsp, tested_level());

    for (int radius = 4; radius <= BLUR_MAX_RADIUS; radius++)
        for (BlurTerm term = BLUR_A; term <= BLUR_SQUARED_DIFFERENCE; term++)
            check_blur(dsp, radius, term);
    checkasm_report("blur");
    check_add_rows(dsp);
    checkasm_report("add_rows");
}
