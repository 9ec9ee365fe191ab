/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "metrics/psnr/psnr_dsp.h"
#include "tests.h"

/* The last round has the longest rows and the largest differences, and so the largest sums. */
enum {
    ROUNDS = WIDTH_COUNT + 1,
    STRIDE = FOVEA_MAX_SIDE + 3,
};

static int width_of(int round)
{
    return round < WIDTH_COUNT ? test_width(round, 1) : FOVEA_MAX_SIDE;
}

static void check_bytes(const PsnrDsp *dsp)
{
    static uint8_t a[ROW_BAND * STRIDE], b[ROW_BAND * STRIDE];
    const uint8_t *last_of_b = b + (ROW_BAND - 1) * STRIDE;
    checkasm_declare(uint64_t, const uint8_t *, ptrdiff_t, const uint8_t *, ptrdiff_t, int, int);

    if (!checkasm_check_func(dsp->sse_8bit, "psnr_bytes"))
        return;
    checkasm_randomize(a, sizeof(a));
    checkasm_randomize(b, sizeof(b));
    for (int i = 0; i < ROUNDS; i++) {
        const int width = width_of(i), height = i < WIDTH_COUNT ? random_in(1, ROW_BAND) : ROW_BAND;

        if (i == WIDTH_COUNT) {
            memset(a, 0, sizeof(a));
            memset(b, 255, sizeof(b));
        }
        const uint64_t expected = checkasm_call_ref(a, STRIDE, last_of_b, -STRIDE, width, height);
        const uint64_t got = checkasm_call_new(a, STRIDE, last_of_b, -STRIDE, width, height);
        if (got != expected)
            checkasm_fail_func("%dx%d", width, height);
    }
    checkasm_bench_new(a, STRIDE, b, STRIDE, MAX_WIDTH, ROW_BAND);
}

static void check_words(const PsnrDsp *dsp)
{
    static int16_t a[STRIDE], b[STRIDE];
    checkasm_declare(uint64_t, const int16_t *, const int16_t *, int);

    if (!checkasm_check_func(dsp->sse_16bit, "psnr_words"))
        return;
    checkasm_randomize(a, sizeof(a));
    checkasm_randomize(b, sizeof(b));
    for (int i = 0; i < ROUNDS; i++) {
        for (int x = 0; i == WIDTH_COUNT && x < STRIDE; x++) {
            a[x] = x % 3 ? INT16_MIN : INT16_MAX;
            b[x] = (int16_t)~a[x];
        }
        const int width = width_of(i);
        const uint64_t expected = checkasm_call_ref(a, b, width);
        const uint64_t got = checkasm_call_new(a, b, width);
        if (got != expected)
            checkasm_fail_func("width %d", width);
    }
    checkasm_bench_new(a, b, MAX_WIDTH);
}

void check_psnr(void)
{
    const PsnrDsp *dsp = DSP_FOR_LEVEL(fovea_psnr_dsp, tested_level());

    check_bytes(dsp);
    check_words(dsp);
    checkasm_report("error");
}
