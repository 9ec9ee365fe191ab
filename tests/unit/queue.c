/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface: what it refuses, the order of calls, and pooling. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

static void bad_parameters_are_refused(void **state)
{
    static const struct {
        int width, height, depth;
        const char *metrics;
        int status;
        const char *message;
    } cases[] = {
        { 32, 100, 8, "vif+adm", FOVEA_ERROR_UNSUPPORTED,
          "32x100 is too small for adm, which needs at least 33x33" },
        { 8, 8, 8, "vif+adm", FOVEA_ERROR_UNSUPPORTED, "at least 33x33" },
        { 100, 15, 8, "vif", FOVEA_ERROR_UNSUPPORTED, "at least 16x16" },
        { 2, 2, 8, "motion", FOVEA_ERROR_UNSUPPORTED, "at least 3x3" },
        { 16385, 64, 8, "vif", FOVEA_ERROR_UNSUPPORTED, "the limit is 16384" },
        { 64, INT32_MAX, 8, "vif", FOVEA_ERROR_UNSUPPORTED, "the limit is 16384" },
        { 0, 64, 8, "vif", FOVEA_ERROR_INVALID, "empty" },
        { 64, 64, 7, "vif", FOVEA_ERROR_UNSUPPORTED, "7 bits" },
        { 64, 64, 17, "vif", FOVEA_ERROR_UNSUPPORTED, "17 bits" },
        { 64, 64, 8, "vif+sharp", FOVEA_ERROR_INVALID,
          "'sharp'. The metrics, joined by '+', are: vmaf, vif" },
        { 64, 64, 8, "vif+", FOVEA_ERROR_INVALID, "Unknown metric ''" },
        { 64, 64, 8, "a\nb", FOVEA_ERROR_INVALID, "'a?b'" },
    };
    Messages messages;

    for (int i = 0; i < COUNT_OF(cases); i++) {
        FoveaQualityParams params = logged_params(&messages, cases[i].width, cases[i].height);

        params.depth = cases[i].depth;
        params.metrics = cases[i].metrics;
        assert_refused(params, cases[i].status, cases[i].message);
    }

    FoveaQualityParams params = logged_params(&messages, 64, 64);
    params.metrics = "vif";
    params.renditions = FOVEA_MAX_RENDITIONS + 1;
    assert_refused(params, FOVEA_ERROR_INVALID, "renditions");
    params.renditions = 1;
    params.cpu = fovea_cpu_supported(FOVEA_CPU_NEON) ? FOVEA_CPU_AVX2 : FOVEA_CPU_NEON;
    assert_refused(params, FOVEA_ERROR_UNSUPPORTED, fovea_cpu_name(params.cpu));
    params.cpu = FOVEA_CPU_AUTO;
    params.models = (const char *const[]){ "vmaf_v0.6.1", NULL };
    assert_refused(params, FOVEA_ERROR_INVALID, "vmaf is not among the metrics");
}

static FoveaQuality *open_small(Messages *messages, const char *metrics, int threads)
{
    FoveaQualityParams params = logged_params(messages, 40, 36);
    FoveaQuality *quality = NULL;

    params.metrics = metrics;
    params.threads = threads;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    return quality;
}

static int push(FoveaQuality *quality, const FoveaPicture *reference, const FoveaPicture *distorted,
                double time)
{
    const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT, .reference = reference,
                                      .distorted = &distorted, .time = time,
                                      .opaque = (void *)reference };
    return fovea_quality_push(quality, &frame);
}

static const VideoSpec small = { 40, 36, 8, 24, PATTERN_SCENE, DAMAGE_NONE, 1 };

static void the_queue_is_bounded_and_keeps_order(void **state)
{
    Video video = video_make(&small);
    Messages messages;
    FoveaQuality *quality = open_small(&messages, "motion", 3);
    const FoveaQualityScores *scores = NULL;
    int pushed = 0;

    assert_int_equal(fovea_quality_pull(quality, &scores), FOVEA_AGAIN);
    while (push(quality, &video.pictures[pushed], video.pictures, pushed / 4.0) == FOVEA_OK)
        pushed++;
    assert_int_equal(pushed, fovea_quality_info(quality)->queue_size);

    for (int f = 0; f < pushed; f++) {
        assert_int_equal(fovea_quality_pull(quality, &scores), FOVEA_OK);
        assert_int_equal(scores->frame, f);
        assert_near(scores->time, f / 4.0, 0);
        assert_ptr_equal(scores->opaque, &video.pictures[f]);
        fovea_quality_finish(quality);
    }
    assert_int_equal(fovea_quality_pull(quality, &scores), FOVEA_END);
    assert_int_equal(messages.errors, 0);
    assert_int_equal(push(quality, video.pictures, video.pictures, 0), FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "after the end");
    fovea_quality_close(&quality);
    assert_null(quality);
    video_free(&video);
}

/* Each frame is wiped as soon as the interface allows. */
static void pixels_are_free_once_their_scores_are_out(void **state)
{
    Video video = video_make(&small);
    Run expected = run_videos((FoveaQualityParams){ .metrics = "motion" }, &video, &video);
    Messages messages;
    FoveaQuality *quality = open_small(&messages, "motion", 4);
    const FoveaQualityScores *scores = NULL;

    for (int f = 0; f < small.frames; f++) {
        assert_int_equal(push(quality, &video.pictures[f], &video.pictures[f], 0), FOVEA_OK);
        if (f == small.frames - 1)
            fovea_quality_finish(quality);
        while (fovea_quality_pull(quality, &scores) == FOVEA_OK) {
            const int n = expected.info->series_count;
            assert_memory_equal(scores->values[0], expected.values + scores->frame * n,
                                n * sizeof(double));
            memset((void *)video.pictures[scores->frame].data[0], 0, (size_t)40 * 36);
        }
    }
    assert_int_equal(fovea_quality_info(quality)->frames, small.frames);
    fovea_quality_close(&quality);
    run_free(&expected);
    video_free(&video);
}

static void a_bad_picture_is_refused_and_does_no_harm(void **state)
{
    Video video = video_make(&small);
    FoveaPicture bad[6];
    Messages messages;
    FoveaQuality *quality = open_small(&messages, "vif", 2);
    const FoveaQualityScores *scores = NULL;

    for (int i = 0; i < COUNT_OF(bad); i++)
        bad[i] = video.pictures[0];
    bad[0].width++;
    bad[1].depth = 10;
    bad[2].shift = 1;
    bad[3].stride[0]--;
    bad[4].data[0] = NULL;
    bad[5].struct_size = 0;
    for (int i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(push(quality, video.pictures, &bad[i], 0), FOVEA_ERROR_INVALID);
        assert_int_equal(messages.errors, i + 1);
    }
    assert_contains(messages.text, "Frame 0: the distorted picture is 41x36, not 40x36");

    assert_int_equal(push(quality, video.pictures, video.pictures, 0), FOVEA_OK);
    assert_int_equal(push(quality, video.pictures, video.pictures, 0), FOVEA_OK);
    fovea_quality_finish(quality);
    assert_int_equal(fovea_quality_pull(quality, &scores), FOVEA_OK);
    assert_int_equal(scores->frame, 0);
    fovea_quality_close(&quality); /* with a frame still queued */
    video_free(&video);
}

static void a_later_releases_struct_is_accepted(void **state)
{
    Messages messages;
    struct {
        FoveaQualityParams params;
        double later_member;
    } longer = { logged_params(&messages, 64, 64), 1 };
    FoveaQuality *quality = NULL;

    longer.params.struct_size = sizeof(longer);
    longer.params.metrics = "vif";
    assert_int_equal(fovea_quality_open(&quality, &longer.params), FOVEA_OK);
    fovea_quality_close(&quality);
    longer.params.struct_size = 0;
    assert_int_equal(fovea_quality_open(&quality, &longer.params), FOVEA_ERROR_INVALID);
}

/* Flat frames whose level steps by 0, 1, 2, 3, 4 in turn: that is then the motion of each. */
static void pools(void **state)
{
    enum {
        FRAMES = 2500
    };
    static const double expected[] = {
        [FOVEA_POOL_MIN] = 0,    [FOVEA_POOL_MAX] = 4,
        [FOVEA_POOL_MEAN] = 2,   [FOVEA_POOL_HARMONIC_MEAN] = 300.0 / 137 - 1,
        [FOVEA_POOL_P1] = 0,     [FOVEA_POOL_P5] = 0,
        [FOVEA_POOL_MEDIAN] = 2, [FOVEA_POOL_STDDEV] = M_SQRT2,
    };
    Video video = video_make(&(VideoSpec){ .width = 3, .height = 3, .depth = 8, .frames = FRAMES });
    double value = 0;

    for (int f = 0, level = 100; f < FRAMES; f++) {
        level += f % 5 * (f % 10 < 5 ? 1 : -1);
        memset((void *)video.pictures[f].data[0], level, 9);
    }
    Run run = run_videos((FoveaQualityParams){ .metrics = "motion" }, &video, &video);
    for (FoveaPool pool = 0; fovea_pool_name(pool); pool++) {
        assert_int_equal(fovea_quality_pool(run.quality, 0, 0, pool, &value), FOVEA_OK);
        assert_near(value, expected[pool], 1e-12);
    }
    run_free(&run);

    /* Between ranks: 5% of the way from the first of five values to the last. */
    const Video five = { 5, video.pictures };
    run = run_videos((FoveaQualityParams){ .metrics = "motion" }, &five, &five);
    assert_int_equal(fovea_quality_pool(run.quality, 0, 0, FOVEA_POOL_P5, &value), FOVEA_OK);
    assert_near(value, 0.2, 1e-15);
    run_free(&run);
    video_free(&video);

    Messages messages;
    FoveaQuality *quality = open_small(&messages, "motion", 1);
    assert_int_equal(fovea_quality_pool(quality, 0, 0, FOVEA_POOL_MEAN, &value),
                     FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "no scores");
    fovea_quality_close(&quality);
}

int test_queue(void)
{
    const struct CMUnitTest queue[] = {
        cmocka_unit_test(bad_parameters_are_refused),
        cmocka_unit_test(the_queue_is_bounded_and_keeps_order),
        cmocka_unit_test(pixels_are_free_once_their_scores_are_out),
        cmocka_unit_test(a_bad_picture_is_refused_and_does_no_harm),
        cmocka_unit_test(a_later_releases_struct_is_accepted),
        cmocka_unit_test(pools),
    };

    return cmocka_run_group_tests(queue, NULL, NULL);
}
