/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/doctor/depth_tests.h"

#include <math.h>

#include "cli/synthetic/lidar_rig.h"
#include "cli/synthetic/room_scene.h"

enum {
    VIEWS = 2,
    PIXELS = PHOTO_WIDTH * PHOTO_HEIGHT,
};

static void fail(const TestTarget *target, const char *message)
{
    target->log(target->log_opaque, FOVEA_LOG_ERROR, message);
}

static int load_photo(FoveaMultiview *multiview, int view, const SceneCamera *camera)
{
    static uint8_t pixels[VIEWS][PIXELS];
    const FoveaPicture picture = { FOVEA_PICTURE_INIT,       .width = PHOTO_WIDTH,
                                   .height = PHOTO_HEIGHT,   .depth = 8,
                                   .data = { pixels[view] }, .stride = { PHOTO_WIDTH },
                                   .color.full_range = 1 };

    for (int i = 0; i < PIXELS; i++)
        pixels[view][i] = scene_point(camera, i % PHOTO_WIDTH, i / PHOTO_WIDTH).gray;
    return fovea_multiview_load(multiview, view, &picture);
}

/* Rounding can tip the choice between two depths, at a few pixels. */
static int depths_agree(const float *found, const float *expected)
{
    int different = 0;

    for (int i = 0; i < PIXELS; i++)
        different += !(fabsf(found[i] - expected[i]) <= 0.001F * expected[i]) &&
                     !(isnan(found[i]) && isnan(expected[i]));
    return different <= PIXELS / 100;
}

void test_multiview(DepthResult *result, const DepthResult *expected, const TestTarget *target)
{
    const SceneCamera cameras[VIEWS] = { room_camera(0, VIEWS, PHOTO_WIDTH, PHOTO_HEIGHT),
                                         room_camera(1, VIEWS, PHOTO_WIDTH, PHOTO_HEIGHT) };
    FoveaScene *scene = room_scene_open(cameras, VIEWS);
    const FoveaMultiviewParams params = { FOVEA_MULTIVIEW_PARAMS_INIT,
                                          .scene = scene,
                                          .min_depth = 1.5,
                                          .max_depth = 10,
                                          .threads = 1,
                                          .cpu = target->cpu,
                                          .device = target->device,
                                          .log = target->log,
                                          .log_opaque = target->log_opaque };
    float similarities[PIXELS];
    FoveaMultiview *multiview = NULL;

    if (!scene) {
        fail(target, "a temporary folder cannot be written. Set TMPDIR");
        return;
    }
    int status = fovea_multiview_open(&multiview, &params);

    for (int view = 0; view < VIEWS && status >= 0; view++)
        status = load_photo(multiview, view, &cameras[view]);
    if (status >= 0 &&
        fovea_multiview_solve(multiview, 0, &(FoveaDepthMap){ result->depths, similarities }) >=
            0 &&
        !depths_agree(result->depths, expected->depths))
        fail(target, "its multi-view depths differ from plain C's. Do not trust them");
    fovea_multiview_close(&multiview);
    fovea_scene_close(&scene);
}

void test_lidar(DepthResult *result, const DepthResult *expected, const TestTarget *target)
{
    const FoveaLidarCalibration calibration = rig_calibration(FOVEA_CAMERA_PINHOLE, 131, 50);
    const FoveaLidarParams params = { FOVEA_LIDAR_PARAMS_INIT,
                                      .calibration = &calibration,
                                      .threads = 1,
                                      .cpu = target->cpu,
                                      .device = target->device,
                                      .log = target->log,
                                      .log_opaque = target->log_opaque };
    const int slot = 0, points_per_beam = 90;
    const FoveaLidarScore *score = NULL;
    FoveaLidar *lidar = NULL;
    RigFrame frame = { .depths = NULL };

    if (!rig_render(&frame, &calibration, 0, points_per_beam)) {
        fail(target, "out of memory");
    } else if (fovea_lidar_open(&lidar, &params) >= 0 &&
               fovea_lidar_set_frame(lidar, slot, frame.depths,
                                     calibration.width * (ptrdiff_t)sizeof(float),
                                     &frame.scan) >= 0 &&
               fovea_lidar_score(lidar, &slot, 1, NULL, &score) >= 0) {
        result->lidar_pairs = (double)score->pairs;
        result->lidar_mi = score->mi;
        /* Rounding can move a point or two into another pixel. */
        if (fabs(result->lidar_pairs - expected->lidar_pairs) > 2 ||
            !(fabs(score->mi - expected->lidar_mi) <= 0.005))
            fail(target, "its LiDAR scores differ from plain C's. Do not trust its calibrations");
    }
    fovea_lidar_close(&lidar);
    rig_free(&frame);
}
