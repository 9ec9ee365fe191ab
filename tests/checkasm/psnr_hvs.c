/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "metrics/psnr_hvs/psnr_hvs_dsp.h"
#include "tests.h"

enum {
    ROUNDS = 10 * HVS_GROUP
};

static HvsWeights weights;
static HvsGroup groups[2];

static void check_analyse(const HvsDsp *dsp)
{
    checkasm_declare(void, HvsGroup *, const int16_t *const *, int, int, int, const HvsWeights *);

    if (!checkasm_check_func(dsp->analyse, "psnr_hvs_analyse"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int count = 1 + i % HVS_GROUP, x = HVS_STEP * random_in(0, 3);
        VideoSpec spec = random_video(x + count * HVS_STEP + 1, HVS_MAX_DEPTH);
        const int16_t *rows[HVS_SIDE];
        Arena arena = { .blocks = NULL };
        RowRing ring;

        spec.depth = i % 3 ? spec.depth : HVS_MAX_DEPTH;
        fill_ring(&ring, &arena, &spec, i);
        ring_rows(&ring, 0, HVS_SIDE, rows);
        checkasm_call_ref(&groups[0], rows, x, count, spec.depth, &weights);
        checkasm_call_new(&groups[1], rows, x, count, spec.depth, &weights);
        for (int c = 0; c < HVS_AREA; c++)
            compare_floats(groups[0].coefficients[c], groups[1].coefficients[c], count);
        compare_floats(groups[0].masking, groups[1].masking, count);
        if (i == ROUNDS - 1)
            checkasm_bench_new(&groups[1], rows, x, count, spec.depth, &weights);
        fovea_arena_free(&arena);
    }
}

static void check_compare(const HvsDsp *dsp)
{
    float expected[HVS_GROUP], got[HVS_GROUP];
    checkasm_declare(void, float *, const HvsGroup *, const HvsGroup *, int, const HvsWeights *);

    if (!checkasm_check_func(dsp->compare, "psnr_hvs_compare"))
        return;
    for (int count = 1; count <= HVS_GROUP; count++) {
        for (int g = 0; g < 2; g++) {
            for (int c = 0; c < HVS_AREA; c++)
                fill_floats(groups[g].coefficients[c], HVS_GROUP, -200, 200);
            fill_floats(groups[g].masking, HVS_GROUP, 0, 20);
        }
        fill_floats(expected, HVS_GROUP, 0, 1e6F);
        memcpy(got, expected, sizeof(got));
        checkasm_call_ref(expected, &groups[0], &groups[1], count, &weights);
        checkasm_call_new(got, &groups[0], &groups[1], count, &weights);
        compare_floats(expected, got, count);
    }
    checkasm_bench_new(got, &groups[0], &groups[1], HVS_GROUP, &weights);
}

void check_psnr_hvs(void)
{
    const HvsDsp *dsp = DSP_FOR_LEVEL(fovea_psnr_hvs_dsp, tested_level());

    fill_floats(weights.sensitivity, HVS_AREA, 0.1F, 2.7F);
    fill_floats(weights.masking, HVS_AREA, 0, 1);
    fill_floats(weights.maskable, HVS_AREA, 0, 20);
    check_analyse(dsp);
    check_compare(dsp);
    checkasm_report("blocks");
}
