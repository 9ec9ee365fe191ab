/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How libvmaf's floating-point features behave in the engine. Their numbers are in metric_scores.c.
 */
#include <math.h>
#include <string.h>

#include "support/screen.h"
#include "unit.h"

#define METRICS "float_vif+float_adm+float_motion+float_psnr+float_ansnr+float_moment"

/* Each value of `part` must be finite, and equal that of a frame and a rendition of `whole`. */
static void assert_frame_equals(const Run *part, int frame, const Run *whole, int whole_frame,
                                int rendition)
{
    for (int s = 0; s < part->info->series_count; s++) {
        const char *series = part->info->series[s];

        check_near(run_value(part, frame, 0, series),
                   run_value(whole, whole_frame, rendition, series), 0, series, __FILE__, __LINE__);
    }
}

static void assert_series(FoveaQualityParams params, const char *const *names)
{
    Run run = run_spec(params, &(VideoSpec){ 17, 17, 8, .frames = 1 });
    int count = 0;

    for (; names[count] && count < run.info->series_count; count++)
        assert_string_equal(run.info->series[count], names[count]);
    assert_null(names[count]);
    assert_int_equal(run.info->series_count, count);
    run_free(&run);
}

static void series_are_in_libvmafs_order(void **state)
{
    assert_series((FoveaQualityParams){ .metrics = "motion_v2+float_motion+float_psnr" },
                  (const char *[]){ "VMAF_integer_feature_motion_v2_sad_score", "motion2", "motion",
                                    "float_psnr", "motion3",
                                    "VMAF_integer_feature_motion2_v2_score",
                                    "VMAF_integer_feature_motion3_v2_score", NULL });
    assert_series((FoveaQualityParams){ .metrics = "float_motion+float_psnr",
                                        .metric_options = "float_motion.motion_force_zero=1" },
                  (const char *[]){ "motion2_force_0", "motion3_force_0", "motion_force_0",
                                    "float_psnr", NULL });
}

static void a_model_file_can_use_float_features(void **state)
{
    write_file("float.json",
               "{\"model_dict\": {\"model_type\": \"LIBSVMNUSVR\", \"norm_type\": \"none\",\n"
               "\"feature_names\": [\"VMAF_feature_vif_scale0_score\", \"VMAF_feature_adm2_score\","
               "\"VMAF_feature_motion2_score\"],\n"
               "\"feature_opts_dicts\": [{}, {\"adm_enhn_gain_limit\": 1.0}, {}],\n"
               "\"model\": \"svm_type nu_svr\\nkernel_type rbf\\ngamma 0.5\\nnr_class 2\\n"
               "total_sv 1\\nrho 0\\nSV\\n1 1:0 2:0 3:1 \\n\"}}\n");
    Run run = run_spec((FoveaQualityParams){ .models = (const char *[]){ "float.json", NULL },
                                             .metric_options = "float_vif.vif_enhn_gain_limit=1|"
                                                               "float_motion.motion_force_zero=1" },
                       &(VideoSpec){ 40, 30, 8, 2, PATTERN_SCENE, DAMAGE_SHARPEN, 1 });
    const double vif = run_value(&run, 1, 0, "vif_scale0_egl_1");
    const double adm = run_value(&run, 1, 0, "adm2_egl_1");

    assert_near(run_value(&run, 1, 0, "vmaf"), exp(-0.5 * (vif * vif + adm * adm + 1)), 1e-12);
    run_free(&run);
}

static void motion_v2_is_motion(void **state)
{
    Run run = run_spec((FoveaQualityParams){ .metrics = "motion+motion_v2" },
                       &(VideoSpec){ 40, 30, 8, 3, PATTERN_NOISE, DAMAGE_NONE, 1 });
    const double motion2 = run_value(&run, 1, 0, "integer_motion2");

    assert_true(motion2 > 1);
    assert_near(run_value(&run, 1, 0, "VMAF_integer_feature_motion2_v2_score"), motion2, 0);
    run_free(&run);
}

static void cpu_levels_agree_from_the_least_size_up(void **state)
{
    static const char *const options[] = {
        NULL,
        "float_motion.motion_add_uv=1|float_motion.motion_add_scale1=1|float_adm.adm_p_norm=20",
        "float_vif.vif_prescale=4|float_vif.vif_kernelscale=4|float_adm.adm_noise_weight=0",
        "float_vif.vif_prescale_method=lanczos4|float_vif.vif_prescale=1.1|float_adm.adm_csf_mode="
        "1",
    };
    uint32_t seed = 31;

    for (int i = 0; i < 2 * PATTERN_COUNT; i++) {
        FoveaQualityParams params = {
            .metrics = METRICS, .metric_options = options[i % 4], .threads = 1, .cpu = FOVEA_CPU_C
        };
        VideoSpec spec = { 17, 17, 8 + i % 9, 2, i / 2, i % DAMAGE_COUNT, random_next(&seed) };

        spec.width += i % 3 ? random_between(&seed, 0, i % 4 == 2 ? 20 : 230) : 0;
        spec.height += random_between(&seed, 0, 12);
        Run plain = run_spec_as(params, &spec, VIDEO_420);

        for (params.cpu++; fovea_cpu_name(params.cpu); params.cpu++) {
            if (!fovea_cpu_supported(params.cpu))
                continue;
            params.threads = 1 + i % 2;
            Run run = run_spec_as(params, &spec, VIDEO_NV12);

            for (int f = 0; f < spec.frames; f++)
                assert_frame_equals(&run, f, &plain, f, 0);
            run_free(&run);
        }
        run_free(&plain);
    }
}

static void variants_and_renditions_equal_runs_of_their_own(void **state)
{
    static const char *const variants[][2] = {
        { "float_vif", "float_vif.vif_skip_scale0=1" },
        { "float_vif", "float_vif.vif_prescale=0.5" },
        { "float_vif", "float_vif.vif_enhn_gain_limit=1" },
        { "float_adm", "float_adm.adm_skip_scale0=1" },
        { "float_adm", "float_adm.adm_norm_view_dist=5" },
        { "float_motion", NULL },
        { "float_motion", "float_motion.motion_add_uv=1" },
        { "float_psnr", NULL },
        { "float_ansnr", NULL },
        { "float_moment", NULL },
        { "speed_temporal", "speed_temporal.speed_prescale=4" },
        { "speed_temporal", "speed_temporal.speed_prescale=3|speed_temporal.speed_use_ref_diff=1" },
    };
    FoveaQualityRequest requests[COUNT_OF(variants)];
    const FoveaQualityRequest *list[COUNT_OF(variants) + 1] = { NULL };
    Video videos[3];

    for (int i = 0; i < COUNT_OF(videos); i++)
        videos[i] = video_make_as(&(VideoSpec){ 81, 60, 8, 2, PATTERN_NOISE, 2 * i, 5 }, VIDEO_420);
    for (int v = 0; v < COUNT_OF(variants); v++) {
        requests[v] = (FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT, .metric = variants[v][0],
                                             .metric_options = variants[v][1] };
        list[v] = &requests[v];
    }
    Run all =
        run_videos((FoveaQualityParams){ .requests = list, .renditions = 2 }, videos, videos + 1);

    for (int i = 0; i < 2 * COUNT_OF(variants); i++) {
        Run alone = run_videos((FoveaQualityParams){ .metrics = variants[i / 2][0],
                                                     .metric_options = variants[i / 2][1] },
                               videos, &videos[1 + i % 2]);

        assert_true(alone.values[alone.count - 1] > 0);
        assert_frame_equals(&alone, 1, &all, 1, i % 2);
        run_free(&alone);
    }
    run_free(&all);
    for (int i = 0; i < COUNT_OF(videos); i++)
        video_free(&videos[i]);
}

/* On frames that move, and on frames that hardly change or not at all. */
static void skipping_and_selecting_frames_change_no_score(void **state)
{
    enum {
        FRAMES = 12
    };
    const FoveaQualityParams cases[] = { { .subsample = 1 },
                                         { .subsample = 4 },
                                         { .start_frame = 3, .end_frame = 6 } };
    Video videos[2][2];

    for (int i = 0; i < 2; i++)
        videos[0][i] =
            video_make_as(&(VideoSpec){ 64, 48, 8, FRAMES, PATTERN_NOISE, i, 6 }, VIDEO_420);
    screen_make(videos[1], videos[0], 2, FRAMES, 6);
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        FoveaQualityParams params = cases[i / 2];

        params.metrics = METRICS "+speed_temporal";
        params.metric_options = "speed_temporal.speed_prescale=4|float_motion.motion_add_uv=1";
        params.threads = 3;
        Run some = run_videos(params, &videos[i % 2][0], &videos[i % 2][1]);
        Run all = run_videos((FoveaQualityParams){ .metrics = params.metrics,
                                                   .metric_options = params.metric_options,
                                                   .threads = 1,
                                                   .disable_skipping = 1 },
                             &videos[i % 2][0], &videos[i % 2][1]);
        int scored = 0;

        for (int f = 0; f < FRAMES; f++)
            if (fovea_quality_selects(some.quality, f))
                assert_frame_equals(&some, scored++, &all, f, 0);
        assert_true(scored >= 3);
        run_free(&some);
        run_free(&all);
    }
    for (int i = 0; i < 4; i++)
        video_free(&videos[i / 2][i % 2]);
}

/* libvmaf gives minus infinity for this one. */
static void ansnr_of_a_mid_gray_reference_is_finite(void **state)
{
    Video reference = video_make(&(VideoSpec){ 8, 8, 8, 1, PATTERN_NOISE, DAMAGE_NONE, 1 });
    Video distorted = video_make(&(VideoSpec){ 8, 8, 8, 1, PATTERN_NOISE, DAMAGE_NONE, 1 });

    memset((void *)reference.pictures->data[0], 128, 8 * 8);
    Run run = run_videos((FoveaQualityParams){ .metrics = "float_ansnr" }, &reference, &distorted);

    assert_near(run.values[0], -120, 0);
    run_free(&run);
    video_free(&reference);
    video_free(&distorted);
}

static void unusable_pictures_are_refused(void **state)
{
    static const struct {
        const char *metric, *options;
        int side;
        FoveaLayout layout;
        const char *message;
    } cases[] = {
        { "float_vif", NULL, 15, FOVEA_LAYOUT_GRAY, "at least 16x16" },
        { "float_vif", "float_vif.vif_prescale=0.5", 30, FOVEA_LAYOUT_GRAY,
          "16x16 after vif_prescale 0.5" },
        { "float_vif", "float_vif.vif_kernelscale=3", 39, FOVEA_LAYOUT_GRAY, "at least 40x40" },
        { "float_adm", NULL, 16, FOVEA_LAYOUT_GRAY, "at least 17x17" },
        { "float_motion", "float_motion.motion_add_uv=1", 16, FOVEA_LAYOUT_GRAY, "needs chroma" },
        { "float_motion", "float_motion.motion_add_uv=1", 5, FOVEA_LAYOUT_PLANAR,
          "3x3 in each plane" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Messages messages;
        FoveaQualityParams params = logged_params(&messages, cases[i].side, cases[i].side);

        params.metrics = cases[i].metric;
        params.metric_options = cases[i].options;
        params.layout = cases[i].layout;
        params.log2_chroma_width = params.log2_chroma_height = 1;
        assert_refused(params, FOVEA_ERROR_UNSUPPORTED, cases[i].message);
    }
}

static void speed_temporal_warns_of_a_small_picture(void **state)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 160, 90);
    FoveaQuality *quality = NULL;

    params.metrics = "speed_temporal";
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_contains(messages.text, "160x90 is too small for speed_temporal");
    assert_int_equal(messages.warnings, 1);
    fovea_quality_close(&quality);
}

int test_float_metrics(void)
{
    const struct CMUnitTest float_metrics[] = {
        cmocka_unit_test(series_are_in_libvmafs_order),
        cmocka_unit_test(a_model_file_can_use_float_features),
        cmocka_unit_test(motion_v2_is_motion),
        cmocka_unit_test(cpu_levels_agree_from_the_least_size_up),
        cmocka_unit_test(variants_and_renditions_equal_runs_of_their_own),
        cmocka_unit_test(skipping_and_selecting_frames_change_no_score),
        cmocka_unit_test(ansnr_of_a_mid_gray_reference_is_finite),
        cmocka_unit_test(unusable_pictures_are_refused),
        cmocka_unit_test(speed_temporal_warns_of_a_small_picture),
    };

    return cmocka_run_group_tests(float_metrics, NULL, NULL);
}
