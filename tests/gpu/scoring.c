/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GPU against the CPU, on the same pictures. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/gpu_tolerance.h"
#include "gpu/gpu_tests.h"

#define INTEGER_METRICS "vif+adm+motion+psnr+xpsnr"
#define SMALL_METRICS   INTEGER_METRICS "+ssim+psnr_hvs+ciede2000+ssimulacra2"

static void assert_runs_agree(const Run *gpu, const Run *cpu, const VideoSpec *spec)
{
    assert_int_equal(gpu->info->backend, device.backend);
    assert_int_equal(gpu->count, cpu->count);
    assert_true(cpu->count > 0);
    for (size_t i = 0; i < cpu->count; i++) {
        const char *series = cpu->info->series[i % cpu->info->series_count];

        if (!(fabs(gpu->values[i] - cpu->values[i]) <= gpu_tolerance(series)))
            fail_msg("%s is %.12g, not %.12g, in row %zu at %dx%d, %d bits, pattern %d, damage %d, "
                     "seed %u",
                     series, gpu->values[i], cpu->values[i], i / cpu->info->series_count,
                     spec->width, spec->height, spec->depth, spec->pattern, spec->damage,
                     spec->seed);
    }
}

static void compare_videos(FoveaQualityParams params, const Video *reference,
                           const Video *renditions, const VideoSpec *spec)
{
    Run cpu = run_videos(params, reference, renditions);

    params.device = &device;
    Run gpu = run_videos(params, reference, renditions);

    assert_runs_agree(&gpu, &cpu, spec);
    run_free(&cpu);
    run_free(&gpu);
}

static void compare(FoveaQualityParams params, VideoSpec spec, VideoFormat format)
{
    VideoSpec undamaged = spec;

    undamaged.damage = DAMAGE_NONE;
    Video reference = video_make_as(&undamaged, format), distorted = video_make_as(&spec, format);

    compare_videos(params, &reference, &distorted, &spec);
    video_free(&reference);
    video_free(&distorted);
}

/* Between them these run every kernel but those for scaling, HDR and XPSNR above HD. */
static void every_kernel_runs(void **unused)
{
    compare((FoveaQualityParams){ .metrics = SMALL_METRICS,
                                  .with_checks = 1,
                                  .like_libvmaf = 1,
                                  .metric_options = "ssim.scale=2" },
            (VideoSpec){ 121, 35, 8, 2, PATTERN_SCENE, DAMAGE_GRAIN, 1 }, VIDEO_NV12);
    compare((FoveaQualityParams){ .metrics = "vif+cambi" },
            (VideoSpec){ 217, 35, 10, 1, PATTERN_BANDS, DAMAGE_CONTRAST, 1 }, VIDEO_GRAY);
    compare((FoveaQualityParams){ .metrics = "ms_ssim+speed_chroma" },
            (VideoSpec){ 177, 176, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 }, VIDEO_444);
}

static void integer_metrics_have_the_same_bits(void **unused)
{
    static const int depths[] = { 8, 8, 10, 12, 16 };
    uint32_t state = 1;

    for (int i = 0; i < PATTERN_COUNT * DAMAGE_COUNT; i++)
        compare((FoveaQualityParams){ .metrics = INTEGER_METRICS },
                (VideoSpec){ random_between(&state, 33, 240), random_between(&state, 33, 70),
                             depths[i % COUNT_OF(depths)], 2, i / DAMAGE_COUNT, i % DAMAGE_COUNT,
                             random_next(&state) },
                VIDEO_420);
}

/* Later renditions reuse the reference's terms. */
static void further_renditions_have_the_same_bits(void **unused)
{
    static const int depths[] = { 8, 10, 16 };
    uint32_t state = 3;

    for (int i = 0; i < 2 * PATTERN_COUNT; i++) {
        VideoSpec spec = { random_between(&state, 33, 140),
                           random_between(&state, 33, 80),
                           depths[i % COUNT_OF(depths)],
                           1,
                           i / 2,
                           DAMAGE_NONE,
                           random_next(&state) };
        FoveaQualityParams params = { .metrics = "vif+adm", .renditions = 3 };
        Video reference = video_make(&spec), renditions[3];

        for (int r = 0; r < params.renditions; r++) {
            spec.damage = (3 * i + r) % DAMAGE_COUNT;
            renditions[r] = video_make(&spec);
        }
        compare_videos(params, &reference, renditions, &spec);
        video_free(&reference);
        for (int r = 0; r < params.renditions; r++)
            video_free(&renditions[r]);
    }
}

/* VIF's workgroups then have several tiles each. */
static void tall_pictures_have_the_same_bits(void **unused)
{
    compare((FoveaQualityParams){ .metrics = "vif" },
            (VideoSpec){ 40, 2075, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 1 }, VIDEO_GRAY);
}

static void float_metrics_agree(void **unused)
{
    const VideoFormat formats[] = { VIDEO_420, VIDEO_NV12, VIDEO_422, VIDEO_444 };
    uint32_t state = 2;

    for (int i = 0; i < DAMAGE_COUNT; i++)
        compare((FoveaQualityParams){ .metrics = EVERY_METRIC,
                                      .metric_options = "ssim.enable_lcs=1|ms_ssim.enable_lcs=1" },
                (VideoSpec){ random_between(&state, 330, 400), random_between(&state, 330, 400),
                             8 + i % 3 * 2, 1, PATTERN_SCENE, i, random_next(&state) },
                formats[i % COUNT_OF(formats)]);
}

static void gray_and_rgb_have_colour_too(void **unused)
{
    const VideoSpec spec = { 75, 41, 8, 1, PATTERN_SCENE, DAMAGE_GRAIN, 3 };

    compare((FoveaQualityParams){ .metrics = "ssimulacra2", .with_checks = 1 }, spec, VIDEO_RGB);
    compare((FoveaQualityParams){ .metrics = "ssimulacra2+psnr", .with_checks = 1 }, spec,
            VIDEO_GRAY);
}

static void options_agree(void **unused)
{
    static const char *const options[] = {
        "vif.vif_enhn_gain_limit=1.1|adm.adm_enhn_gain_limit=1.2|motion.motion_five_frame_window=1",
        "vif.vif_enhn_gain_limit=1|adm.adm_enhn_gain_limit=1|adm.adm_csf_mode=2",
        "adm.adm_enhn_gain_limit=1.7|adm.adm_norm_view_dist=5|ssim.scale=3",
    };

    for (int i = 0; i < COUNT_OF(options); i++)
        compare((FoveaQualityParams){ .metrics = INTEGER_METRICS "+ssim",
                                      .metric_options = options[i] },
                (VideoSpec){ 150, 90, 8 + 2 * (i % 2), 6, PATTERN_SCENE,
                             i % 2 ? DAMAGE_CONTRAST : DAMAGE_SHARPEN, 4 },
                VIDEO_GRAY);
}

static void cambi_options_agree(void **unused)
{
    static const char *const options[] = {
        "",
        "cambi.full_ref=1|cambi.topk=0.01",
        "cambi.max_log_contrast=5|cambi.window_size=127|cambi.topk=1",
        "cambi.enc_width=250|cambi.enc_height=150|cambi.eotf=pq|cambi.cambi_vis_lum_threshold=0.06",
        "cambi.full_ref=1|cambi.src_width=640|cambi.src_height=360|cambi.max_log_contrast=0",
    };

    for (int i = 0; i < 2 * COUNT_OF(options); i++)
        compare(
            (FoveaQualityParams){ .metrics = "cambi", .metric_options = options[i / 2] },
            (VideoSpec){ 423 + i, 241 - i, 8 + 2 * (i % 2), 1, PATTERN_BANDS, DAMAGE_CONTRAST, i },
            VIDEO_GRAY);
    compare((FoveaQualityParams){ .metrics = "cambi",
                                  .metric_options = "cambi.cambi_high_res_speedup=1080" },
            (VideoSpec){ 1921, 1081, 10, 1, PATTERN_BANDS, DAMAGE_NONE, 7 }, VIDEO_GRAY);
}

static void several_models_agree(void **unused)
{
    const FoveaQualityRequest *requests[] = {
        &(FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT, .model = "vmaf_v0.6.1" },
        &(FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT, .model = "vmaf_v0.6.1neg" },
        &(FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT, .model = "vmaf_v1.0.16_3d0h" },
        &(FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT, .model = "vmaf_v1.0.16_hfr_5d0h" },
        &(FoveaQualityRequest){ FOVEA_QUALITY_REQUEST_INIT, .metric = "vif",
                                .metric_options = "vif.vif_enhn_gain_limit=1.3" },
        NULL,
    };

    for (int i = 0; requests[i]->model; i++)
        need_model(requests[i]->model);
    compare((FoveaQualityParams){ .requests = requests, .threads = 3, .like_libvmaf = 1 },
            (VideoSpec){ 560, 548, 8, 4, PATTERN_SCENE, DAMAGE_SHARPEN, 5 }, VIDEO_420);
}

/* The renditions differ in depth and layout, and one is the reference itself. */
static void ladders_and_their_checks_agree(void **unused)
{
    VideoSpec spec = { 230, 180, 10, 9, PATTERN_SCENE, DAMAGE_NONE, 6 };
    FoveaQualityParams params = { .metrics = EVERY_METRIC,
                                  .metric_options = "cambi.full_ref=1|ssim.scale=2",
                                  .renditions = 3,
                                  .subsample = 4,
                                  .with_checks = 1 };
    Video reference = video_make_as(&spec, VIDEO_420), renditions[3] = { [1] = reference };

    spec.damage = DAMAGE_CONTRAST;
    renditions[0] = video_make_as(&spec, VIDEO_NV12);
    spec.depth = 8;
    renditions[2] = video_make_as(&spec, VIDEO_420);
    Run cpu = run_videos(params, &reference, renditions);

    params.device = &device;
    Run gpu = run_videos(params, &reference, renditions);

    assert_runs_agree(&gpu, &cpu, &spec);
    for (int r = 0; r < params.renditions; r++) {
        const FoveaFindings *found = fovea_quality_findings(gpu.quality, r),
                            *expected = fovea_quality_findings(cpu.quality, r);

        assert_int_equal(found->identical, r == 1 ? cpu.info->scored : 0);
        assert_int_equal(found->colorless, expected->colorless);
        assert_near(found->contrast, expected->contrast, 0);
        assert_near(found->brightness, expected->brightness, 0);
        assert_near(found->sharpness, expected->sharpness, 0);
    }
    run_free(&cpu);
    run_free(&gpu);
    video_free(&reference);
    video_free(&renditions[0]);
    video_free(&renditions[2]);
}

static void xpsnr_agrees_above_hd_and_at_high_frame_rates(void **unused)
{
    compare((FoveaQualityParams){ .metrics = "xpsnr", .frame_rate = 60 },
            (VideoSpec){ 133, 77, 10, 4, PATTERN_SCENE, DAMAGE_GRAIN, 1 }, VIDEO_NV12);
    compare((FoveaQualityParams){ .metrics = "xpsnr", .frame_rate = 50 },
            (VideoSpec){ 2049, 1153, 8, 2, PATTERN_NOISE, DAMAGE_CONTRAST, 2 }, VIDEO_GRAY);
}

/*
 * The second frame's rendition is smaller and is ICtCp already, so it needs other tables. PSNR on
 * the converted planes shows any difference in them.
 */
static void hdr_agrees(void **unused)
{
    char path[] = "/tmp/fovea-hdr-XXXXXX";
    const char *const models[] = { path, NULL };
    const FoveaColor pq = { .transfer = 16 }, hlg = { .transfer = 18, .full_range = 1 };
    VideoSpec spec = { 1200, 1200, 10, 2, PATTERN_BANDS, DAMAGE_NONE, 3 };
    FoveaQualityParams params = { .models = models, .with_checks = 1 };
    Video reference = video_make_as(&spec, VIDEO_NV12);

    spec.width = spec.height = 301;
    Video distorted = video_make_as(&spec, VIDEO_422);

    assert_int_equal(close(mkstemp(path)), 0);
    write_hdr_model(path);
    video_set_color(&reference, pq);
    distorted.pictures[0].color = hlg;
    distorted.pictures[1].color = (FoveaColor){ 14, 16, 9, .full_range = 1 };
    Run cpu = run_videos(params, &reference, &distorted);

    params.device = &device;
    Run gpu = run_videos(params, &reference, &distorted);

    assert_int_equal(gpu.count, cpu.count);
    for (size_t i = 0; i < cpu.count; i++)
        assert_near(gpu.values[i], cpu.values[i], 1e-4);
    run_free(&cpu);
    run_free(&gpu);
    video_free(&reference);
    video_free(&distorted);
    remove(path);
}

/* Away from the edges, a bicubic kernel turns a ramp into nearly the same ramp. */
static void fill_with_ramp(const FoveaPicture *picture)
{
    for (int y = 0; y < picture->height; y++)
        for (int x = 0; x < picture->width; x++)
            ((uint16_t *)picture->data[0])[y * picture->width + x] = (uint16_t)lround(
                100 + 500 * (x + 0.5) / picture->width + 300 * (y + 0.5) / picture->height);
}

static void other_sizes_are_scaled(void **unused)
{
    const VideoSpec specs[] = { { 150, 40, 10, 1, 0, 0, 0 },
                                { 97, 31, 10, 1, 0, 0, 0 },
                                { 320, 90, 10, 1, 0, 0, 0 } };
    Video videos[COUNT_OF(specs)];

    for (int i = 0; i < COUNT_OF(specs); i++) {
        videos[i] = video_make(&specs[i]);
        fill_with_ramp(videos[i].pictures);
    }
    Run run =
        run_videos((FoveaQualityParams){ .metrics = "psnr", .renditions = 2, .device = &device },
                   videos, videos + 1);

    for (int r = 0; r < 2; r++)
        assert_true(run_value(&run, 0, r, "psnr_y") > 61);
    run_free(&run);
    for (int i = 0; i < COUNT_OF(specs); i++)
        video_free(&videos[i]);
}

static void bad_indices_and_metrics_are_refused(void **unused)
{
    Messages messages;
    FoveaDevice other = device;
    FoveaQualityParams params = logged_params(&messages, 64, 64);

    params.metrics = "vif";
    params.device = &other;
    other.index = 1000;
    assert_refused(params, FOVEA_ERROR_DEVICE, "has no device 1000");
    other.index = 0;
    assert_false(fovea_quality_needs_cpu(&params));
    params.metrics = "vif+float_vif";
    assert_true(fovea_quality_needs_cpu(&params));
    assert_refused(params, FOVEA_ERROR_UNSUPPORTED, "A GPU does not compute float_vif");
}

static void a_picture_on_an_unknown_device_is_refused(void **unused)
{
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, 64, 64);
    Video video = video_make(&(VideoSpec){ 64, 64, 8, 1, PATTERN_SCENE, DAMAGE_NONE, 0 });
    const FoveaPicture *picture = video.pictures;
    FoveaQuality *quality = NULL;

    params.metrics = "psnr";
    params.device = &device;
    video.pictures->is_on_device = 1;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_int_equal(fovea_quality_push(quality, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT,
                                                                       .reference = picture,
                                                                       .distorted = &picture }),
                     FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "was not given that device");
    fovea_quality_close(&quality);
    video_free(&video);
}

int test_scoring(void)
{
    const struct CMUnitTest brief_tests[] = {
        cmocka_unit_test(every_kernel_runs),
        cmocka_unit_test(other_sizes_are_scaled),
    };
    const struct CMUnitTest scoring[] = {
        cmocka_unit_test(integer_metrics_have_the_same_bits),
        cmocka_unit_test(further_renditions_have_the_same_bits),
        cmocka_unit_test(tall_pictures_have_the_same_bits),
        cmocka_unit_test(float_metrics_agree),
        cmocka_unit_test(gray_and_rgb_have_colour_too),
        cmocka_unit_test(options_agree),
        cmocka_unit_test(cambi_options_agree),
        cmocka_unit_test(several_models_agree),
        cmocka_unit_test(ladders_and_their_checks_agree),
        cmocka_unit_test(xpsnr_agrees_above_hd_and_at_high_frame_rates),
        cmocka_unit_test(hdr_agrees),
        cmocka_unit_test(bad_indices_and_metrics_are_refused),
        cmocka_unit_test(a_picture_on_an_unknown_device_is_refused),
    };
    const int failed = cmocka_run_group_tests(brief_tests, NULL, NULL);

    return failed + (is_brief ? 0 : cmocka_run_group_tests(scoring, NULL, NULL));
}
