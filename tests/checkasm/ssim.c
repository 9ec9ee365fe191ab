/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "metrics/ssim/ssim_dsp.h"
#include "tests.h"

static TestRow in[2 * HALVING_RADIUS + 1], expected[SSIM_TERMS], got[SSIM_TERMS];

static void check_convert(const SsimDsp *dsp)
{
    static int16_t row[MAX_WIDTH + ROW_SLACK];
    checkasm_declare(void, float *, const int16_t *, int);

    if (!checkasm_check_func(dsp->convert, "ssim_convert"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        checkasm_randomize(row, sizeof(row));
        checkasm_call_ref(expected->at, row, width);
        checkasm_call_new(got->at, row, width);
        compare_floats(expected->at, got->at, width);
    }
    checkasm_bench_new(got->at, row, MAX_WIDTH);
}

static void check_average(const SsimDsp *dsp)
{
    checkasm_declare(void, float *, const float *, int, int);

    if (!checkasm_check_func(dsp->average, "ssim_average"))
        return;
    for (int side = 2; side <= 64; side++) {
        const int count = random_in(1, MAX_WIDTH / side);

        fill_rows(in, 1, -32768.0F * (float)side, 32767.0F * (float)side);
        checkasm_call_ref(expected->at, in->at - side / 2, side, count);
        checkasm_call_new(got->at, in->at - side / 2, side, count);
        compare_floats(expected->at, got->at, count);
    }
    checkasm_bench_new(got->at, in->at, 4, MAX_WIDTH / 4);
}

static void check_halve_vertical(const SsimDsp *dsp)
{
    const float *rows[COUNT_OF(in)];
    checkasm_declare(void, float *, const float *const *, int);

    if (!checkasm_check_func(dsp->halve_vertical, "ssim_halve_vertical"))
        return;
    fill_rows(in, COUNT_OF(in), -50, 300);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        for (int y = 0; y < COUNT_OF(in); y++)
            rows[y] = in[random_in(0, COUNT_OF(in) - 1)].at;
        checkasm_call_ref(expected->at, rows, width);
        checkasm_call_new(got->at, rows, width);
        compare_floats(expected->at, got->at, width);
    }
    checkasm_bench_new(got->at, rows, MAX_WIDTH);
}

static void check_halve_horizontal(const SsimDsp *dsp)
{
    checkasm_declare(void, float *, const float *, int);

    if (!checkasm_check_func(dsp->halve_horizontal, "ssim_halve_horizontal"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = (test_width(i, 1) + 1) / 2;

        fill_rows(in, 1, -50, 300);
        checkasm_call_ref(expected->at, in->at, count);
        checkasm_call_new(got->at, in->at, count);
        compare_floats(expected->at, got->at, count);
    }
    checkasm_bench_new(got->at, in->at, MAX_WIDTH / 2);
}

/* Variances are as often a little below 0, as on flat areas, as they are large. */
static void fill_moments(BlurMoments *m)
{
    for (int y = 0; y < BLUR_ROWS; y++) {
        for (int x = 0; x < COUNT_OF(m->x.rows[y]); x++) {
            const float spread = random_in(0, 1) ? 2000 : 0.2F;
            float means[2], excess[3];

            fill_floats(means, 2, 0, 255);
            fill_floats(excess, 3, -0.2F, spread);
            m->x.rows[y][x] = means[0];
            m->y.rows[y][x] = means[1];
            m->xx.rows[y][x] = means[0] * means[0] + excess[0];
            m->yy.rows[y][x] = means[1] * means[1] + excess[1];
            m->xy.rows[y][x] = means[0] * means[1] + excess[2] - spread / 2;
        }
    }
}

static void check_terms(void (*kernel)(float *const *, const BlurMoments *, int, int, int, int),
                        const char *name)
{
    static BlurMoments moments;
    float *const columns[2][SSIM_TERMS] = { { expected[0].at, expected[1].at, expected[2].at,
                                              expected[3].at },
                                            { got[0].at, got[1].at, got[2].at, got[3].at } };
    checkasm_declare(void, float *const *, const BlurMoments *, int, int, int, int);

    if (!checkasm_check_func(kernel, "ssim_%s", name))
        return;
    for (int count = 1; count <= BLUR_COLUMNS; count += 3) {
        const int x = BLUR_COLUMNS * random_in(0, 3), rows = random_in(1, BLUR_ROWS);

        fill_moments(&moments);
        fill_rows(expected, SSIM_TERMS, 0, 56);
        memcpy(got, expected, sizeof(got));
        checkasm_call_ref(columns[0], &moments, x, count, count % rows, rows);
        checkasm_call_new(columns[1], &moments, x, count, count % rows, rows);
        compare_rows_of_floats(expected, got, SSIM_TERMS, x + count);
    }
    checkasm_bench_new(columns[1], &moments, 0, BLUR_COLUMNS, 0, BLUR_ROWS);
}

void check_ssim(void)
{
    const SsimDsp *dsp = DSP_FOR_LEVEL(fovea_ssim_dsp, tested_level());

    check_convert(dsp);
    check_average(dsp);
    check_halve_vertical(dsp);
    check_halve_horizontal(dsp);
    checkasm_report("shrink");
    check_terms(dsp->add_product, "product");
    check_terms(dsp->add_factors, "factors");
    checkasm_report("terms");
}
