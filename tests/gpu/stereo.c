/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stereo matcher on the GPU is bit-exact with the CPU. */
#include "support/stereo.h"
#include "gpu/gpu_tests.h"

static void assert_like_cpu(FoveaStereoParams params, Video pair, uint32_t name)
{
    Match expected = match_pair(params, &pair);

    params.device = &device;
    Match got = match_pair(params, &pair);

    if (!match_is_same(&expected, &got))
        fail_msg("pair %u differs, with status %d", name, got.status);
    match_free(&expected);
    match_free(&got);
    video_free(&pair);
}

static void random_pairs(void **unused)
{
    for (uint32_t seed = 0; seed < (is_brief ? 3 : 16); seed++) {
        FoveaStereoParams params;
        const Video pair = pair_random(&params, seed, is_brief ? 16 : 128);

        assert_like_cpu(params, pair, seed);
    }
}

/* Each thread group size has its own kernel variants. */
static void wide_searches(void **unused)
{
    for (uint32_t i = 0; i < 6; i++) {
        const int disparities = i < 3 ? 254 : 261;

        assert_like_cpu((FoveaStereoParams){ .preset = i % 3,
                                             .min_disparity = -200,
                                             .disparities = disparities },
                        pair_render(&(PairSpec){ disparities + 3, 9, .nearest = 56 }), i);
    }
}

int test_matching(void)
{
    const struct CMUnitTest stereo[] = { cmocka_unit_test(random_pairs),
                                         cmocka_unit_test(wide_searches) };
    const struct CMUnitTest brief[] = { cmocka_unit_test(random_pairs) };

    return is_brief ? cmocka_run_group_tests(brief, NULL, NULL)
                    : cmocka_run_group_tests(stereo, NULL, NULL);
}
