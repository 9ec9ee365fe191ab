/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rules of doc/reference/metrics.md: finite values, limits, options, changes from libvmaf. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "metrics/cambi/cambi.h"
#include "unit.h"

static const char *const v1[] = { "vmaf_v1.0.16_3d0h", NULL };

static void assert_all_finite(const Run *run)
{
    double value = NAN;

    for (size_t i = 0; i < run->count; i++)
        assert_true(isfinite(run->values[i]));
    for (int s = 0; s < run->info->series_count; s++) {
        for (FoveaPool pool = 0; fovea_pool_name(pool); pool++) {
            assert_int_equal(fovea_quality_pool(run->quality, 0, s, pool, &value), FOVEA_OK);
            if (!isfinite(value))
                fail_msg("%s.%s is %g", run->info->series[s], fovea_pool_name(pool), value);
        }
    }
    for (int a = 0; a < run->info->aggregate_count; a++) {
        assert_int_equal(fovea_quality_aggregate(run->quality, 0, a, &value), FOVEA_OK);
        assert_true(isfinite(value));
    }
}

static Run run_everything(Pattern pattern, Damage damage, int depth)
{
    need_model(*v1);
    const Run run =
        run_spec_as((FoveaQualityParams){ .metrics = "vmaf+" EVERY_METRIC, .models = v1 },
                    &(VideoSpec){ 216, 176, depth, 2, pattern, damage, 3 }, VIDEO_444);
    assert_all_finite(&run);
    return run;
}

/* The flashes are a black frame and a white one. */
static void identical_pictures_get_the_best_scores(void **state)
{
    static const Expected best[] = {
        { "float_ssim", 1 },      { "float_ms_ssim", 1 }, { "psnr_hvs", 120 },
        { "psnr_hvs_cr", 120 },   { "ciede2000", 120 },   { "ssimulacra2", 100 },
        { "speed_chroma_uv", 0 },
    };
    static const Pattern patterns[] = { PATTERN_SCENE, PATTERN_FLASH, PATTERN_BRIGHT };

    for (int p = 0; p < COUNT_OF(patterns); p++) {
        const int depth = 8 + 2 * p;
        Run run = run_everything(patterns[p], DAMAGE_NONE, depth);

        for (int i = 0; i < 2 * COUNT_OF(best); i++)
            check_near(run_value(&run, i % 2, 0, best[i / 2].series), best[i / 2].value, 0,
                       best[i / 2].series, __FILE__, __LINE__);
        assert_near(run_value(&run, 0, 0, "psnr_cb"), 6 * depth + 12, 0);
        if (patterns[p] == PATTERN_FLASH)
            assert_near(run_value(&run, 0, 0, "cambi"), 0, 0);
        run_free(&run);
    }
}

static void inverted_pictures_get_finite_scores(void **state)
{
    Run run = run_everything(PATTERN_FLASH, DAMAGE_INVERT, 8);
    double pools[2];

    assert_near(run_value(&run, 0, 0, "psnr_y"), 0, 0);
    run_free(&run);

    run = run_everything(PATTERN_CHEQUER, DAMAGE_INVERT, 10);
    assert_near(run_value(&run, 0, 0, "float_ms_ssim"), 0, 0);
    assert_true(run_value(&run, 0, 0, "float_ssim") < -0.5);
    run_free(&run);

    run = run_spec_as((FoveaQualityParams){ .metrics = "ssimulacra2" },
                      &(VideoSpec){ 120, 120, 8, 2, PATTERN_SCENE, DAMAGE_INVERT, 3 }, VIDEO_RGB);
    fovea_quality_pool(run.quality, 0, 0, FOVEA_POOL_MIN, &pools[0]);
    fovea_quality_pool(run.quality, 0, 0, FOVEA_POOL_HARMONIC_MEAN, &pools[1]);
    assert_true(pools[0] < -1);
    assert_near(pools[1], pools[0], 0);
    run_free(&run);
}

/* An identical frame would add 60 dB to a mean, but adds nothing to the error. */
static void psnr_is_pooled_over_squared_error(void **state)
{
    VideoSpec spec = { 40, 30, 8, 2, PATTERN_SCENE, DAMAGE_NONE, 1 };
    Video reference = video_make(&spec);
    double value = 0;

    spec.damage = DAMAGE_GRAIN;
    Video grainy = video_make(&spec);
    FoveaPicture pictures[] = { reference.pictures[0], grainy.pictures[1] };
    Run run = run_videos((FoveaQualityParams){ .metrics = "psnr", .renditions = 2 }, &reference,
                         (Video[]){ reference, { 2, pictures } });

    assert_int_equal(run.info->series_count, 1);
    assert_int_equal(run.info->aggregate_count, 1);
    assert_string_equal(run.info->aggregates[0], "apsnr_y");
    fovea_quality_aggregate(run.quality, 0, 0, &value);
    assert_near(value, ceil(10 * log10(2.0 * 255 * 255 * 40 * 30 * 2)), 0);
    fovea_quality_aggregate(run.quality, 1, 0, &value);
    assert_near(value, run_value(&run, 1, 1, "psnr_y") + 10 * log10(2), 1e-12);
    run_free(&run);
    video_free(&reference);
    video_free(&grainy);
}

static Video repeat_chroma(const Video *video)
{
    const FoveaPicture *from = video->pictures;
    Video full = video_make_as(
        &(VideoSpec){ .width = from->width, .height = from->height, .depth = 8, .frames = 1 },
        VIDEO_444);

    for (int i = 0; i < PLANES; i++) {
        const Plane plane = picture_plane(from, i);

        for (int y = 0; y < from->height; y++)
            for (int x = 0; x < from->width; x++)
                ((char *)full.pictures->data[i])[y * from->width + x] =
                    plane_row(&plane, y >> plane.log2_height)[x >> plane.log2_width];
    }
    return full;
}

/* libvmaf reads other samples in 4:2:2, and at an odd edge. */
static void subsampled_chroma_counts_as_repeated(void **state)
{
    const VideoFormat formats[] = {
        VIDEO_422, VIDEO_420, { FOVEA_LAYOUT_PLANAR, 2, 0 }, { FOVEA_LAYOUT_PLANAR, 0, 1 }
    };
    const FoveaQualityParams params = { .metrics = "ciede2000+ssimulacra2" };

    for (int f = 0; f < COUNT_OF(formats); f++) {
        Video videos[4];

        for (int v = 0; v < 2; v++) {
            videos[v] = video_make_as(
                &(VideoSpec){ 301, 27, 8, 1, PATTERN_NOISE, v ? DAMAGE_GRAIN : DAMAGE_NONE, 2 },
                formats[f]);
            videos[2 + v] = repeat_chroma(&videos[v]);
        }
        Run subsampled = run_videos(params, &videos[0], &videos[1]),
            full = run_videos(params, &videos[2], &videos[3]);
        assert_memory_equal(subsampled.values, full.values, 2 * sizeof(double));
        run_free(&subsampled);
        run_free(&full);
        for (int v = 0; v < 4; v++)
            video_free(&videos[v]);
    }
}

/* An exact 0 would make the model estimate a colour error, and cost the score several points. */
static void identical_chroma_is_not_zero_under_v1(void **state)
{
    VideoSpec spec = { 260, 250, 8, 1, PATTERN_SCENE, DAMAGE_NONE, 11 };

    need_model(*v1);
    Video reference = video_make_as(&spec, VIDEO_444);
    spec.damage = DAMAGE_BLUR;
    Video blurred = video_make_as(&spec, VIDEO_444);
    FoveaPicture luma_only = *reference.pictures;
    luma_only.data[0] = blurred.pictures->data[0];
    Run run = run_videos((FoveaQualityParams){ .models = v1, .renditions = 2 }, &reference,
                         (Video[]){ { 1, &luma_only }, blurred });

    assert_near(run_value(&run, 0, 0, "speed_chroma_uv_mxv_45_nnf_0.1_snn_0.19_wvm_5"), 1e-7, 0);
    assert_true(run_value(&run, 0, 0, "vmaf") > run_value(&run, 0, 1, "vmaf"));
    run_free(&run);
    video_free(&reference);
    video_free(&blurred);
}

static FoveaQualityParams params_420(Messages *messages, const char *metrics, int width, int height)
{
    FoveaQualityParams params = logged_params(messages, width, height);

    params.metrics = metrics;
    params.layout = FOVEA_LAYOUT_PLANAR;
    params.log2_chroma_width = params.log2_chroma_height = 1;
    return params;
}

static void v1_scores_a_bottom_rung_with_a_warning(void **state)
{
    Messages messages;
    FoveaQualityParams params = params_420(&messages, "vmaf", 256, 144);
    FoveaQuality *quality = NULL;

    need_model(*v1);
    params.models = v1;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_int_equal(messages.warnings, 1);
    assert_contains(messages.text, "256x144 is too small for speed_chroma");
    fovea_quality_close(&quality);

    Run run = run_spec_as(params, &(VideoSpec){ 256, 144, 8, 1, PATTERN_SCENE, DAMAGE_BLUR, 1 },
                          VIDEO_420);
    assert_near(run_value(&run, 0, 0, "speed_chroma_uv_mxv_45_nnf_0.1_snn_0.19_wvm_5"), 0, 0);
    assert_in_range(run_value(&run, 0, 0, "vmaf"), 50, 99);
    run_free(&run);

    params.layout = FOVEA_LAYOUT_GRAY;
    assert_refused(params, FOVEA_ERROR_UNSUPPORTED,
                   "gray picture cannot be scored by vmaf's speed_chroma");
}

static void limits_are_named(void **state)
{
    static const struct {
        const char *metrics, *options;
        int width, height, depth;
        const char *message;
    } cases[] = {
        { "psnr", NULL, 1, 8, 8, "psnr, which needs at least 2x2" },
        { "ssim", NULL, 10, 99, 8, "ssim, which needs at least 11x11" },
        { "ssim", "ssim.scale=4", 42, 99, 8, "at scale 4, which needs at least 44x44" },
        { "ssim+ms_ssim", NULL, 10, 175, 8, "ms_ssim, which needs at least 176x176" },
        { "psnr_hvs", NULL, 16, 15, 8, "psnr_hvs, which needs at least 16x16" },
        { "psnr_hvs", NULL, 16, 16, 13, "psnr_hvs, which takes at most 12" },
        { "ssimulacra2", NULL, 8, 7, 8, "ssimulacra2, which needs at least 8x8" },
        { "cambi", NULL, 215, 215, 8, "a side of at least 216" },
        { "cambi", NULL, 16000, 800, 8, "183 wide, and the limit is 181" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Messages messages;
        FoveaQualityParams params =
            params_420(&messages, cases[i].metrics, cases[i].width, cases[i].height);

        params.depth = cases[i].depth;
        params.metric_options = cases[i].options;
        assert_refused(params, FOVEA_ERROR_UNSUPPORTED, cases[i].message);
    }
}

static void bad_options_are_named(void **state)
{
    static const char *const cases[][2] = {
        { "full_ref=1", "METRIC.OPTION=VALUE" },
        { "cambi.full_ref", "METRIC.OPTION=VALUE" },
        { "topk=0.5", "METRIC.OPTION=VALUE" },
        { "camby.full_ref=1", "no options for 'camby'. These metrics have some: vif, adm" },
        { "cambi.fullref=1", "Unknown option 'fullref'. The options of cambi are: cambi_eotf" },
        { "cambi.full_ref=", "cambi.full_ref must be a whole number from 0 to 1" },
        { "cambi.topk=0,5", "Bad value '0,5'" },
        { "cambi.topk=nan", "Bad value 'nan'" },
        { "cambi.enc_bitdepth=5", "from 6 to 16" },
        { "cambi.eotf=hlg", "must be one of: bt1886, pq" },
        { "cambi.enc_width=300", "enc_width and enc_height together" },
        { "ssim.scale=2", "neither the metrics nor the models use it" },
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Messages messages;
        FoveaQualityParams params = params_420(&messages, "cambi", 400, 300);

        params.metric_options = cases[i][0];
        assert_refused(params, FOVEA_ERROR_INVALID, cases[i][1]);
    }
}

static void ignored_options_give_a_warning(void **state)
{
    static const char *const cases[] = { "cambi.cambi_high_res_speedup=720",
                                         "cambi.src_width=400|cambi.src_height=200",
                                         "cambi.enc_width=401|cambi.enc_height=300" };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        Messages messages;
        FoveaQualityParams params = params_420(&messages, "cambi", 400, 300);
        FoveaQuality *quality = NULL;

        params.metric_options = cases[i];
        assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
        assert_contains(messages.text, "cambi ignores");
        fovea_quality_close(&quality);
    }
}

static void options_reach_a_models_metrics(void **state)
{
    need_model(*v1);
    Run run = run_spec_as(
        (FoveaQualityParams){ .metrics = "vmaf+cambi",
                              .models = v1,
                              .metric_options =
                                  " CAMBI.cambi_max_val=0.25 |\r\ncambi.full_ref=True|" },
        &(VideoSpec){ 300, 200, 8, 1, PATTERN_BANDS, DAMAGE_NONE, 1 }, VIDEO_420);

    assert_near(run_value(&run, 0, 0, "cambi_hrs_1080_cmxv_0.25_vlt_0.06"), 0.25, 0);
    assert_near(run_value(&run, 0, 0, "cambi_source_hrs_1080_cmxv_0.25_vlt_0.06"), 0.25, 0);
    assert_near(run_value(&run, 0, 0, "cambi_source"), 0.25, 0);
    run_free(&run);
}

/* Its dither is smoothed, though the reference makes the run a ten-bit one. */
static void cambi_knows_a_shallower_encodes_depth(void **state)
{
    const VideoSpec spec = { 300, 200, 8, 1, PATTERN_BANDS, DAMAGE_NONE, 1 };
    Run alone = run_spec((FoveaQualityParams){ .metrics = "cambi" }, &spec);
    Run raised = run_spec((FoveaQualityParams){ .metrics = "cambi", .depth = 10 }, &spec);
    Run told = run_spec(
        (FoveaQualityParams){ .metrics = "cambi", .metric_options = "cambi.enc_bitdepth=10" },
        &spec);

    assert_near(raised.values[0], alone.values[0], 0);
    assert_true(told.values[0] != alone.values[0]);
    run_free(&alone);
    run_free(&raised);
    run_free(&told);
}

static void cambi_pools_as_sorting_would(void **state)
{
    static float values[3000 + CAMBI_SLACK];
    static double sorted[3000];
    uint32_t seed = 8;

    for (int round = 0; round < 300; round++) {
        const int count = random_between(&seed, 0, round % 2 ? 70 : 3000), kinds = 1 << round % 13;
        const int wanted = random_between(&seed, 1, count + 5);
        double expected = 0;

        for (int i = 0; i < count; i++)
            sorted[i] = values[i] = 0.5F + (float)random_between(&seed, 1, kinds) / 7;
        fovea_sort(sorted, count);
        for (int i = MAX(count - wanted, 0); i < count; i++)
            expected += sorted[i];
        assert_near(
            fovea_cambi_sum_of_largest(DSP_FOR_LEVEL(fovea_cambi_pool_dsp, fovea_cpu_best()),
                                       values, count, wanted),
            expected, 0);
    }
}

static void assert_picture_refused(const char *metrics, FoveaPicture distorted,
                                   const Video *reference, const char *part)
{
    Messages messages;
    const FoveaQualityParams params = params_420(&messages, metrics, 16, 16);
    const FoveaPicture *pictures[] = { &distorted };
    FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT, .reference = reference->pictures,
                                .distorted = pictures };
    FoveaQuality *quality = NULL;

    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_true(fovea_quality_push(quality, &frame) < 0);
    assert_int_equal(messages.errors, 1);
    assert_contains(messages.text, part);
    pictures[0] = reference->pictures;
    assert_int_equal(fovea_quality_push(quality, &frame), FOVEA_OK);
    fovea_quality_close(&quality);
}

static void unreadable_pictures_are_refused(void **state)
{
    Video video = video_make_as(&(VideoSpec){ .width = 16, .height = 16, .depth = 8, .frames = 1 },
                                VIDEO_420);
    FoveaPicture bad[8];

    for (int i = 0; i < COUNT_OF(bad); i++)
        bad[i] = *video.pictures;
    bad[0].layout = FOVEA_LAYOUT_RGB;
    assert_picture_refused("ssim", bad[0], &video, "is RGB, and these metrics need YUV");
    bad[1].log2_chroma_height = 0;
    assert_picture_refused("psnr", bad[1], &video, "not subsampled as the video's is");
    bad[2].data[2] = NULL;
    assert_picture_refused("ciede2000", bad[2], &video, "lacks a plane");
    bad[3].stride[1] = 7;
    assert_picture_refused("ssimulacra2", bad[3], &video, "rows that overlap");
    bad[4].log2_chroma_width = 3;
    assert_picture_refused("ssimulacra2", bad[4], &video, "unknown layout or chroma subsampling");
    bad[5].color.transfer = 16;
    assert_picture_refused("ssimulacra2", bad[5], &video, "ssimulacra2.transfer=bt1886");
    bad[6].color.matrix = 8;
    assert_picture_refused("ssimulacra2", bad[6], &video, "matrix (H.273 code 8)");
    bad[7].color.primaries = -1;
    assert_picture_refused("ssimulacra2", bad[7], &video, "primaries");
    video_free(&video);
}

int test_metric_rules(void)
{
    const struct CMUnitTest metric_rules[] = {
        cmocka_unit_test(identical_pictures_get_the_best_scores),
        cmocka_unit_test(inverted_pictures_get_finite_scores),
        cmocka_unit_test(psnr_is_pooled_over_squared_error),
        cmocka_unit_test(subsampled_chroma_counts_as_repeated),
        cmocka_unit_test(identical_chroma_is_not_zero_under_v1),
        cmocka_unit_test(v1_scores_a_bottom_rung_with_a_warning),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(ignored_options_give_a_warning),
        cmocka_unit_test(options_reach_a_models_metrics),
        cmocka_unit_test(cambi_knows_a_shallower_encodes_depth),
        cmocka_unit_test(cambi_pools_as_sorting_would),
        cmocka_unit_test(unreadable_pictures_are_refused),
    };

    return cmocka_run_group_tests(metric_rules, NULL, NULL);
}
