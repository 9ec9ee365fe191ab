/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stereo matcher, on a scene whose disparities are known. */
#include <math.h>

#include "support/stereo.h"
#include "unit.h"

enum {
    WIDTH = 320,
    HEIGHT = 180,
    PIXELS = WIDTH * HEIGHT,
    SEARCH = 48
};

static const PairSpec scene = { WIDTH, HEIGHT, .nearest = 40 };

static Match match_spec(FoveaStereoParams params, PairSpec spec, int is_swapped)
{
    Video pair = pair_render(&spec);
    FoveaPicture views[] = { pair.pictures[is_swapped], pair.pictures[!is_swapped] };

    params.disparities = params.disparities ? params.disparities : SEARCH;
    const Match m = match_pair(params, &(Video){ 2, views });

    assert_int_equal(m.status, FOVEA_OK);
    video_free(&pair);
    return m;
}

static FoveaStereoMeasures measure(FoveaStereoParams params, PairSpec spec, int is_swapped)
{
    Match m = match_spec(params, spec, is_swapped);

    match_free(&m);
    return m.measures;
}

/* Unknown pixels count as wrong. */
static double bad_pixel_fraction(const Match *m, const PairSpec *spec, double max_error,
                                 int columns)
{
    int wrong = 0;

    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < columns; x++)
            wrong +=
                !(fabs(m->disparities[y * WIDTH + x] - pair_disparity(spec, x, y)) <= max_error);
    return (double)wrong / HEIGHT / columns;
}

static void each_preset_finds_the_scene(void **unused)
{
    for (int i = 0; i < 6; i++) {
        PairSpec spec = scene;

        spec.shift = i < 3 ? 0 : 20;
        Match m = match_spec((FoveaStereoParams){ .preset = i % 3, .min_disparity = -spec.shift },
                             spec, 0);

        assert_near(bad_pixel_fraction(&m, &spec, 2, WIDTH), 0, 0.05);
        assert_near(bad_pixel_fraction(&m, &spec, 0.25, WIDTH), 0, 0.25);
        assert_near(bad_pixel_fraction(&m, &spec, 2, 8), 0, 0.05);  /* occluded in the right view */
        assert_near(m.measures.disparity.p1, 10 - spec.shift, 0.5); /* the wall */
        assert_near(m.measures.disparity.p99, 38.5 - spec.shift, 1); /* the near ball */
        assert_near(m.measures.valid, 0.9, 0.07);
        match_free(&m);
    }
}

static void holes_are_the_pixels_without_confidence(void **unused)
{
    Match whole = match_spec((FoveaStereoParams){ 0 }, scene, 0),
          holed = match_spec((FoveaStereoParams){ .leaves_holes = 1 }, scene, 0);
    int holes = 0;

    for (int i = 0; i < PIXELS; i++) {
        holes += holed.confidences[i] == 0;
        assert_true(holed.confidences[i] == 0 ? isnan(holed.disparities[i])
                                              : holed.disparities[i] == whole.disparities[i]);
        assert_true(isfinite(whole.disparities[i]) && whole.confidences[i] <= 1);
    }
    assert_near(1 - (double)holes / PIXELS, whole.measures.valid, 1e-9);
    assert_near(bad_pixel_fraction(&holed, &scene, 2, WIDTH) - (double)holes / PIXELS, 0, 0.02);
    match_free(&whole);
    match_free(&holed);
}

static void every_level_and_thread_count_gives_the_same_bits(void **unused)
{
    for (uint32_t seed = 0; seed < 48; seed++) {
        FoveaStereoParams params;
        Video pair = pair_random(&params, seed, seed % 8 ? 150 : 340);

        params.cpu = FOVEA_CPU_C;
        Match expected = match_pair(params, &pair);

        for (params.cpu = FOVEA_CPU_C + 1; fovea_cpu_name(params.cpu); params.cpu++) {
            if (!fovea_cpu_supported(params.cpu))
                continue;
            params.threads = 1 + (int)(seed + params.cpu) % 7;
            Match got = match_pair(params, &pair);

            if (!match_is_same(&expected, &got))
                fail_msg("seed %u differs with %s", seed, fovea_cpu_name(params.cpu));
            match_free(&got);
        }
        match_free(&expected);
        video_free(&pair);
    }
}

static void a_blank_pair_has_no_values(void **unused)
{
    static const int noises[] = { 0, 1, 3, 10, 100 };
    uint32_t state = 1;

    for (int i = 0; i < 30; i++) {
        Video pair = video_make(&(VideoSpec){ WIDTH, HEIGHT, 8, 2, .pattern = PATTERN_FLASH });

        for (int at = 0; at < 2 * PIXELS; at++)
            ((uint8_t *)pair.pictures[at / PIXELS].data[0])[at % PIXELS] =
                (uint8_t)(128 + random_between(&state, -noises[i % 5], noises[i % 5]));
        Match m = match_pair(
            (FoveaStereoParams){ .preset = i % 3, .disparities = i % 2 ? 8 : SEARCH }, &pair);

        assert_true(m.measures.valid == 0 && isnan(m.measures.disparity.mean));
        assert_true(isnan(m.measures.swapped) && isnan(m.measures.vertical_offset));
        for (int at = 0; at < PIXELS; at++)
            assert_true(isnan(m.disparities[at]) && m.confidences[at] == 0);
        match_free(&m);
        video_free(&pair);
    }
}

static void misaligned_and_swapped_pairs_are_detected(void **unused)
{
    const FoveaStereoParams parallel = { 0 },
                            converged = { .min_disparity = -32, .disparities = 64 };
    PairSpec spec = scene;

    for (spec.drop = -6; spec.drop <= 3; spec.drop += 3)
        assert_near(measure(parallel, spec, 0).vertical_offset, spec.drop, 0.15);
    spec.drop = 0;
    spec.shift = 20;
    for (int is_swapped = 0; is_swapped < 2; is_swapped++) {
        assert_near(measure(parallel, scene, is_swapped).swapped, is_swapped, 0);
        assert_near(measure(converged, spec, is_swapped).swapped, is_swapped, 0);
    }
    assert_near(measure(parallel, scene, 0).outside, 0, 0.05);
    assert_true(measure((FoveaStereoParams){ .disparities = 14 }, scene, 0).outside > 0.2);
}

/* ---- Temporal smoothing ---- */

enum {
    FRAMES = 10
};

typedef struct Sequence {
    double flicker; /* the mean change of a pixel between the last two frames */
    Match last;
} Sequence;

/* With `is_cut`, the right view jumps before the last frame. */
static Sequence run_sequence(double temporal, double frame_duration, int is_cut, PairSpec *spec)
{
    const FoveaStereoParams params = { FOVEA_STEREO_PARAMS_INIT, WIDTH, HEIGHT,
                                       .disparities = SEARCH, .temporal = temporal };
    FoveaStereo *stereo = NULL;
    Sequence f = { .flicker = 0 };

    assert_int_equal(fovea_stereo_open(&stereo, &params), FOVEA_OK);
    for (int frame = 0; frame < FRAMES; frame++) {
        *spec = (PairSpec){ WIDTH,      HEIGHT,       .nearest = 40, .time = frame * frame_duration,
                            .noise = 6, .seed = frame };
        if (is_cut && frame < FRAMES - 1)
            *spec = (PairSpec){ WIDTH, HEIGHT, .nearest = 40, .shift = 6 };
        Video pair = pair_render(spec);

        const Match m = match_with(stereo, &pair.pictures[0], &pair.pictures[1], WIDTH, HEIGHT);

        for (int i = 0; frame == FRAMES - 1 && i < PIXELS; i++)
            f.flicker += fabsf(m.disparities[i] - f.last.disparities[i]) / PIXELS;
        match_free(&f.last);
        f.last = m;
        video_free(&pair);
    }
    fovea_stereo_close(&stereo);
    return f;
}

static void temporal_smooths_a_static_scene(void **unused)
{
    PairSpec spec;
    Sequence plain = run_sequence(0, 0, 0, &spec), steady = run_sequence(1, 0, 0, &spec);

    assert_near(steady.flicker / plain.flicker, 0, 0.4);
    assert_true(bad_pixel_fraction(&steady.last, &spec, 0.25, WIDTH) <
                bad_pixel_fraction(&plain.last, &spec, 0.25, WIDTH));
    match_free(&plain.last);
    match_free(&steady.last);
}

static void temporal_leaves_no_trail(void **unused)
{
    PairSpec spec;
    Sequence plain = run_sequence(0, 0.1, 0, &spec), steady = run_sequence(1, 0.1, 0, &spec);

    assert_true(bad_pixel_fraction(&steady.last, &spec, 2, WIDTH) <
                bad_pixel_fraction(&plain.last, &spec, 2, WIDTH) + 0.001);
    match_free(&plain.last);
    match_free(&steady.last);
}

static void temporal_resets_at_a_scene_cut(void **unused)
{
    PairSpec spec;
    Sequence plain = run_sequence(0, 0, 1, &spec), steady = run_sequence(1, 0, 1, &spec);

    assert_true(match_is_same(&plain.last, &steady.last));
    match_free(&plain.last);
    match_free(&steady.last);
}

/* ---- Invalid arguments ---- */

static void bad_parameters_are_one_error(void **unused)
{
    static const struct {
        FoveaStereoParams params;
        const char *message;
    } cases[] = {
        { { .width = 100, .height = 50, .disparities = 128 },
          "from 0 to 127 is wider than a view, which has 100" },
        { { .width = 100, .height = 50, .min_disparity = 90, .disparities = 11 },
          "from 90 to 100 is wider" },
        { { .width = 100, .height = 50, .min_disparity = -100, .disparities = 9 },
          "from -100 to -92 is wider" },
        { { .width = 2000, .height = 50, .disparities = 1025 }, "1 to 1024 disparities, not 1025" },
        { { .width = 200, .height = 7 }, "200x7 cannot be matched" },
        { { .width = 200, .height = 50, .temporal = NAN }, "temporal must be from 0 to 1" },
        { { .width = 200, .height = 50, .preset = 3 }, "preset or the packing is unknown" },
        { { .width = 16384, .height = 16384, .disparities = 1024 },
          " MB, and max_memory is 4000 MB" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaStereoParams params = cases[i].params;
        Messages messages = { .errors = 0 };
        FoveaStereo *stereo = NULL;

        params.struct_size = sizeof(params);
        params.log = collect_message;
        params.log_opaque = &messages;
        assert_true(fovea_stereo_open(&stereo, &params) < 0 && !stereo);
        assert_contains(messages.text, cases[i].message);
        assert_int_equal(messages.errors, 1);
    }
}

static void a_refused_pair_leaves_nothing_to_draw(void **unused)
{
    static float map[PIXELS];
    Messages messages = { .errors = 0 };
    const FoveaStereoParams params = { FOVEA_STEREO_PARAMS_INIT, WIDTH, HEIGHT,
                                       .log = collect_message, .log_opaque = &messages };
    FoveaStereoDrawing drawing = { FOVEA_STEREO_DRAWING_INIT, FOVEA_STEREO_DEPTH, .data = map,
                                   .stride = sizeof(map) / HEIGHT };
    Video pair = pair_render(&scene);
    const FoveaStereoMeasures *measures = NULL;
    FoveaStereo *stereo = NULL;

    assert_int_equal(fovea_stereo_open(&stereo, &params), FOVEA_OK);
    assert_int_equal(fovea_stereo_match(stereo, &pair.pictures[0], &pair.pictures[1], &measures),
                     FOVEA_OK);
    assert_int_equal(fovea_stereo_draw(stereo, &drawing), FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "depth needs a rig");
    pair.pictures[1].width--;
    assert_int_equal(fovea_stereo_match(stereo, &pair.pictures[0], &pair.pictures[1], &measures),
                     FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "The right picture is 319x180, not 320x180");
    drawing.output = FOVEA_STEREO_DISPARITY;
    assert_int_equal(fovea_stereo_draw(stereo, &drawing), FOVEA_ERROR_INVALID);
    assert_int_equal(messages.errors, 3);
    fovea_stereo_close(&stereo);
    video_free(&pair);
}

int test_stereo(void)
{
    const struct CMUnitTest stereo[] = {
        cmocka_unit_test(each_preset_finds_the_scene),
        cmocka_unit_test(holes_are_the_pixels_without_confidence),
        cmocka_unit_test(every_level_and_thread_count_gives_the_same_bits),
        cmocka_unit_test(a_blank_pair_has_no_values),
        cmocka_unit_test(misaligned_and_swapped_pairs_are_detected),
        cmocka_unit_test(temporal_smooths_a_static_scene),
        cmocka_unit_test(temporal_leaves_no_trail),
        cmocka_unit_test(temporal_resets_at_a_scene_cut),
        cmocka_unit_test(bad_parameters_are_one_error),
        cmocka_unit_test(a_refused_pair_leaves_nothing_to_draw),
    };

    return cmocka_run_group_tests(stereo, NULL, NULL);
}
