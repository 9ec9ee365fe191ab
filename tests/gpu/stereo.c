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

/* The largest pair is halved on the device for the survey. */
static void misaligned_and_raw_pairs(void **unused)
{
    const PairSpec misaligned = { 171,       97,          .nearest = 20,   .shift = 14,
                                  .drop = 3, .roll = 0.5, .darkening = 0.3 };
    const PairSpec raw = { 150, 91, .nearest = 20, .radial = -0.2, .yaw = 0.03, .drop = 2 };
    const FoveaRig rig = pair_rig(&raw);

    assert_like_cpu((FoveaStereoParams){ 0 }, pair_render(&misaligned), 0);
    assert_like_cpu((FoveaStereoParams){ .rig = &rig, .preset = FOVEA_PRESET_FAST },
                    pair_render(&raw), 1);
    assert_like_cpu((FoveaStereoParams){ .preset = FOVEA_PRESET_FAST, .disparities = 4 },
                    pair_render(&(PairSpec){ 1001, 645, .nearest = 3, .drop = 1 }), 2);
}

int test_matching(void)
{
    const struct CMUnitTest stereo[] = { cmocka_unit_test(random_pairs),
                                         cmocka_unit_test(wide_searches),
                                         cmocka_unit_test(misaligned_and_raw_pairs) };
    const struct CMUnitTest brief[] = { cmocka_unit_test(random_pairs) };

    return is_brief ? cmocka_run_group_tests(brief, NULL, NULL)
                    : cmocka_run_group_tests(stereo, NULL, NULL);
}
