/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests that need the stand-in driver: injected failures, and allocation counts. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/gpu_tests.h"
#include "support/stereo.h"

static int counter(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    const int value = *(const int *)dlsym(driver, name);

    dlclose(driver);
    return value;
}

static int push(FoveaQuality *quality, const Video *video, int frame)
{
    const FoveaPicture *distorted = &video->pictures[(frame + 1) % video->frames];
    const FoveaQualityScores *scores = NULL;
    int status = fovea_quality_push(
        quality, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT,
                                       .reference = &video->pictures[frame % video->frames],
                                       .distorted = &distorted });

    while (status == FOVEA_OK)
        status = fovea_quality_pull(quality, &scores);
    return status;
}

/* Returns the first failure, or FOVEA_END. */
static int score_with(const Video *video, Messages *messages, const char *metrics, int frames,
                      int profile)
{
    FoveaQualityParams params =
        logged_params(messages, video->pictures->width, video->pictures->height);
    const FoveaQualityScores *scores = NULL;
    const FoveaVerdict *verdict = NULL;
    FoveaQuality *quality = NULL;

    params.metrics = metrics;
    params.gate = "psnr_y.mean>0";
    params.device = &device;
    params.profile = profile;
    int status = fovea_quality_open(&quality, &params);

    if (status < 0)
        return status;
    for (int f = 0; f < frames && status >= 0; f++)
        status = push(quality, video, f);
    fovea_quality_finish(quality);
    while (status >= 0 && status != FOVEA_END)
        status = fovea_quality_pull(quality, &scores);
    assert_int_equal(fovea_quality_pull(quality, &scores), status);
    assert_int_equal(fovea_quality_verdict(quality, 0, &verdict), FOVEA_OK);
    assert_int_equal(verdict->passed, status == FOVEA_END);
    fovea_quality_close(&quality);
    return status;
}

static int score(const Video *video, Messages *messages)
{
    return score_with(video, messages, "psnr+motion+vif", video->frames, 1);
}

/* There are enough frames for a batch to build a graph, and then to update it. */
static int score_in_graphs(const Video *video, Messages *messages)
{
    return score_with(video, messages, "psnr+motion", 18, 0);
}

static int match(const Video *video, Messages *messages)
{
    *messages = (Messages){ .errors = 0 };
    Match m = match_pair((FoveaStereoParams){ .disparities = 4,
                                              .device = &device,
                                              .profile = 1,
                                              .log = collect_message,
                                              .log_opaque = messages },
                         video);

    match_free(&m);
    return m.status < 0 ? m.status : FOVEA_END;
}

static void fail_each_call(int (*work)(const Video *, Messages *), int min_calls)
{
    Video video = video_make(&(VideoSpec){ 16, 16, 8, 3, PATTERN_NOISE, DAMAGE_NONE, 1 });
    int status = 0, nth = 0, out_of_memory = 0;

    while (status != FOVEA_END) {
        Messages messages;
        char setting[32];

        snprintf(setting, sizeof(setting), "cu:%d", ++nth);
        setenv("STAND_IN_FAIL", setting, 1);
        status = work(&video, &messages);
        assert_int_equal(messages.errors, status != FOVEA_END);
        if (status != FOVEA_END)
            assert_contains(messages.text, status == FOVEA_ERROR_MEMORY
                                               ? "is out of memory: cuMemAlloc"
                                               : "has failed: cu");
        out_of_memory += status == FOVEA_ERROR_MEMORY;
        assert_int_equal(counter("stand_in_live_objects"), 0);
    }
    unsetenv("STAND_IN_FAIL");
    assert_true(nth > min_calls && out_of_memory > 10);
    video_free(&video);
}

static void any_failed_call_is_one_error(void **unused)
{
    fail_each_call(score, 200);
    fail_each_call(match, 50);
    const int launches = counter("stand_in_graph_launches");

    fail_each_call(score_in_graphs, 200);
    assert_true(counter("stand_in_graph_launches") > launches);
    assert_int_equal(counter("stand_in_primary_retains"), 1);
}

static void nothing_is_allocated_for_each_frame(void **unused)
{
    Video video =
        video_make_as(&(VideoSpec){ 216, 176, 8, 2, PATTERN_BANDS, DAMAGE_NONE, 1 }, VIDEO_420);
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 216, 176);
    FoveaQuality *quality = NULL;
    int before = 0;

    params.metrics = EVERY_METRIC;
    params.layout = FOVEA_LAYOUT_PLANAR;
    params.log2_chroma_width = params.log2_chroma_height = 1;
    params.with_checks = 1;
    params.device = &device;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    const int queue_size = fovea_quality_info(quality)->queue_size;

    for (int f = 0; f < 3 * queue_size; f++) {
        if (f == queue_size)
            before = counter("stand_in_allocations");
        assert_int_equal(push(quality, &video, f), FOVEA_AGAIN);
    }
    assert_int_equal(counter("stand_in_allocations"), before);
    fovea_quality_close(&quality);
    assert_int_equal(counter("stand_in_live_objects"), 0);
    video_free(&video);
}

static void an_old_device_is_refused_by_name(void **unused)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 64, 64);

    params.metrics = "psnr";
    params.device = &device;
    setenv("STAND_IN_MAJOR", "3", 1);
    assert_refused(params, FOVEA_ERROR_DEVICE,
                   "stand-in cannot be used: it lacks compute capability 5.2");
    unsetenv("STAND_IN_MAJOR");
}

int test_failures(void)
{
    const struct CMUnitTest failures[] = {
        cmocka_unit_test(any_failed_call_is_one_error),
        cmocka_unit_test(nothing_is_allocated_for_each_frame),
        cmocka_unit_test(an_old_device_is_refused_by_name),
    };

    return cmocka_run_group_tests(failures, NULL, NULL);
}
