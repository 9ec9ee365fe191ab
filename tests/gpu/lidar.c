/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LiDAR scores on the GPU match the CPU's, apart from rounding. */
#include "gpu/gpu_tests.h"
#include "support/rig.h"

/* The second round changes a frame, which the GPU must upload again. */
static void assert_like_cpu(FoveaLidarParams params, Rig rig)
{
    static const double offsets[FOVEA_POSE_AXES] = { 1, -0.5 };
    FoveaLidar *lidars[2] = { NULL, NULL };

    for (int i = 0; i < 2; i++) {
        params.device = i ? &device : NULL;
        assert_int_equal(rig_open(&lidars[i], params, &rig, offsets), FOVEA_OK);
    }
    for (int round = 0; round < 2; round++) {
        const FoveaLidarScore *scores[2];

        for (int i = 0; i < 2; i++) {
            if (round)
                fovea_lidar_set_frame(lidars[i], 0, rig.frames->depths,
                                      rig.calibration.width * (ptrdiff_t)sizeof(float),
                                      &rig.frames[1].scan);
            assert_int_equal(fovea_lidar_score(lidars[i], rig.slots, rig.count, NULL, &scores[i]),
                             FOVEA_OK);
        }
        assert_true(scores[0]->winners < scores[0]->projected && scores[0]->frames == rig.count);
        assert_near((double)scores[1]->projected, (double)scores[0]->projected, 2);
        assert_near((double)scores[1]->pairs, (double)scores[0]->pairs, 2);
        assert_near(scores[1]->mi, scores[0]->mi, 5e-4);
    }
    for (int i = 0; i < 2; i++)
        fovea_lidar_close(&lidars[i]);
    rig_destroy(&rig);
}

static void every_camera_model_matches_cpu(void **unused)
{
    for (int model = 0; model <= (is_brief ? 0 : RIG_DISTORTED_PINHOLE); model++)
        assert_like_cpu((FoveaLidarParams){ .objective = model % 2, .profile = !model },
                        is_brief ? rig_make(model, 48, 24, 2, 12)
                                 : rig_make(model, 131, 50, RIG_MAX_FRAMES, 90));
}

/* A fit scores many poses in each launch, at both coarse and full detail. */
static void fit_matches_cpu(void **unused)
{
    static const double offsets[FOVEA_POSE_AXES] = { 2, -3, 1, 0.1 };
    Rig rig = rig_make(FOVEA_CAMERA_PINHOLE, 200, 70, 1, 40);
    double difference[FOVEA_POSE_AXES];
    FoveaPose poses[2];

    for (int i = 0; i < 2; i++) {
        const FoveaLidarFit *fit = NULL;
        FoveaLidar *lidar = NULL;

        assert_int_equal(
            rig_open(&lidar, (FoveaLidarParams){ .device = i ? &device : NULL }, &rig, offsets),
            FOVEA_OK);
        assert_int_equal(fovea_lidar_solve(lidar, rig.slots, 1, 0, &fit), FOVEA_OK);
        poses[i] = fit->pose;
        fovea_lidar_close(&lidar);
    }
    pose_difference(difference, &poses[0], &poses[1]);
    assert_near(length_of(difference), 0, 0.1);
    assert_near(length_of(difference + 3), 0, 0.03);
    rig_destroy(&rig);
}

int test_calibrating(void)
{
    const struct CMUnitTest lidar[] = { cmocka_unit_test(every_camera_model_matches_cpu),
                                        cmocka_unit_test(fit_matches_cpu) };
    const struct CMUnitTest brief[] = { cmocka_unit_test(every_camera_model_matches_cpu) };

    return is_brief ? cmocka_run_group_tests(brief, NULL, NULL)
                    : cmocka_run_group_tests(lidar, NULL, NULL);
}
