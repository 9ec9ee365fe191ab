/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The multi-view solver, on a scene whose depths are known. */
#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "support/views.h"
#include "unit.h"

enum {
    WIDTH = 256,
    HEIGHT = 144,
    PIXELS = WIDTH * HEIGHT,
    COUNT = 5,
    MIDDLE = COUNT / 2
};

/* Returns the relative depth error. An unknown pixel has a large one. */
static double error_at(const Solved *s, SceneCamera camera, int at)
{
    camera.radial = 0;
    camera.height = s->count / s->width;
    camera.width = s->width;
    return fmin(
        fabs(s->map.depth[at] / scene_point(&camera, at % s->width, at / s->width).depth - 1), 1);
}

static double median_error(FoveaMultiviewParams params, const Views *views)
{
    static double errors[PIXELS];
    Solved s = solve_view(params, views, MIDDLE);

    assert_int_equal(s.status, FOVEA_OK);
    for (int at = 0; at < s.count; at++)
        errors[at] = error_at(&s, views->cameras[MIDDLE], at);
    fovea_sort(errors, s.count);
    solved_free(&s);
    return fovea_percentile(errors, s.count, 50);
}

static void depths_match_the_scene(void **unused)
{
    Views views = views_render(COUNT, WIDTH, HEIGHT, 0);

    assert_near(median_error((FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST }, &views), 0,
                0.01);
    assert_near(median_error((FoveaMultiviewParams){ .preset = FOVEA_PRESET_BALANCED }, &views), 0,
                0.01);
    assert_near(
        median_error((FoveaMultiviewParams){ .preset = FOVEA_PRESET_ACCURATE, .downscale = 2 },
                     &views),
        0, 0.03);
    views_free(&views);
}

/* Near objects must not spread over the background beside them. */
static void few_depths_are_wrong_at_edges(void **unused)
{
    Views views = views_render(COUNT, WIDTH, HEIGHT, 0);
    Solved s = solve_view((FoveaMultiviewParams){ 0 }, &views, MIDDLE);
    int wrong = 0;

    for (int at = 0; at < PIXELS; at++)
        wrong += error_at(&s, views.cameras[MIDDLE], at) > 0.05;
    assert_in_range(wrong, 0, PIXELS / 8);
    solved_free(&s);
    views_free(&views);
}

/* The second lens leaves the map's corners outside the photograph. */
static void lens_distortion_is_removed(void **unused)
{
    for (int i = 0; i < 2; i++) {
        Views views = views_render(COUNT, WIDTH, HEIGHT, i ? 0.2 : -0.2);
        Solved s =
            solve_view((FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST }, &views, MIDDLE);

        assert_near(median_error((FoveaMultiviewParams){ 0 }, &views), 0, 0.01);
        assert_int_equal(!!isnan(s.map.depth[0]), i);
        solved_free(&s);
        views_free(&views);
    }
}

static void tiles_leave_no_seams(void **unused)
{
    Views views = views_render(3, WIDTH, HEIGHT, 0);
    Solved whole = solve_view((FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST }, &views, 1);
    Solved tiled =
        solve_view((FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST, .tile = 64 }, &views, 1);
    int more_wrong = 0;

    for (int at = 0; at < PIXELS; at++)
        more_wrong += (error_at(&tiled, views.cameras[1], at) > 0.02) -
                      (error_at(&whole, views.cameras[1], at) > 0.02);
    assert_true(more_wrong < PIXELS / 200 && solved_agree(&whole, &tiled, 0.001) > 0.9);
    solved_free(&whole);
    solved_free(&tiled);
    views_free(&views);
}

static void every_level_and_thread_count_gives_the_same_bits(void **unused)
{
    uint32_t state = 1;

    for (int round = 0; round < 6; round++) {
        FoveaMultiviewParams params = {
            .preset = round % 3, .tile = round % 2 * 64, .threads = 1, .cpu = FOVEA_CPU_C
        };
        const int width =
            random_between(&state, 16, params.preset == FOVEA_PRESET_ACCURATE ? 40 : 270);
        Views views = views_render(3, width, random_between(&state, 16, 45), 0);
        Solved expected = solve_view(params, &views, round % 2);

        for (params.cpu = FOVEA_CPU_C + 1; fovea_cpu_name(params.cpu); params.cpu++) {
            if (!fovea_cpu_supported(params.cpu))
                continue;
            params.threads = random_between(&state, 1, 7);
            Solved got = solve_view(params, &views, round % 2);

            assert_near(solved_agree(&expected, &got, 0), 1, 0);
            assert_memory_equal(expected.map.similarity, got.map.similarity,
                                got.count * sizeof(float));
            solved_free(&got);
        }
        solved_free(&expected);
        views_free(&views);
    }
}

static void consistency_check_keeps_correct_depths(void **unused)
{
    Views views = views_render(COUNT, WIDTH, HEIGHT, 0);
    const float *others[COUNT];
    FoveaMultiview *mv = NULL;
    Solved maps[COUNT];
    int wrong[2] = { 0 }, kept = 0;

    assert_int_equal(views_open(&mv, (FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST }, &views),
                     FOVEA_OK);
    for (int i = 0; i < COUNT; i++)
        maps[i] = solve_with(mv, i);
    for (int n = 0; n < fovea_multiview_plan(mv, MIDDLE)->neighbour_count; n++)
        others[n] = maps[fovea_multiview_plan(mv, MIDDLE)->neighbours[n]].map.depth;
    for (int at = 0; at < PIXELS / 8; at++)
        maps[MIDDLE].map.depth[at] *= 0.9F;
    assert_int_equal(fovea_multiview_confirm(mv, MIDDLE, &maps[MIDDLE].map, others), FOVEA_OK);
    for (int at = 0; at < PIXELS; at++) {
        kept += !isnan(maps[MIDDLE].map.depth[at]);
        wrong[at >= PIXELS / 8] += !isnan(maps[MIDDLE].map.depth[at]) &&
                                   error_at(&maps[MIDDLE], views.cameras[MIDDLE], at) > 0.05;
    }
    assert_in_range(wrong[0], 0, PIXELS / 1000);
    assert_in_range(wrong[1], 0, kept / 7);
    assert_in_range(kept, PIXELS * 6 / 10, PIXELS * 7 / 8);
    for (int i = 0; i < COUNT; i++)
        solved_free(&maps[i]);
    fovea_multiview_close(&mv);
    views_free(&views);
}

static void true_depths_give_true_normals_and_ranges(void **unused)
{
    static float depths[PIXELS], similarities[PIXELS], planes[3][PIXELS];
    const int wall = 5 * WIDTH + 20, floor = (HEIGHT - 2) * WIDTH + 20;
    Views views = views_render(3, WIDTH, HEIGHT, 0);
    const FoveaDepthMap map = { depths, similarities };
    FoveaMultiviewDrawing drawing = { FOVEA_MULTIVIEW_DRAWING_INIT, FOVEA_MULTIVIEW_NORMAL,
                                      .data = { planes[0], planes[1], planes[2] } };
    FoveaMultiview *mv = NULL;

    for (int at = 0; at < PIXELS; at++)
        depths[at] = (float)scene_point(&views.cameras[0], at % WIDTH, at / WIDTH).depth;
    drawing.stride[0] = drawing.stride[1] = drawing.stride[2] = WIDTH * sizeof(float);
    assert_int_equal(views_open(&mv, (FoveaMultiviewParams){ 0 }, &views), FOVEA_OK);
    assert_int_equal(fovea_multiview_draw(mv, 0, &map, &drawing), 0);
    assert_near(planes[2][wall], -1, 1e-5);
    assert_near(planes[1][floor], -1, 1e-5);
    drawing.output = FOVEA_MULTIVIEW_CAMERA_NORMAL;
    assert_int_equal(fovea_multiview_draw(mv, 0, &map, &drawing), 0);
    assert_near(planes[0][wall], sin(views.cameras[0].yaw), 1e-3);
    drawing.output = FOVEA_MULTIVIEW_RANGE;
    assert_int_equal(fovea_multiview_draw(mv, 0, &map, &drawing), 0);
    assert_near(planes[0][0] / depths[0],
                hypot(hypot(WIDTH - 1, HEIGHT - 1) / 2 / scene_focal(WIDTH), 1), 1e-6);
    fovea_multiview_close(&mv);
    views_free(&views);
}

/* The second lens makes the mask's pixels differ from the map's. */
static void a_mask_follows_the_lens(void **unused)
{
    static uint8_t right_quarter[HEIGHT][WIDTH];
    const FoveaPicture mask = { FOVEA_PICTURE_INIT, WIDTH, HEIGHT, 8, .data = { right_quarter },
                                .stride = { WIDTH } };

    for (int y = 0; y < HEIGHT; y++)
        memset(&right_quarter[y][192], 1, WIDTH - 192);
    for (int i = 0; i < 2; i++) {
        Views views = views_render(2, WIDTH, HEIGHT, i ? -0.4 : 0);
        const int first = HEIGHT / 2 * WIDTH + (i ? 194 : 192);
        FoveaMultiview *mv = NULL;

        assert_int_equal(
            views_open(&mv, (FoveaMultiviewParams){ .preset = FOVEA_PRESET_FAST }, &views),
            FOVEA_OK);
        Solved s = solve_with(mv, 0);

        assert_int_equal(fovea_multiview_mask(mv, 0, &s.map, &mask), FOVEA_OK);
        assert_true(isnan(s.map.depth[first - 1]) && !isnan(s.map.depth[first]));
        solved_free(&s);
        fovea_multiview_close(&mv);
        views_free(&views);
    }
}

/* The maps are the true depths, so the first view's points cover most of the others' pixels. */
static void fusion_adds_only_what_earlier_views_lack(void **unused)
{
    static float depths[3][PIXELS], similarities[PIXELS];
    Views views = views_render(3, WIDTH, HEIGHT, 0);
    FoveaFusionParams params = { FOVEA_FUSION_PARAMS_INIT, .cloud = tmpfile(),
                                 .scratch = tmpfile() };
    FoveaFusion *fusion = NULL;
    int added[4];

    assert_int_equal(views_open(&params.multiview, (FoveaMultiviewParams){ 0 }, &views), FOVEA_OK);
    assert_int_equal(fovea_fusion_open(&fusion, &params), FOVEA_OK);
    for (int i = 0; i < 3 * PIXELS; i++)
        depths[i / PIXELS][i % PIXELS] =
            (float)scene_point(&views.cameras[i / PIXELS], i % WIDTH, i % PIXELS / WIDTH).depth;
    for (int i = 0; i < COUNT_OF(added); i++) {
        const int view = i % 3,
                  *neighbours = fovea_multiview_plan(params.multiview, view)->neighbours;

        added[i] =
            fovea_fusion_add(fusion, view, &(FoveaDepthMap){ depths[view], similarities },
                             fovea_multiview_picture(params.multiview, view),
                             (const float *[]){ depths[neighbours[0]], depths[neighbours[1]] });
    }
    assert_int_equal(added[0], PIXELS);
    assert_in_range(added[1], PIXELS / 100, PIXELS / 8);
    assert_in_range(added[2], PIXELS / 100, PIXELS / 8);
    assert_int_equal(added[3], 0);
    assert_int_equal(ftell(params.cloud), 15 * (added[0] + added[1] + added[2]));
    fovea_fusion_close(&fusion);
    fovea_multiview_close(&params.multiview);
    fclose(params.cloud);
    fclose(params.scratch);
    views_free(&views);
}

/* The wall has a disparity of 150 pixels, so depths that are 0.9% apart are 1.3 pixels apart. */
static void fusion_drops_points_that_reproject_over_a_pixel_away(void **unused)
{
    static float depths[2][PIXELS], similarities[PIXELS];
    static const uint8_t rgb[3 * PIXELS];
    FoveaScene *scene = NULL;
    FoveaMultiview *mv = NULL;
    FILE *file = fopen("wide.json", "w");
    int added[2];

    assert_non_null(file);
    fprintf(file, "{\"w\": %d, \"h\": %d, \"fl_x\": 600, \"frames\": [", WIDTH, HEIGHT);
    for (int i = 0; i < 2; i++)
        fprintf(file,
                "{\"file_path\": \"%d.png\", \"transform_matrix\": [[1, 0, 0, %d], [0, 1, 0, 0], "
                "[0, 0, 1, 0]]}%s",
                i, i, i ? "]}" : ",");
    assert_int_equal(fclose(file), 0);
    assert_int_equal(fovea_scene_open(&scene, "wide.json", NULL, NULL), FOVEA_OK);
    const FoveaMultiviewParams wide = { FOVEA_MULTIVIEW_PARAMS_INIT, .scene = scene, .min_depth = 3,
                                        .max_depth = 8 };

    assert_int_equal(fovea_multiview_open(&mv, &wide), FOVEA_OK);
    for (int i = 0; i < 2; i++) {
        const FoveaFusionParams params = { FOVEA_FUSION_PARAMS_INIT, mv, tmpfile(),
                                           .scratch = tmpfile() };
        FoveaFusion *fusion = NULL;

        for (int at = 0; at < PIXELS; at++) {
            depths[0][at] =
                at % WIDTH >= 160 && at / WIDTH % 2 && at / WIDTH < HEIGHT - 1 ? 4 : NAN;
            depths[1][at] = i ? 4.036F : 4.012F;
        }
        assert_int_equal(fovea_fusion_open(&fusion, &params), FOVEA_OK);
        added[i] = fovea_fusion_add(fusion, 0, &(FoveaDepthMap){ depths[0], similarities }, rgb,
                                    (const float *[]){ depths[1] });
        fovea_fusion_close(&fusion);
        fclose(params.cloud);
        fclose(params.scratch);
    }
    assert_int_equal(added[0], (WIDTH - 160) * (HEIGHT / 2 - 1));
    assert_int_equal(added[1], 0);
    fovea_multiview_close(&mv);
    fovea_scene_close(&scene);
}

static void misuse_is_one_error(void **unused)
{
    Messages messages = { .errors = 0 };
    FoveaMultiviewParams params = { .log = collect_message, .log_opaque = &messages };
    Views views = views_render(3, 32, 32, 0);
    FoveaMultiview *mv = NULL;

    assert_int_equal(views_open(&mv, params, &views), FOVEA_OK);
    fovea_multiview_unload(mv, 2);
    Solved s = solve_with(mv, 1);

    assert_int_equal(s.status, FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "'2.png' must be loaded first");
    assert_int_equal(fovea_multiview_solve(mv, 3, &s.map), FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_multiview_load(mv, -1, views.photos.pictures), FOVEA_ERROR_INVALID);
    fovea_multiview_close(&mv);
    params.downscale = 3;
    assert_int_equal(views_open(&mv, params, &views), FOVEA_ERROR_UNSUPPORTED);
    assert_contains(messages.text, "would be 10x10");
    assert_int_equal(messages.errors, 4);
    solved_free(&s);
    views_free(&views);
}

int test_multiview(void)
{
    const struct CMUnitTest multiview[] = {
        cmocka_unit_test(depths_match_the_scene),
        cmocka_unit_test(few_depths_are_wrong_at_edges),
        cmocka_unit_test(lens_distortion_is_removed),
        cmocka_unit_test(tiles_leave_no_seams),
        cmocka_unit_test(every_level_and_thread_count_gives_the_same_bits),
        cmocka_unit_test(consistency_check_keeps_correct_depths),
        cmocka_unit_test(true_depths_give_true_normals_and_ranges),
        cmocka_unit_test(a_mask_follows_the_lens),
        cmocka_unit_test(fusion_adds_only_what_earlier_views_lack),
        cmocka_unit_test(fusion_drops_points_that_reproject_over_a_pixel_away),
        cmocka_unit_test(misuse_is_one_error),
    };

    return cmocka_run_group_tests(multiview, NULL, NULL);
}
