/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the stereo matcher finds out by itself: the range, the alignment and rectification. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/stereo.h"
#include "unit.h"

enum {
    WIDTH = 480,
    HEIGHT = 270,
    PIXELS = WIDTH * HEIGHT,
};

static FoveaStereo *open_matcher(FoveaStereoParams params)
{
    FoveaStereo *stereo = NULL;

    params.struct_size = sizeof(params);
    params.width = WIDTH;
    params.height = HEIGHT;
    assert_int_equal(fovea_stereo_open(&stereo, &params), FOVEA_OK);
    return stereo;
}

/* Gives the fraction of pixels that are wrong by more than 2, if `bad` is not NULL. */
static FoveaStereoMeasures match_next(FoveaStereo *stereo, PairSpec spec, double *bad)
{
    Video pair = pair_render(&spec);
    Match m = match_with(stereo, &pair.pictures[0], &pair.pictures[1], WIDTH, HEIGHT);
    int wrong = 0;

    assert_int_equal(m.status, FOVEA_OK);
    for (int i = 0; bad && i < PIXELS; i += 7)
        wrong += !(fabs(m.disparities[i] - pair_disparity(&spec, i % WIDTH, i / WIDTH)) <= 2);
    if (bad)
        *bad = 7.0 * wrong / PIXELS;
    match_free(&m);
    video_free(&pair);
    return m.measures;
}

static FoveaStereoMeasures match_once(FoveaStereoParams params, PairSpec spec, double *bad)
{
    FoveaStereo *stereo = open_matcher(params);
    const FoveaStereoMeasures m = match_next(stereo, spec, bad);

    fovea_stereo_close(&stereo);
    return m;
}

static void the_automatic_range_is_as_good_as_the_right_one(void **unused)
{
    static const int cases[][2] = { { 40, 0 }, { 160, 0 }, { 60, 30 }, { 40, 120 } };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        const PairSpec spec = { WIDTH, HEIGHT, .nearest = cases[i][0], .shift = cases[i][1] };
        double given = 0, automatic = 0;

        match_once((FoveaStereoParams){ .min_disparity = -spec.shift, .disparities = cases[i][0] },
                   spec, &given);
        const FoveaStereoMeasures m = match_once((FoveaStereoParams){ 0 }, spec, &automatic);

        assert_true(automatic < given + 0.005);
        assert_true(!m.is_too_narrow && m.swapped == 0 && m.disparities <= cases[i][0] + 64);
    }
}

static void a_given_range_is_obeyed(void **unused)
{
    const PairSpec behind = { WIDTH, HEIGHT, .nearest = 40, .shift = 60 };
    FoveaStereoMeasures m = match_once((FoveaStereoParams){ .disparities = 64 }, behind, NULL);

    assert_true(m.min_disparity == 0 && m.disparities == 64 && m.is_too_narrow && m.swapped != 1);
    m = match_once((FoveaStereoParams){ .min_disparity = -40 }, behind, NULL);
    assert_true(m.min_disparity == -40 && m.is_too_narrow);
    assert_true(m.min_disparity + m.disparities > 40 - 60);
}

enum {
    CORNER = 50 * WIDTH + 300 /* of a square, in the left view */
};

/* Paints a square of random blocks over both views. */
static void add_square(Video *pair, int side, int disparity)
{
    const int blocks = side / 4;
    uint32_t state = 5;

    for (int i = 0; i < blocks * blocks; i++) {
        const int shade = random_between(&state, 0, 255);
        const int at = CORNER + 4 * (i / blocks * WIDTH + i % blocks);

        for (int view = 0; view < 2; view++)
            for (int y = 0; y < 4; y++)
                memset((uint8_t *)pair->pictures[view].data[0] + at + y * WIDTH - disparity * view,
                       shade, 4);
    }
}

/* A square of 1.2% of the picture, at 100 pixels in front of a scene that ends at 20. */
static void a_small_object_far_in_front_is_found(void **unused)
{
    enum {
        SIDE = 40
    };
    Video pair = pair_render(&(PairSpec){ WIDTH, HEIGHT, .nearest = 20 });

    add_square(&pair, SIDE, 100);
    Match found = match_pair((FoveaStereoParams){ 0 }, &pair),
          missed = match_pair((FoveaStereoParams){ .disparities = 32 }, &pair);

    assert_near(found.disparities[CORNER + SIDE / 2 * (WIDTH + 1)], 100, 0.5);
    assert_true(!found.measures.is_too_narrow && missed.measures.is_too_narrow);
    match_free(&found);
    match_free(&missed);
    video_free(&pair);
}

static void a_distant_background_does_not_hide_a_rigs_swapped_views(void **unused)
{
    const PairSpec spec = { WIDTH, HEIGHT, .nearest = 3 };
    FoveaRig rig = pair_rig(&spec);
    Video pair = pair_render(&spec);

    rig.is_rectified = 1;
    add_square(&pair, 120, 40);
    for (int swap = 0; swap < 2; swap++) {
        FoveaStereo *stereo = open_matcher((FoveaStereoParams){ .rig = &rig });
        Match m = match_with(stereo, &pair.pictures[swap], &pair.pictures[!swap], WIDTH, HEIGHT);

        assert_near(m.disparities[CORNER + 60 * (WIDTH + 1)], swap ? -40 : 40, 0.5);
        assert_true(m.measures.swapped == swap);
        match_free(&m);
        fovea_stereo_close(&stereo);
    }
    video_free(&pair);
}

static void the_range_holds_over_a_shot_and_follows_the_scene(void **unused)
{
    FoveaStereo *stereo = open_matcher((FoveaStereoParams){ .temporal = 0.5 });
    PairSpec spec = { WIDTH, HEIGHT, .nearest = 40, .noise = 4 };
    const FoveaStereoMeasures first = match_next(stereo, spec, NULL);
    double bad = 0;

    for (spec.seed = 1; spec.seed < 4; spec.seed++) {
        spec.time = 0.04 * spec.seed;
        spec.shift = (int)spec.seed % 2;
        const FoveaStereoMeasures m = match_next(stereo, spec, NULL);

        assert_true(m.min_disparity == first.min_disparity && m.disparities == first.disparities);
    }
    spec.shift = 50;
    assert_true(match_next(stereo, spec, &bad).min_disparity <= -40);
    assert_near(bad, 0, 0.06);
    fovea_stereo_close(&stereo);
}

static void misalignment_is_measured_and_corrected(void **unused)
{
    static const PairSpec cases[] = {
        { WIDTH, HEIGHT, .nearest = 40, .drop = 3, .roll = 0.3, .darkening = 0.3 },
        { WIDTH, HEIGHT, .nearest = 40, .drop = -9, .roll = -1, .darkening = 0.6, .shift = 25 },
        { WIDTH, HEIGHT, .nearest = 40, .zoom = 2 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        double bad = 0;
        const FoveaStereoMeasures m = match_once((FoveaStereoParams){ 0 }, cases[i], &bad);

        assert_near(m.vertical_offset, cases[i].drop, 0.15);
        assert_near(m.roll, cases[i].roll, 0.05);
        assert_near(m.zoom, cases[i].zoom, 0.15);
        assert_near(bad, 0, 0.06);
    }
}

/* ---- Raw rigs ---- */

#define TOLERANCE 0.045 /* of a depth: half a pixel of disparity on the wall */

static const PairSpec raw = { WIDTH, HEIGHT, .nearest = 60, .radial = -0.25, .yaw = 0.06 };

static float *draw(FoveaStereo *stereo, FoveaStereoOutput output)
{
    const ptrdiff_t stride =
        (ptrdiff_t)sizeof(float) * WIDTH * (output == FOVEA_STEREO_POINTS ? 3 : 1);
    const FoveaStereoDrawing drawing = { FOVEA_STEREO_DRAWING_INIT, output,
                                         .data = malloc(stride * HEIGHT), .stride = stride };

    assert_int_equal(fovea_stereo_draw(stereo, &drawing), 0);
    return drawing.data;
}

static void a_raw_rig_gives_depths_and_points_in_the_left_picture(void **unused)
{
    const FoveaRig rig = pair_rig(&raw);
    FoveaStereo *stereo = open_matcher((FoveaStereoParams){ .rig = &rig });
    const FoveaStereoMeasures m = match_next(stereo, raw, NULL);
    const FoveaRange range = fovea_stereo_depth_range(stereo, NULL);
    float *depths = draw(stereo, FOVEA_STEREO_DEPTH), *points = draw(stereo, FOVEA_STEREO_POINTS);
    int matched = 0, right = 0, near = 0, nearer = 0;
    double bias = 0;

    assert_true(fabs(m.vertical_offset) < 0.1 && m.swapped == 0);
    for (int i = 0; i < PIXELS; i++) {
        const FoveaCamera *c = rig.cameras;
        const int column = i % WIDTH, row = i / WIDTH;
        const float *p = points + 3 * i;
        const double x = p[0] / p[2], y = p[1] / p[2], gain = 1 + raw.radial * (x * x + y * y);

        assert_true(depths[i] > 0);
        if (isnan(p[2]))
            continue;
        matched++;
        const double error = depths[i] / pair_depth(&raw, column, row) - 1;

        right += fabs(error) < TOLERANCE;
        if (fabs(error) < TOLERANCE && depths[i] < 4) { /* where subpixel errors matter least */
            bias += error;
            near++;
        }
        nearer += depths[i] < range.p1;
        assert_near(p[2], depths[i], 1e-4);
        assert_near(c->cx + c->fx * x * gain, column, 0.1);
        assert_near(c->cy + c->fy * y * gain, row, 0.1);
    }
    assert_true(matched > 0.75 * PIXELS && right > 0.9 * matched);
    assert_near(bias / near, 0, 0.003);
    assert_near((double)nearer / matched, 0.01, 0.005);
    free(depths);
    free(points);
    fovea_stereo_close(&stereo);
}

/* The rectified camera looks straight ahead, and the wall is 8 m away. */
static void the_rectified_view_is_a_pinhole_cameras(void **unused)
{
    const FoveaRig rig = pair_rig(&raw);
    FoveaStereo *stereo =
        open_matcher((FoveaStereoParams){ .rig = &rig, .view = FOVEA_STEREO_VIEW_RECTIFIED });
    const FoveaCamera *c = &fovea_stereo_info(stereo)->rectified;
    const PairSpec pinhole = { WIDTH, HEIGHT, .nearest = raw.nearest };
    int known = 0, right = 0;

    match_next(stereo, raw, NULL);
    float *depths = draw(stereo, FOVEA_STEREO_DEPTH);

    for (int i = 0; i < PIXELS; i++) {
        const int column = i % WIDTH, row = i / WIDTH;
        const double zoom = rig.cameras->fx / c->fx;
        const double truth =
            pair_depth(&pinhole, (int)lround(rig.cameras->cx + (column - c->cx) * zoom),
                       (int)lround(rig.cameras->cy + (row - c->cy) * zoom));

        known += !isnan(depths[i]);
        right += fabs(depths[i] / truth - 1) < TOLERANCE;
    }
    assert_true(isnan(depths[WIDTH / 2]) && known > PIXELS / 2 && right > 0.8 * known);
    free(depths);
    fovea_stereo_close(&stereo);
}

static void an_unusable_rig_is_one_error(void **unused)
{
    static const char *const messages[] = { "only one camera", "where the right camera is",
                                            "is for views of 960x270", "cannot be rectified" };

    for (int i = 0; i < COUNT_OF(messages); i++) {
        FoveaRig rig = pair_rig(&raw);
        Messages said = { .errors = 0 };
        const FoveaStereoParams params = {
            FOVEA_STEREO_PARAMS_INIT, WIDTH, HEIGHT, .rig = &rig, .log = collect_message,
            .log_opaque = &said
        };
        FoveaStereo *stereo = NULL;

        rig.camera_count -= i == 0;
        rig.has_poses -= i == 1;
        rig.cameras[1].width <<= i == 2;
        rig.cameras[1].translation[2] += i == 3;
        assert_int_equal(fovea_stereo_open(&stereo, &params), FOVEA_ERROR_INVALID);
        assert_contains(said.text, messages[i]);
        assert_int_equal(said.errors, 1);
    }
}

static void a_kitti_rig_without_a_size_is_scaled_or_refused(void **unused)
{
    static const struct {
        double focal;
        int width, height;
        double scale; /* 0 if it is refused */
    } cases[] = {
        { 721.5377, 1242, 375, 1 }, { 721.5377, 621, 188, 0.5 },  { 721.5377, 1216, 352, 1 },
        { 721.5377, 1224, 370, 1 }, { 721.5377, 1118, 338, 0.9 }, { 721.5377, 640, 256, 0 },
        { 700, 1242, 375, 1 },      { 700, 621, 188, 0 },         { 700, 2484, 750, 0 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaRig rig = { FOVEA_RIG_INIT, .camera_count = 2, .has_poses = 1, .is_rectified = 1 };

        rig.cameras[0] = rig.cameras[1] =
            (FoveaCamera){ .fx = cases[i].focal, .fy = cases[i].focal, .cx = 609.6, .cy = 172.9 };
        const int status = fovea_stereo_fit_rig(&rig, cases[i].width, cases[i].height, NULL, NULL);

        assert_near(status < 0 ? 0 : rig.cameras[1].fx / cases[i].focal, cases[i].scale, 1e-3);
    }
}

static void a_raw_rig_without_a_size_refuses_scaled_views(void **unused)
{
    static const struct {
        double cx[2], cy[2];
        int width, is_taken;
    } cases[] = {
        { { 325, 314 }, { 236, 245 }, 640, 1 }, { { 325, 314 }, { 236, 245 }, 576, 0 },
        { { 325, 314 }, { 236, 245 }, 512, 0 }, { { 325, 314 }, { 236, 245 }, 720, 0 },
        { { 325, 314 }, { 236, 245 }, 800, 0 }, { { 360, 318 }, { 270, 241 }, 640, 1 },
        { { 370, 365 }, { 210, 205 }, 640, 1 }, { { 322, 325 }, { 300, 305 }, 640, 1 },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaRig rig = { FOVEA_RIG_INIT, .camera_count = 2, .has_poses = 1 };
        const int width = cases[i].width, height = width * 3 / 4;

        for (int view = 0; view < 2; view++)
            rig.cameras[view] = (FoveaCamera){
                .fx = 450, .fy = 450, .cx = cases[i].cx[view], .cy = cases[i].cy[view]
            };
        assert_int_equal(fovea_stereo_fit_rig(&rig, width, height, NULL, NULL) == FOVEA_OK,
                         cases[i].is_taken);
    }
}

int test_stereo_geometry(void)
{
    const struct CMUnitTest stereo_geometry[] = {
        cmocka_unit_test(the_automatic_range_is_as_good_as_the_right_one),
        cmocka_unit_test(a_given_range_is_obeyed),
        cmocka_unit_test(a_small_object_far_in_front_is_found),
        cmocka_unit_test(a_distant_background_does_not_hide_a_rigs_swapped_views),
        cmocka_unit_test(the_range_holds_over_a_shot_and_follows_the_scene),
        cmocka_unit_test(misalignment_is_measured_and_corrected),
        cmocka_unit_test(a_raw_rig_gives_depths_and_points_in_the_left_picture),
        cmocka_unit_test(the_rectified_view_is_a_pinhole_cameras),
        cmocka_unit_test(an_unusable_rig_is_one_error),
        cmocka_unit_test(a_kitti_rig_without_a_size_is_scaled_or_refused),
        cmocka_unit_test(a_raw_rig_without_a_size_refuses_scaled_views),
    };

    return cmocka_run_group_tests(stereo_geometry, NULL, NULL);
}
