/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/motion/motion_dsp.h"
#include "tests.h"

void check_motion(void)
{
    const MotionDsp *dsp = VNNI_DSP_FOR_LEVEL(fovea_motion_dsp, tested_level());
    checkasm_declare(uint64_t, const int16_t *const *, const int16_t *const *, int, int);

    if (!checkasm_check_func(dsp->difference, "motion_difference"))
        return;
    for (int i = 0; i < WIDTH_COUNT * PATTERN_COUNT; i++) {
        const VideoSpec spec = { .width = test_width(i / PATTERN_COUNT, 3),
                                 .depth = i & 1 ? 16 : random_in(8, 16),
                                 .pattern = i % PATTERN_COUNT,
                                 .seed = checkasm_rand_uint32() };
        const int height = random_in(1, MOTION_STRIP_ROWS), first = random_in(0, 1);
        const int16_t *rows[2][MOTION_INPUT_ROWS];
        Arena arena = { .blocks = NULL };

        for (int f = 0; f < 2; f++) {
            RowRing ring;
            fill_ring(&ring, &arena, &spec, first + f);
            /* The vector code picks its 16-bit or 17-bit path from the data. Exercise both. */
            for (int y = 0; i % 4 && y < RING_ROWS; y++)
                checkasm_clear(ring_slot(&ring, y) + spec.width + ROW_MARGIN,
                               ROW_SLACK * sizeof(int16_t));
            ring_rows(&ring, 0, MOTION_INPUT_ROWS, rows[f]);
        }
        const uint64_t expected = checkasm_call_ref(rows[0], rows[1], spec.width, height);
        const uint64_t got = checkasm_call_new(rows[0], rows[1], spec.width, height);
        if (got != expected)
            checkasm_fail_func("width %d, pattern %d", spec.width, spec.pattern);
        if (spec.width == MAX_WIDTH && spec.pattern == PATTERN_SCENE)
            checkasm_bench_new(rows[0], rows[1], spec.width, MOTION_STRIP_ROWS);
        fovea_arena_free(&arena);
    }
    checkasm_report("difference");
}
