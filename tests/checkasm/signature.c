/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "image/signature_dsp.h"
#include "tests.h"

/* The last round has the longest rows and the most extreme samples, and so the largest sums. */
enum {
    ROUNDS = WIDTH_COUNT + 1,
    CELLS = 36 * SIGNATURE_COLUMNS,
};

static int16_t a[FOVEA_MAX_SIDE + ROW_SLACK], b[FOVEA_MAX_SIDE + ROW_SLACK];

static int prepare_round(int round, int16_t extreme_b)
{
    checkasm_randomize(a, sizeof(a));
    checkasm_randomize(b, sizeof(b));
    for (int x = 0; round == WIDTH_COUNT && x < COUNT_OF(a); x++) {
        a[x] = INT16_MIN;
        b[x] = extreme_b;
    }
    return round < WIDTH_COUNT ? test_width(round, 1) : FOVEA_MAX_SIDE;
}

static void check_sum_cells(const SignatureDsp *dsp)
{
    int32_t expected[SIGNATURE_COLUMNS], got[SIGNATURE_COLUMNS];
    checkasm_declare(void, int32_t *, const int16_t *, const int16_t *, int);

    if (!checkasm_check_func(dsp->sum_cells, "sketch_sum_cells"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int width = prepare_round(i, INT16_MIN);

        checkasm_call_ref(expected, a, b, width);
        checkasm_call_new(got, a, b, width);
        if (memcmp(expected, got, sizeof(got)) != 0)
            checkasm_fail_func("width %d", width);
    }
    checkasm_bench_new(got, a, b, MAX_WIDTH);
}

static void check_energy(const SignatureDsp *dsp)
{
    checkasm_declare(uint64_t, const int16_t *, const int16_t *, int);

    if (!checkasm_check_func(dsp->energy, "sketch_energy"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int count = prepare_round(i, INT16_MAX) - i % 2;
        const uint64_t expected = checkasm_call_ref(a, b + 1, count);
        const uint64_t got = checkasm_call_new(a, b + 1, count);

        if (got != expected)
            checkasm_fail_func("count %d", count);
    }
    checkasm_bench_new(a, b, MAX_WIDTH);
}

static void check_dot(const SignatureDsp *dsp)
{
    checkasm_declare(int32_t, const int16_t *, const int16_t *, int);

    if (!checkasm_check_func(dsp->dot, "sketch_dot"))
        return;
    for (int count = SIGNATURE_COLUMNS; count <= CELLS; count += SIGNATURE_COLUMNS) {
        for (int i = 0; i < count; i++) {
            a[i] = (int16_t)random_in(-900, 900);
            b[i] = (int16_t)(count % 3 ? random_in(-900, 900) : -a[i]);
        }
        const int32_t expected = checkasm_call_ref(a, b, count);
        const int32_t got = checkasm_call_new(a, b, count);
        if (got != expected)
            checkasm_fail_func("count %d", count);
    }
    checkasm_bench_new(a, b, CELLS);
}

void check_signature(void)
{
    const SignatureDsp *dsp = DSP_FOR_LEVEL(fovea_signature_dsp, tested_level());

    check_sum_cells(dsp);
    check_energy(dsp);
    check_dot(dsp);
    checkasm_report("sums");
}
