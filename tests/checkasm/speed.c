/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/speed_chroma/speed_dsp.h"
#include "tests.h"

enum {
    MAX_ACROSS = 12,
    MAX_DOWN = 6,
    MAX_BLOCKS = MAX_ACROSS * MAX_DOWN,
    ROUNDS = 20,
};

void check_speed(void)
{
    static double band[MAX_BLOCKS * SPEED_AREA], scratch[MAX_ACROSS * SPEED_SIDE];
    const SpeedDsp *dsp = DSP_FOR_LEVEL(fovea_speed_dsp, tested_level());
    SpeedBlock expected[MAX_BLOCKS], got[MAX_BLOCKS];
    checkasm_declare(int, SpeedBlock *, const double *, int, int, double, double *);

    if (!checkasm_check_func(dsp->describe, "speed_describe"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int width = SPEED_SIDE * random_in(3, MAX_ACROSS),
                  height = SPEED_SIDE * random_in(3, MAX_DOWN);
        const int is_regular = i % 4 != 0; /* the others vary along the rows only */

        for (int s = 0; s < COUNT_OF(band); s++)
            band[s] = is_regular || s < width ? 20 * checkasm_randf() - 10 : band[s - width];
        const int expected_regular =
            checkasm_call_ref(expected, band, width, height, 0.19, scratch);
        const int got_regular = checkasm_call_new(got, band, width, height, 0.19, scratch);
        if (expected_regular != is_regular || got_regular != is_regular)
            checkasm_fail_func("singularity at %dx%d", width, height);
        for (int b = 0; is_regular && b < width * height / SPEED_AREA; b++)
            if (expected[b].scale != got[b].scale || expected[b].entropy != got[b].entropy)
                checkasm_fail_func("block %d at %dx%d", b, width, height);
    }
    checkasm_bench_new(got, band, MAX_ACROSS * SPEED_SIDE, MAX_DOWN * SPEED_SIDE, 0.19, scratch);
    checkasm_report("describe");
}
