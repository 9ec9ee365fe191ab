/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "sync/thumbnail_dsp.h"
#include "tests.h"

void check_thumbnail(void)
{
    static _Alignas(FOVEA_ALIGNMENT) int32_t expected[MAX_WIDTH + ROW_SLACK],
        got[MAX_WIDTH + ROW_SLACK];
    static _Alignas(FOVEA_ALIGNMENT) int16_t row[MAX_WIDTH + ROW_SLACK];
    const ThumbnailDsp *dsp = DSP_FOR_LEVEL(fovea_thumbnail_dsp, tested_level());
    checkasm_declare(void, int32_t *, const int16_t *, int, int);

    if (checkasm_check_func(dsp->add_row, "thumbnail_add_row")) {
        for (int i = 0; i < WIDTH_COUNT; i++) {
            const int width = test_width(i, 1),
                      weight = i % 2 ? INT16_MAX : random_in(1, INT16_MAX);

            checkasm_randomize(row, sizeof(row));
            for (int x = 0; x < COUNT_OF(got); x++)
                expected[x] = got[x] = random_in(-1000000, 1000000);
            checkasm_call_ref(expected, row, weight, width);
            checkasm_call_new(got, row, weight, width);
            if (memcmp(expected, got, width * sizeof(*got)) != 0)
                checkasm_fail_func("width %d", width);
        }
        checkasm_bench_new(got, row, 16, MAX_WIDTH);
    }
    checkasm_report("rows");
}
