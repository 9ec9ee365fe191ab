/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Multi-view depths on the GPU match the CPU's, apart from rounding. */
#include <math.h>

#include "gpu/gpu_tests.h"
#include "support/views.h"

/* One context solves several views, so that some neighbours are already cached on the GPU. */
static void assert_like_cpu(FoveaMultiviewParams params, Views views, int count)
{
    FoveaMultiview *on_cpu = NULL, *on_gpu = NULL;

    assert_int_equal(views_open(&on_cpu, params, &views), FOVEA_OK);
    params.device = &device;
    assert_int_equal(views_open(&on_gpu, params, &views), FOVEA_OK);
    for (int i = 0; i < count; i++) {
        Solved expected = solve_with(on_cpu, i * (views.photos.frames - 1)),
               got = solve_with(on_gpu, i * (views.photos.frames - 1));
        double difference = 0;

        assert_near(solved_agree(&expected, &got, 0.001), 1, 0.01);
        for (int at = 0; at < got.count; at++)
            difference += fabsf(got.map.similarity[at] - expected.map.similarity[at]);
        assert_near(difference / got.count, 0, 0.002);
        solved_free(&expected);
        solved_free(&got);
    }
    fovea_multiview_close(&on_cpu);
    fovea_multiview_close(&on_gpu);
    views_free(&views);
}

static void plain_patches(void **unused)
{
    if (is_brief)
        assert_like_cpu((FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST },
                        views_render(2, 17, 16, 0), 1);
    else
        assert_like_cpu(
            (FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST, .neighbours = 2, .tile = 64 },
            views_render(5, 147, 51, 0), 2);
}

static void weighted_patches(void **unused)
{
    assert_like_cpu((FoveaMultiviewParams){ .preset = FOVEA_PRESET_ACCURATE },
                    views_render(3, 49, 32, 0), 1);
}

/* Each thread group size has its own kernel variant. */
static void many_planes(void **unused)
{
    for (int i = 0; i < 2; i++)
        assert_like_cpu((FoveaMultiviewParams){ .min_depth = i ? 0.01 : 0.02 },
                        views_render(2, 32, 20, 0), 1);
}

int test_solving(void)
{
    const struct CMUnitTest multiview[] = { cmocka_unit_test(plain_patches),
                                            cmocka_unit_test(weighted_patches),
                                            cmocka_unit_test(many_planes) };
    const struct CMUnitTest brief[] = { cmocka_unit_test(plain_patches) };

    return is_brief ? cmocka_run_group_tests(brief, NULL, NULL)
                    : cmocka_run_group_tests(multiview, NULL, NULL);
}
