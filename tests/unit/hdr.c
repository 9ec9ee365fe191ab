/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The choice of a model, and contexts whose models convert to ICtCp. */
#include "image/color.h"
#include "metrics/vmaf/model.h"
#include "unit.h"

static const char *const models[] = { "hdr.json", NULL };
static const FoveaColor pq = { .transfer = TRANSFER_PQ };

static Video pq_video(int side, int frames, Damage damage)
{
    const Video video =
        video_make_as(&(VideoSpec){ side, side, 10, frames, PATTERN_SCENE, damage, 1 }, VIDEO_420);

    video_set_color(&video, pq);
    return video;
}

static void models_are_chosen_by_transfer_size_and_rate(void **state)
{
    static const struct {
        const char *source;
        ModelVideo video;
        const char *chosen;
    } cases[] = {
        { "default", { 0, 3840, 2160, 60 }, "vmaf_v0.6.1" },
        { "default", { TRANSFER_PQ, 3840, 2160, 60 }, "hdr_vmaf_v1.1.8_3d0h" },
        { "Default", { TRANSFER_HLG, 640, 360, 25 }, "hdr_vmaf_v1.1.8_3d0h" },
        { "auto", { TRANSFER_BT709, 2560, 1440, 30 }, "vmaf_v1.0.16_3d0h" },
        { "auto", { 0, 1080, 1920, 47.95 }, "vmaf_v1.0.16_hfr_3d0h" },
        { "AUTO", { 0, 3840, 1392, 0 }, "vmaf_v1.0.16_1d5h_2160" },
        { "auto", { TRANSFER_HLG, 1920, 1080, 50 }, "hdr_vmaf_v1.1.8_hfr_3d0h" },
        { "auto", { TRANSFER_PQ, 2160, 2160, 24 }, "hdr_vmaf_v1.1.8_1d5h_2160" },
        { "auto", { TRANSFER_PQ, 3840, 2160, 120 }, "hdr_vmaf_v1.1.8_hfr_1d5h_2160" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(fovea_model_choose(cases[i].source, &cases[i].video), cases[i].chosen);
    assert_null(fovea_model_choose("vmaf_v0.6.1", &cases[1].video));
}

static void a_model_that_the_build_lacks_says_where_it_is(void **state)
{
    for (const MissingModel *m = fovea_missing_models; m->name; m++) {
        Messages messages;
        FoveaQualityParams params = logged_params(&messages, 640, 360);

        params.models = (const char *const[]){ m->name, NULL };
        assert_refused(params, FOVEA_ERROR_MODEL, m->url);
        assert_contains(m->url, m->name);
    }
}

static void pictures_get_the_size_of_the_display(void **state)
{
    static const int cases[][4] = { { 1280, 720, 1920, 1080 },  { 854, 480, 1922, 1080 },
                                    { 1920, 800, 2592, 1080 },  { 2160, 3840, 1080, 1920 },
                                    { 1921, 1080, 1921, 1080 }, { 8, 2, 4320, 1080 } };
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 0, 0);
    FoveaQuality *quality = NULL;

    write_hdr_model(models[0]);
    params.models = models;
    params.threads = 1;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        params.width = cases[i][0];
        params.height = cases[i][1];
        assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
        assert_int_equal(fovea_quality_info(quality)->display_width, cases[i][2]);
        assert_int_equal(fovea_quality_info(quality)->display_height, cases[i][3]);
        assert_int_equal(fovea_quality_info(quality)->reads, FOVEA_READS_DECODED);
        fovea_quality_close(&quality);
    }
    params.width = 9;
    assert_refused(params, FOVEA_ERROR_UNSUPPORTED, "too narrow for an HDR model");
    write_motion_model("sdr.json", "");
    params.models = (const char *const[]){ models[0], "sdr.json", NULL };
    assert_refused(params, FOVEA_ERROR_UNSUPPORTED, "only one of them is for HDR");
}

/* Returns the status of pushing a picture with these tags as both inputs. */
static int push_tagged(FoveaQuality *quality, FoveaPicture picture, FoveaColor color)
{
    const FoveaPicture *distorted = &picture;

    picture.color = color;
    return fovea_quality_push(quality,
                              &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT, .reference = &picture,
                                                    .distorted = &distorted });
}

static void tags_that_cannot_be_converted_are_refused(void **state)
{
    static const struct {
        FoveaColor color;
        const char *message;
    } cases[] = {
        { { MATRIX_BT2020, 0, PRIMARIES_BT2020, 0 }, "no tag for its transfer function" },
        { { MATRIX_BT709, TRANSFER_SRGB, PRIMARIES_BT709, 0 }, "(H.273 code 13) is not PQ" },
        { { MATRIX_BT709, TRANSFER_BT709, 0, 0 }, "no tag for its primaries" },
        { { 0, TRANSFER_BT709, PRIMARIES_BT709, 0 }, "no tag for its matrix" },
        { { 0, TRANSFER_PQ, 11, 0 }, "do not have a D65 white" },
        { { 10, TRANSFER_PQ, 0, 0 }, "its matrix (H.273 code 10)" },
        { { MATRIX_ICTCP, TRANSFER_HLG, 0, 0 }, "ICtCp is supported only with PQ" },
    };
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 16, 16);
    FoveaQuality *quality = NULL;
    Video video = pq_video(16, 1, DAMAGE_NONE);

    write_hdr_model(models[0]);
    params.models = models;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(push_tagged(quality, *video.pictures, cases[i].color),
                         FOVEA_ERROR_UNSUPPORTED);
        assert_contains(messages.text, cases[i].message);
        assert_int_equal(messages.errors, i + 1);
    }
    fovea_quality_close(&quality);
    video_free(&video);
}

static void an_sdr_model_on_hdr_is_a_defect_if_named_and_else_an_error(void **state)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 40, 40);
    const FoveaQualityScores *scores = NULL;
    const FoveaVerdict *verdict = NULL;
    FoveaQuality *quality = NULL;

    need_model("vmaf_v0.6.1");
    Video video = pq_video(40, 1, DAMAGE_NONE);

    params.depth = 10;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_int_equal(push_tagged(quality, *video.pictures, pq), FOVEA_ERROR_UNSUPPORTED);
    assert_contains(messages.text, "was not declared as HDR");
    fovea_quality_close(&quality);

    params.models = (const char *const[]){ "vmaf_v0.6.1", NULL };
    params.gate = "vmaf.min>0";
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_int_equal(push_tagged(quality, *video.pictures, pq), FOVEA_OK);
    fovea_quality_finish(quality);
    assert_int_equal(fovea_quality_pull(quality, &scores), FOVEA_OK);
    assert_int_equal(fovea_quality_verdict(quality, 0, &verdict), FOVEA_OK);
    assert_false(verdict->passed);
    assert_int_equal(verdict->defects->code, FOVEA_DIAGNOSTIC_HDR);
    fovea_quality_close(&quality);
    video_free(&video);
}

/*
 * Motion reads references that other threads have converted, also before the range. The rendition
 * changes its size, and another metric reads the pictures as they are.
 */
static void hdr_scores_stay_with_threads_ranges_and_other_metrics(void **state)
{
    enum {
        FRAMES = 6,
        START = 5
    };
    Video reference = pq_video(48, FRAMES, DAMAGE_NONE), large = pq_video(48, FRAMES, DAMAGE_BLUR);
    Video small = pq_video(31, FRAMES, DAMAGE_BLUR);
    FoveaPicture mixed[FRAMES];

    for (int f = 0; f < FRAMES; f++)
        mixed[f] = (f % 2 ? small : large).pictures[f];
    write_hdr_model(models[0]);
    Run alone = run_videos((FoveaQualityParams){ .models = models, .threads = 1 }, &reference,
                           &(Video){ FRAMES, mixed });
    Run plain = run_videos((FoveaQualityParams){ .metrics = "xpsnr" }, &reference, &large);

    for (int f = 0; f < FRAMES; f++)
        large.pictures[f].decoded = &mixed[f];
    Run both = run_videos(
        (FoveaQualityParams){
            .metrics = "vmaf+xpsnr", .models = models, .threads = 3, .start_frame = START },
        &reference, &large);

    assert_true(run_value(&alone, START, 0, "integer_motion2_mffw") > 1);
    for (int s = 0; s < alone.info->series_count; s++)
        assert_near(run_value(&both, 0, 0, alone.info->series[s]),
                    run_value(&alone, START, 0, alone.info->series[s]), 0);
    assert_near(run_value(&both, 0, 0, "xpsnr_y"), run_value(&plain, START, 0, "xpsnr_y"), 0);
    run_free(&alone);
    run_free(&plain);
    run_free(&both);
    video_free(&reference);
    video_free(&large);
    video_free(&small);
}

int test_hdr(void)
{
    const struct CMUnitTest hdr[] = {
        cmocka_unit_test(models_are_chosen_by_transfer_size_and_rate),
        cmocka_unit_test(a_model_that_the_build_lacks_says_where_it_is),
        cmocka_unit_test(pictures_get_the_size_of_the_display),
        cmocka_unit_test(tags_that_cannot_be_converted_are_refused),
        cmocka_unit_test(an_sdr_model_on_hdr_is_a_defect_if_named_and_else_an_error),
        cmocka_unit_test(hdr_scores_stay_with_threads_ranges_and_other_metrics),
    };

    return cmocka_run_group_tests(hdr, NULL, NULL);
}
