/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* XPSNR where its definition gives a closed form. tests/programs compares it with FFmpeg's. */
#include <math.h>

#include "image/plane.h"
#include "metrics/decibels.h"
#include "unit.h"

/* Frame f is flat, at levels[f] plus `error`. */
static Video flat_video(int width, int height, int depth, const int *levels, int frames, int error)
{
    const Video video =
        video_make(&(VideoSpec){ width, height, depth, frames, PATTERN_FLASH, 0, 0 });

    for (int f = 0; f < frames; f++)
        for (int i = 0; i < width * height; i++)
            ((uint16_t *)video.pictures[f].data[0])[i] = (uint16_t)(levels[f] + error);
    return video;
}

/* A flat picture has only temporal activity, which is twice the frames' difference. */
static void flat_frames_are_weighted_by_their_change(void **state)
{
    static const int levels[] = { 500, 500, 530, 600 }, frames = COUNT_OF(levels), error = 3;
    static const struct {
        int depth;
        double frame_rate, activity[4];
    } cases[] = {
        { 10, 30, { 1000, 16, 60, 140 } },  /* never below 2^(depth - 6) */
        { 10, 32, { 1000, 1000, 60, 80 } }, /* second differences, from black */
        { 16, 0, { 1024, 1024, 1024, 1024 } },
    };
    const int width = 480, height = 270;

    for (int i = 0; i < COUNT_OF(cases); i++) {
        const int depth = cases[i].depth;
        const double peak = (1 << depth) - 1, gain = sqrt(ldexp(1, 2 * depth - 5) * 8);
        Video reference = flat_video(width, height, depth, levels, frames, 0);
        Video distorted = flat_video(width, height, depth, levels, frames, error);
        Run run = run_videos(
            (FoveaQualityParams){ .metrics = "xpsnr", .frame_rate = cases[i].frame_rate },
            &reference, &distorted);
        double roots = 0, average = 0;

        for (int f = 0; f < frames; f++) {
            const double weighted = error * error * gain / cases[i].activity[f];

            assert_near(run_value(&run, f, 0, "xpsnr_y"), 10 * log10(peak * peak / weighted), 1e-4);
            roots += sqrt(weighted);
        }
        assert_int_equal(run.info->series_count, 1);
        assert_int_equal(fovea_quality_aggregate(run.quality, 0, 0, &average), FOVEA_OK);
        assert_near(average, 20 * log10(peak * frames / roots), 1e-4);
        run_free(&run);
        video_free(&reference);
        video_free(&distorted);
    }
}

static void tiny_pictures_get_psnr_and_equal_ones_the_ceiling(void **state)
{
    VideoSpec spec = { 40, 30, 8, 2, PATTERN_SCENE, DAMAGE_GRAIN, 1 };
    Run run = run_spec_as((FoveaQualityParams){ .metrics = "xpsnr+psnr" }, &spec, VIDEO_420);

    assert_near(run_value(&run, 1, 0, "xpsnr_y"), run_value(&run, 1, 0, "psnr_y"), 1e-9);
    assert_near(run_value(&run, 1, 0, "xpsnr_cr"), run_value(&run, 1, 0, "psnr_cr"), 1e-9);
    run_free(&run);
    spec = (VideoSpec){ 100, 70, 8, 2, PATTERN_SCENE, DAMAGE_NONE, 1 };
    run = run_spec_as((FoveaQualityParams){ .metrics = "xpsnr" }, &spec, VIDEO_420);
    assert_near(run_value(&run, 1, 0, "xpsnr_cb"), DECIBEL_CEILING, 0);
    run_free(&run);
}

/* A frame's score depends on the two before it, whether or not they are scored. */
static void ranges_and_threads_leave_xpsnr_alike(void **state)
{
    const VideoSpec spec = { 130, 75, 8, 7, PATTERN_SCENE, DAMAGE_BLUR, 2 };
    FoveaQualityParams params = { .metrics = "xpsnr", .frame_rate = 60, .threads = 1 };
    Run whole = run_spec_as(params, &spec, VIDEO_422);

    params.start_frame = 4;
    params.threads = 3;
    Run part = run_spec_as(params, &spec, VIDEO_422);

    assert_int_equal(part.count, 3 * PLANES);
    assert_memory_equal(part.values, whole.values + 4 * PLANES, part.count * sizeof(double));
    run_free(&whole);
    run_free(&part);
}

int test_xpsnr(void)
{
    const struct CMUnitTest xpsnr[] = {
        cmocka_unit_test(flat_frames_are_weighted_by_their_change),
        cmocka_unit_test(tiny_pictures_get_psnr_and_equal_ones_the_ceiling),
        cmocka_unit_test(ranges_and_threads_leave_xpsnr_alike),
    };

    return cmocka_run_group_tests(xpsnr, NULL, NULL);
}
