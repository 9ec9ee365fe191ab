/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests.h"

/* Rows start at any sample. The whole target is compared, so a write past the width shows. */
static uint16_t source[3 * MAX_WIDTH + 8];
static int16_t expected[MAX_WIDTH + 64], got[MAX_WIDTH + 64];

static void prepare(void)
{
    INITIALIZE_BUF(source);
    CLEAR_BUF(expected);
    CLEAR_BUF(got);
}

static void check_bytes(const RowsDsp *dsp)
{
    checkasm_declare(void, int16_t *, const uint8_t *, int);

    if (!checkasm_check_func(dsp->unpack_8bit, "unpack_8bit"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);
        const uint8_t *bytes = (const uint8_t *)source + i % 8;

        prepare();
        checkasm_call_ref(expected, bytes, width);
        checkasm_call_new(got, bytes, width);
        checkasm_check1d(int16_t, expected, got, COUNT_OF(got), "row");
    }
    checkasm_bench_new(got, (const uint8_t *)source, MAX_WIDTH);
}

static void check_words(const RowsDsp *dsp)
{
    checkasm_declare(void, int16_t *, const uint16_t *, int, int, int);

    if (!checkasm_check_func(dsp->unpack_16bit, "unpack_16bit"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1), depth = random_in(9, 16);
        const int shift = random_in(0, 16 - depth);

        prepare();
        checkasm_call_ref(expected, source + i % 8, width, depth, shift);
        checkasm_call_new(got, source + i % 8, width, depth, shift);
        checkasm_check1d(int16_t, expected, got, COUNT_OF(got), "row");
    }
    checkasm_bench_new(got, source, MAX_WIDTH, 10, 0);
}

static void check_strided_8bit(const RowsDsp *dsp)
{
    checkasm_declare(void, int16_t *, const uint8_t *, int, int);

    if (!checkasm_check_func(dsp->unpack_strided_8bit, "unpack_strided_8bit"))
        return;
    for (int i = 0; i < 4 * WIDTH_COUNT; i++) {
        const int width = test_width(i / 4, 1), step = 2 + i % 4;
        const uint8_t *bytes = (const uint8_t *)source + i % 7;

        prepare();
        checkasm_call_ref(expected, bytes, width, step);
        checkasm_call_new(got, bytes, width, step);
        checkasm_check1d(int16_t, expected, got, COUNT_OF(got), "row");
    }
    checkasm_bench_new(got, (const uint8_t *)source, MAX_WIDTH, 2);
}

static void check_strided_16bit(const RowsDsp *dsp)
{
    checkasm_declare(void, int16_t *, const uint16_t *, int, int, int, int);

    if (!checkasm_check_func(dsp->unpack_strided_16bit, "unpack_strided_16bit"))
        return;
    for (int i = 0; i < 2 * WIDTH_COUNT; i++) {
        const int width = test_width(i / 2, 1), step = 2 + i % 2, depth = random_in(9, 16);
        const int shift = random_in(0, 16 - depth);

        prepare();
        checkasm_call_ref(expected, source + i % 7, width, depth, shift, step);
        checkasm_call_new(got, source + i % 7, width, depth, shift, step);
        checkasm_check1d(int16_t, expected, got, COUNT_OF(got), "row");
    }
    checkasm_bench_new(got, source, MAX_WIDTH, 10, 6, 2);
}

void check_rows(void)
{
    const RowsDsp *dsp = DSP_FOR_LEVEL(fovea_rows_dsp, tested_level());

    check_bytes(dsp);
    check_words(dsp);
    check_strided_8bit(dsp);
    check_strided_16bit(dsp);
    checkasm_report("unpack");
}
