/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/ciede2000/ciede2000_dsp.h"
#include "tests.h"

static int16_t planes[3][2 * CIEDE_COLUMNS + ROW_SLACK];
static const int16_t *const rows[] = { planes[0], planes[1], planes[2] };
static LabRow colors[2];

/* Any samples, in gamut or not; and some that are gray, where the hue is undefined. */
static void fill_planes(void)
{
    checkasm_randomize(planes, sizeof(planes));
    for (int x = 0; x < COUNT_OF(planes[0]); x++)
        if (!random_in(0, 3))
            planes[1][x] = planes[2][x] = 0;
}

static void check_to_lab(const CiedeDsp *dsp)
{
    checkasm_declare(void, LabRow *, const int16_t *const *, int, int, int);

    if (!checkasm_check_func(dsp->to_lab, "ciede2000_to_lab"))
        return;
    for (int count = 1; count <= CIEDE_COLUMNS; count += 5) {
        const int log2 = count % 3, x = CIEDE_COLUMNS * random_in(0, 1);

        fill_planes();
        checkasm_call_ref(&colors[0], rows, log2, x, count);
        checkasm_call_new(&colors[1], rows, log2, x, count);
        compare_floats(colors[0].lightness, colors[1].lightness, count);
        compare_floats(colors[0].a, colors[1].a, count);
        compare_floats(colors[0].b, colors[1].b, count);
        compare_floats(colors[0].chroma, colors[1].chroma, count);
    }
    checkasm_bench_new(&colors[1], rows, 1, 0, CIEDE_COLUMNS);
}

static void check_difference(const CiedeDsp *dsp)
{
    static TestRow expected, got;
    checkasm_declare(void, float *, const LabRow *, const LabRow *, int);

    if (!checkasm_check_func(dsp->add_difference, "ciede2000_difference"))
        return;
    for (int count = 1; count <= CIEDE_COLUMNS; count += 5) {
        fill_planes();
        fovea_ciede2000_dsp_c.to_lab(&colors[0], rows, 0, 0, CIEDE_COLUMNS);
        /* Differences range from none to arbitrary. */
        for (int i = 0; i < 3 * CIEDE_COLUMNS; i++)
            planes[i % 3][i / 3] =
                (int16_t)(planes[i % 3][i / 3] ^ random_in(0, (1 << i / 3 % 16) - 1));
        fovea_ciede2000_dsp_c.to_lab(&colors[1], rows, 0, 0, CIEDE_COLUMNS);
        fill_rows(&expected, 1, 0, 1);
        got = expected;
        checkasm_call_ref(expected.at, &colors[0], &colors[1], count);
        checkasm_call_new(got.at, &colors[0], &colors[1], count);
        compare_floats(expected.at, got.at, count);
    }
    checkasm_bench_new(got.at, &colors[0], &colors[1], CIEDE_COLUMNS);
}

void check_ciede2000(void)
{
    const CiedeDsp *dsp = DSP_FOR_LEVEL(fovea_ciede2000_dsp, tested_level());

    check_to_lab(dsp);
    check_difference(dsp);
    checkasm_report("colors");
}
