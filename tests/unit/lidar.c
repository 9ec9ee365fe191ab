/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LiDAR scores and fits, on rendered frames. */
#include <stdio.h>
#include <string.h>

#include "support/rig.h"
#include "unit.h"

static const double far_off[FOVEA_POSE_AXES] = { -5, 7, 5, 0.15, -0.1, 0.15 };

static FoveaLidarFit fit_of(const Rig *rig, FoveaLidarParams params, const double *offsets,
                            int held_out)
{
    const FoveaLidarFit *found = NULL;
    FoveaLidar *lidar = NULL;

    assert_int_equal(rig_open(&lidar, params, rig, offsets), FOVEA_OK);
    assert_int_equal(fovea_lidar_solve(lidar, rig->slots, rig->count, held_out, &found), FOVEA_OK);
    assert_int_equal(fovea_lidar_write_fit(lidar, found, "fit.json"), FOVEA_OK);
    const FoveaLidarFit fit = *found;

    fovea_lidar_close(&lidar);
    return fit;
}

/* The camera looks along the LiDAR's z, and the scan has a point at each pixel's own depth. */
static void a_score_follows_its_definition(void **unused)
{
    enum {
        SIDE = 10,
        PIXELS = SIDE * SIDE
    };
    const FoveaLidarCalibration c = { FOVEA_LIDAR_CALIBRATION_INIT,
                                      .width = SIDE,
                                      .height = SIDE,
                                      .fx = 1,
                                      .fy = 1,
                                      .has_pose = 1,
                                      .pose.rotation = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
    float depths[PIXELS];
    /* Extra points: one occluded, one behind the camera, two invalid, and two on pixel borders. */
    float points[PIXELS + 6][3] = { { 0, 0, 50 },  { 0, 0, -8 },   { 0, 0, 0 },
                                    { NAN, 0, 8 }, { -32, 0, 64 }, { 608, 0, 64 } };
    Rig rig = { c, { { depths, { points, COUNT_OF(points) } } }, .count = 1 };
    const FoveaLidarScore *score = NULL;
    FoveaLidar *lidar = NULL;

    for (int i = 0; i < PIXELS; i++) {
        const int x = i % SIDE, y = i / SIDE;
        const float z = y == 8 ? 2.0F : x % 2 ? 8.0F : 16.0F;

        depths[i] = y == 9 ? NAN : z;
        memcpy(points[6 + i], (float[]){ (float)x * z, (float)y * z, z }, sizeof(*points));
    }
    assert_int_equal(rig_open(&lidar, (FoveaLidarParams){ .threads = 1 }, &rig, NULL), FOVEA_OK);
    assert_int_equal(fovea_lidar_score(lidar, rig.slots, 1, NULL, &score), FOVEA_OK);
    assert_int_equal(score->projected, PIXELS + 2);
    assert_int_equal(score->winners, PIXELS);
    assert_int_equal(score->pairs, PIXELS - SIDE);
    assert_int_equal(score->binned, PIXELS - 2 * SIDE);
    assert_near(score->mi, log(2), 1e-12);
    assert_near(score->nmi, 1, 1e-12);

    rig.frames->scan.count = FOVEA_LEAST_PAIRS;
    assert_int_equal(
        fovea_lidar_set_frame(lidar, 1, depths, sizeof(float[SIDE]), &rig.frames->scan), FOVEA_OK);
    assert_int_equal(fovea_lidar_score(lidar, (const int[]){ 0, 1 }, 2, NULL, &score), FOVEA_OK);
    assert_int_equal(score->frames, 1);
    assert_near(score->mi, log(2), 1e-12);
    assert_int_equal(fovea_lidar_score(lidar, (const int[]){ 2 }, 1, NULL, &score),
                     FOVEA_ERROR_INVALID);
    fovea_lidar_close(&lidar);
}

static void every_camera_model_recovers_the_pose(void **unused)
{
    for (int model = 0; model <= RIG_DISTORTED_PINHOLE; model++) {
        Rig rig = rig_make(model, 480, model ? 240 : 160, 4, 160);
        const FoveaLidarFit fit = fit_of(&rig, (FoveaLidarParams){ .threads = 2 }, far_off, 1);
        FoveaLidarCalibration back = { FOVEA_LIDAR_CALIBRATION_INIT };
        double errors[FOVEA_POSE_AXES];

        pose_difference(errors, &rig.calibration.pose, &fit.pose);
        print_message("model %d is off by %.3f degrees and %.3f m\n", model, length_of(errors),
                      length_of(errors + 3));
        assert_int_equal(fit.status, FOVEA_FIT_IMPROVED);
        assert_near(length_of(errors), 0, 0.15);
        assert_near(length_of(errors + 3), 0, 0.05);
        assert_true(fit.held_out[1].mi > fit.held_out[0].mi);
        assert_int_equal(fovea_lidar_read_calibration(&back, "fit.json", NULL, NULL), FOVEA_OK);
        assert_int_equal(back.model, rig.calibration.model);
        assert_near(back.k3 + back.k6, rig.calibration.k3 + rig.calibration.k6, 1e-12);
        assert_near(back.xi + back.alpha + back.p2,
                    rig.calibration.xi + rig.calibration.alpha + rig.calibration.p2, 1e-12);
        assert_near(back.pose.rotation[2][1], fit.pose.rotation[2][1], 1e-12);
        rig_destroy(&rig);
    }
}

static void fit_status_is_correct(void **unused)
{
    const FoveaLidarParams params = { .threads = 2 };
    Rig rig = rig_make(FOVEA_CAMERA_PINHOLE, 320, 108, 3, 100);
    FoveaLidarCalibration moved = rig.calibration, back = { FOVEA_LIDAR_CALIBRATION_INIT };
    const FoveaLidarFit right = fit_of(&rig, params, NULL, 1);

    assert_int_equal(right.status, FOVEA_FIT_UNCHANGED);
    assert_memory_equal(&right.pose, &rig.calibration.pose, sizeof(right.pose));
    /* A failed fit keeps an earlier pose file, and cannot be read as a calibration. */
    for (int has_earlier = 1; has_earlier >= 0; has_earlier--) {
        assert_int_equal(fit_of(&rig, params, (const double[FOVEA_POSE_AXES]){ 85 }, 1).status,
                         FOVEA_FIT_LOST);
        assert_contains(read_file("fit.json"), has_earlier ? "\"unchanged\"" : "\"lost\"");
        if (has_earlier)
            assert_int_equal(remove("fit.json"), 0);
    }
    assert_int_equal(fovea_lidar_read_calibration(&back, "fit.json", NULL, NULL),
                     FOVEA_ERROR_INVALID);

    moved.pose = pose_offset(moved.pose, (const double[FOVEA_POSE_AXES]){ 2 }, 0);
    rig_free(&rig.frames[2]);
    assert_true(rig_render(&rig.frames[2], &moved, 2, 100));
    assert_int_equal(fit_of(&rig, params, far_off, 1).status, FOVEA_FIT_CONTRADICTED);

    /* A blank wall looks the same from many poses. */
    for (int i = 0; i < rig.count * 320 * 108; i++)
        rig.frames[i % rig.count].depths[i / rig.count] = 20;
    assert_int_equal(fit_of(&rig, params, NULL, 0).status, FOVEA_FIT_INCONSISTENT);
    rig_destroy(&rig);
}

static void levels_and_threads_agree(void **unused)
{
    for (int model = 0; model <= RIG_DISTORTED_PINHOLE; model++) {
        Rig rig = rig_make(model, 97, 41, 2, 23);
        FoveaLidarParams params = { .objective = model % 2, .cpu = FOVEA_CPU_C, .threads = 1 };
        const FoveaLidarFit expected = fit_of(&rig, params, far_off, 0);

        for (params.threads = 3; fovea_cpu_name(params.cpu); params.cpu++) {
            const FoveaLidarFit got =
                fovea_cpu_supported(params.cpu) ? fit_of(&rig, params, far_off, 0) : expected;

            assert_memory_equal(&got.pose, &expected.pose, sizeof(got.pose));
            assert_near(got.fitted[1].mi, expected.fitted[1].mi, 0);
        }
        rig_destroy(&rig);
    }
}

#define P2       ": 700 0 600 44 0 710 170 0.2 0 0 1 0.003\n"
#define ROTATION ": 0 -1 0 1 0 0 0 0 1\n"

static void kittis_three_layouts_are_one_pose(void **unused)
{
    static const char *const paths[] = { "object.txt", "odometry.txt", ".",
                                         "calib_velo_to_cam.txt|calib_cam_to_cam.txt" };
    static const double rows[3][4] = { { 0, 0, 1, -0.2 + (44 - 600 * 0.003) / 700 },
                                       { 0, -1, 0, 0.1 + (0.2 - 170 * 0.003) / 710 },
                                       { 1, 0, 0, 0.303 } };

    write_file("object.txt",
               "P2" P2 "R0_rect" ROTATION "Tr_velo_to_cam: 0 -1 0 0.1 0 0 -1 0.2 1 0 0 0.3\n");
    write_file("odometry.txt", "P2" P2 "Tr: 0 0 1 -0.2 0 -1 0 0.1 1 0 0 0.3\n");
    write_file("calib_cam_to_cam.txt",
               "calib_time: 01-Jan-2000 10:00:00\nR_rect_00" ROTATION "P_rect_02" P2);
    write_file("calib_velo_to_cam.txt", "R: 0 -1 0 0 0 -1 1 0 0\nT: 0.1 0.2 0.3\n");
    for (int i = 0; i < COUNT_OF(paths); i++) {
        FoveaLidarCalibration c = { FOVEA_LIDAR_CALIBRATION_INIT, .kitti_camera = 2 };

        assert_int_equal(fovea_lidar_read_calibration(&c, paths[i], NULL, NULL), FOVEA_OK);
        assert_true(c.has_pose && c.fx == 700 && c.fy == 710 && c.cx == 600 && c.cy == 170);
        for (int j = 0; j < 12; j++)
            assert_near(j % 4 < 3 ? c.pose.rotation[j / 4][j % 4] : c.pose.translation[j / 4],
                        rows[j / 4][j % 4], 1e-12);
    }
}

/* This lens turns back at 39 degrees, and would put the second point near the centre. */
static void points_beyond_a_lens_are_not_in_the_picture(void **unused)
{
    const FoveaLidarCalibration c = { FOVEA_LIDAR_CALIBRATION_INIT,
                                      .width = 4,
                                      .height = 1,
                                      .fx = 4,
                                      .fy = 4,
                                      .k1 = -0.5,
                                      .has_pose = 1,
                                      .pose.rotation = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
    float depths[4] = { 0 }, points[][3] = { { 5, 0, 10 }, { 14, 0, 10 } };
    const Rig rig = { c, { { depths, { points, COUNT_OF(points) } } }, .count = 1 };
    const FoveaLidarScore *score = NULL;
    FoveaLidar *lidar = NULL;

    assert_int_equal(rig_open(&lidar, (FoveaLidarParams){ .threads = 1 }, &rig, NULL), FOVEA_OK);
    assert_int_equal(fovea_lidar_score(lidar, rig.slots, 1, NULL, &score), FOVEA_OK);
    assert_int_equal(score->projected, 1);
    fovea_lidar_close(&lidar);
}

#define CAMERA  "{\"camera\": {\"fx\": 700, \"fy\": 710, \"cx\": 600, \"cy\": 170"
#define ROWS    "[[0, -1, 0, 0.1], [0, 0, -1, 0.2], [1, 0, 0, 0.3]"
#define INVERSE "[[0, 0, 1, -0.3], [-1, 0, 0, 0.1], [0, -1, 0, 0.2]]"
#define KALIBR                                                                                     \
    "cam0: {camera_model: omni, intrinsics: [1.2, 700, 710, 600, 170], resolution: [1242, 375], "  \
    "distortion_model: radtan, distortion_coeffs: "

static int read_texts(FoveaLidarCalibration *c, const char *first, const char *second,
                      Messages *messages)
{
    *c = (FoveaLidarCalibration){ FOVEA_LIDAR_CALIBRATION_INIT, .kitti_camera = 2 };
    *messages = (Messages){ .errors = 0 };
    write_file("first", first);
    write_file("second", second ? second : "");
    return fovea_lidar_read_calibration(c, second ? "first|second" : "first", collect_message,
                                        messages);
}

static void each_form_gives_the_lens_and_the_pose(void **unused)
{
    static const struct {
        const char *first, *second;
        FoveaCameraModel model;
    } cases[] = {
        { CAMERA ", \"width\": 1242.0, \"height\": 3.75e2, \"k1\": -0.25, \"name\": \"front\", "
                 "\"xi\": 0}, \"camera_from_lidar\": " ROWS ", [0, 0, 0, 1]]}",
          NULL, FOVEA_CAMERA_PINHOLE },
        { CAMERA ", \"width\": 1242, \"height\": 375, \"model\": \"fisheye\", \"k1\": -0.25, "
                 "\"k2\": 0, \"k3\": 0, \"k4\": 0}, \"lidar_from_camera\": " INVERSE "}",
          NULL, FOVEA_CAMERA_FISHEYE },
        { "K: [700, 0, 600, 0, 710, 170, 0, 0, 1]\nD: [-0.25, 0, 0, 0, 0]\nsize: [1242, "
          "375]\ncamera_from_lidar: " ROWS "]",
          NULL, FOVEA_CAMERA_PINHOLE },
        { "{\"lidar_from_camera\": " INVERSE "}", KALIBR "[-0.25, 0, 0, 0]}", FOVEA_CAMERA_MEI },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaLidarCalibration c;
        Messages messages;

        assert_int_equal(read_texts(&c, cases[i].first, cases[i].second, &messages), FOVEA_OK);
        assert_int_equal(c.model, cases[i].model);
        assert_true(c.has_pose && c.width == 1242 && c.height == 375 && c.fy == 710 &&
                    c.k1 == -0.25);
        assert_near(c.xi, c.model == FOVEA_CAMERA_MEI ? 1.2 : 0, 0);
        assert_near(c.pose.rotation[1][2], -1, 1e-12);
        assert_near(c.pose.translation[0], 0.1, 1e-12);
    }
}

static void a_key_that_would_change_the_pose_is_never_ignored(void **unused)
{
    static const char *const cases[][3] = {
        { "xi, which is not part of the camera model pinhole", CAMERA ", \"xi\": 1}}" },
        { "k1, which is not part",
          CAMERA ", \"model\": \"double_sphere\", \"xi\": 0, \"alpha\": 0.5, \"k1\": 1}}" },
        { "k3, which is not part of the camera model mei", KALIBR "[0, 0, 0, 0, 1]}" },
        { "unknown key 'distortion'", CAMERA ", \"distortion\": [0, 0.1]}}" },
        { "unknown key 'distortion_model'", CAMERA ", \"distortion_model\": \"fov\"}}" },
        { "'k1' outside the camera", CAMERA "}, \"k1\": 0.1}" },
        { "must be in metres", CAMERA "}, \"unit\": \"cm\"}" },
        { "not a number of pixels", CAMERA ", \"width\": 1242.5, \"height\": 375}}" },
        { "is not the inverse",
          CAMERA "}, \"camera_from_lidar\": " INVERSE ", \"lidar_from_camera\": " INVERSE "}" },
        { "has its own camera", CAMERA "}}", "camera_from_lidar: " INVERSE },
        { "only calib_cam_to_cam.txt and", "P2" P2, "camera_from_lidar: " INVERSE },
        { "the distortion D2", "P2" P2 "D2: 0 0.1 0 0 0\n" },
        { "a skew of 3", "P2: 700 3 600 44 0 710 170 0.2 0 0 1 0.003\n" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaLidarCalibration c;
        Messages messages;

        assert_true(read_texts(&c, cases[i][1], cases[i][2], &messages) < 0);
        assert_contains(messages.text, cases[i][0]);
        assert_int_equal(messages.errors, 1);
    }
}

static void an_older_programs_struct_is_not_overrun(void **unused)
{
    FoveaLidarCalibration c = { offsetof(FoveaLidarCalibration, k3), .k3 = 7, .rig_camera = 9 };

    write_file("old.json", CAMERA ", \"k1\": 0.5}}");
    assert_int_equal(fovea_lidar_read_calibration(&c, "old.json", NULL, NULL), FOVEA_OK);
    assert_true(c.k1 == 0.5 && c.k3 == 7 && c.rig_camera == 9);
    c.kitti_camera = 0;
    write_file("old.json", CAMERA ", \"k3\": 0.5}}");
    assert_int_equal(fovea_lidar_read_calibration(&c, "old.json", NULL, NULL),
                     FOVEA_ERROR_UNSUPPORTED);
}

int test_lidar(void)
{
    const struct CMUnitTest lidar[] = {
        cmocka_unit_test(a_score_follows_its_definition),
        cmocka_unit_test(every_camera_model_recovers_the_pose),
        cmocka_unit_test(fit_status_is_correct),
        cmocka_unit_test(levels_and_threads_agree),
        cmocka_unit_test(kittis_three_layouts_are_one_pose),
        cmocka_unit_test(points_beyond_a_lens_are_not_in_the_picture),
        cmocka_unit_test(each_form_gives_the_lens_and_the_pose),
        cmocka_unit_test(a_key_that_would_change_the_pose_is_never_ignored),
        cmocka_unit_test(an_older_programs_struct_is_not_overrun),
    };

    return cmocka_run_group_tests(lidar, NULL, NULL);
}
