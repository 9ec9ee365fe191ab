/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties over seeded random videos: ways of running that must give the same bits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

static const FoveaQualityParams features = { .metrics = "vif+adm+motion", .threads = 1 };

static VideoSpec random_spec(uint32_t *seed, int min_side, int max_width, int max_height)
{
    VideoSpec spec = { .damage = DAMAGE_NONE };

    spec.width = random_between(seed, min_side, max_width);
    spec.height = random_between(seed, min_side, max_height);
    spec.depth = random_between(seed, 0, 1) ? 8 : random_between(seed, 9, 16);
    spec.frames = random_between(seed, 1, 4);
    spec.pattern = random_between(seed, 0, 1) ? PATTERN_SCENE : random_next(seed) % PATTERN_COUNT;
    spec.damage = random_next(seed) % DAMAGE_COUNT;
    spec.seed = random_next(seed);
    return spec;
}

static void assert_same(const Run *a, const Run *b, const VideoSpec *spec)
{
    assert_int_equal(a->count, b->count);
    for (size_t i = 0; i < a->count; i++)
        if (!isfinite(a->values[i]) || a->values[i] != b->values[i])
            fail_msg("%s is %a and %a: %dx%d, %d bits, pattern %d, damage %d, %s, %d threads",
                     a->info->series[i % a->info->series_count], a->values[i], b->values[i],
                     spec->width, spec->height, spec->depth, spec->pattern, spec->damage,
                     fovea_cpu_name(b->info->cpu), b->info->threads);
}

static void check_levels_as(FoveaQualityParams params, const VideoSpec *spec, VideoFormat format,
                            int threads)
{
    params.cpu = FOVEA_CPU_C;
    Run plain = run_spec_as(params, spec, format);

    params.threads = threads;
    for (params.cpu = FOVEA_CPU_C + (threads == 1); fovea_cpu_name(params.cpu); params.cpu++) {
        if (!fovea_cpu_supported(params.cpu))
            continue;
        Run run = run_spec_as(params, spec, format);
        assert_same(&plain, &run, spec);
        run_free(&run);
    }
    run_free(&plain);
}

static void check_levels(FoveaQualityParams params, const VideoSpec *spec, int threads)
{
    check_levels_as(params, spec, VIDEO_GRAY, threads);
}

static void cpu_levels_agree(void **state)
{
    uint32_t seed = 1;

    for (int i = 0; i < 60; i++) {
        const VideoSpec spec = random_spec(&seed, 33, i % 6 ? 140 : 900, i % 6 ? 90 : 40);
        check_levels(features, &spec, 1);
    }
}

static void smallest_pictures_agree(void **state)
{
    uint32_t seed = 2;

    for (int i = 0; i < 40; i++) {
        const VideoSpec for_vif = random_spec(&seed, 16, 16 + i, 16 + i / 2);
        const VideoSpec for_motion = random_spec(&seed, 3, 3 + i, 3 + i / 2);

        check_levels((FoveaQualityParams){ .metrics = "vif", .threads = 1 }, &for_vif, 1);
        check_levels((FoveaQualityParams){ .metrics = "motion", .threads = 1 }, &for_motion, 1);
    }
}

/* Half the pictures are within a few samples of the least size. Odd sides are as likely as even. */
static void each_metric_agrees_from_its_least_size_up(void **state)
{
    static const struct {
        const char *metric, *options;
        int width, height, deepest, rounds;
    } metrics[] = {
        { "psnr", "", 4, 4, 16, 40 },
        { "ssim", "ssim.enable_lcs=1", 11, 11, 16, 30 },
        { "ssim", "ssim.scale=3", 33, 33, 16, 16 },
        { "ssim", "ssim.scale=10", 110, 110, 16, 8 },
        { "ms_ssim", "ms_ssim.enable_lcs=1", 176, 176, 16, 6 },
        { "psnr_hvs", "", 32, 32, 12, 30 },
        { "ciede2000", "", 4, 4, 16, 20 },
        { "ssimulacra2", "", 8, 8, 16, 20 },
        { "cambi", "cambi.full_ref=1|cambi.topk=0.1", 216, 1, 16, 24 },
        { "cambi", "cambi.window_size=127|cambi.max_log_contrast=3", 1, 216, 16, 16 },
        { "cambi",
          "cambi.enc_width=217|cambi.enc_height=145|cambi.full_ref=1|cambi.src_width=320|cambi.src_"
          "height=201",
          217, 145, 16, 4 },
        { "speed_chroma", "speed_chroma.speed_prescale=4|speed_chroma.speed_kernelscale=4", 4, 4,
          16, 24 },
        { "speed_chroma",
          "speed_chroma.speed_prescale=0.9|speed_chroma.speed_prescale_method=bilinear", 180, 180,
          16, 8 },
    };
    const VideoFormat formats[] = { VIDEO_420, VIDEO_NV12, VIDEO_444,
                                    VIDEO_420, VIDEO_422,  { FOVEA_LAYOUT_PLANAR, 2, 2 } };
    uint32_t seed = 6;

    for (int m = 0; m < COUNT_OF(metrics); m++) {
        const FoveaQualityParams params = { .metrics = metrics[m].metric,
                                            .metric_options = metrics[m].options,
                                            .threads = 1 };

        for (int i = 0; i < metrics[m].rounds; i++) {
            VideoSpec spec = random_spec(&seed, 0, i % 2 ? 5 : 290, i % 2 ? 5 : 140);

            spec.width += metrics[m].width;
            spec.height += metrics[m].height;
            spec.depth = MIN(spec.depth, metrics[m].deepest);
            spec.frames = 1 + (i % 4 == 1);
            spec.pattern =
                strcmp(params.metrics, "cambi") != 0 || i % 3 == 2 ? spec.pattern : PATTERN_BANDS;
            check_levels_as(params, &spec, formats[random_between(&seed, 0, COUNT_OF(formats) - 1)],
                            1);
        }
    }
}

/* With subsampled chroma, these are the very least. */
static void min_subsampled_pictures_agree(void **state)
{
    for (int more = 0; more < 4; more++) {
        const VideoSpec tiny = {
            2 + more % 2, 2 + more / 2, 8, 1, PATTERN_NOISE, DAMAGE_GRAIN, more
        };
        const VideoSpec block = { 16 + more % 2, 16 + more / 2, 10,  1,
                                  PATTERN_NOISE, DAMAGE_GRAIN,  more };

        check_levels_as(
            (FoveaQualityParams){ .metrics = "psnr+ciede2000+speed_chroma", .threads = 1 }, &tiny,
            VIDEO_420, 1);
        check_levels_as((FoveaQualityParams){ .metrics = "psnr_hvs", .threads = 1 }, &block,
                        VIDEO_NV12, 1);
    }
}

static void v1_agrees_from_its_least_size_up(void **state)
{
    static const char *const models[] = { "vmaf_v1.0.16_3d0h", "vmaf_v1.0.16_hfr_5d0h", NULL };
    uint32_t seed = 7;

    need_model(models[0]);
    need_model(models[1]);
    for (int i = 0; i < 10; i++) {
        VideoSpec spec = random_spec(&seed, 0, i * i * 3, i * i * 3);

        spec.width += i % 2 ? 216 : 33;
        spec.height += i % 2 ? 33 : 216;
        check_levels_as((FoveaQualityParams){ .models = models, .threads = 1 }, &spec,
                        i % 3 ? VIDEO_420 : VIDEO_444, i % 4 ? 1 : 3);
    }
}

/* The longest rows give the largest sums. */
static void largest_sides_agree(void **state)
{
    check_levels(features, &(VideoSpec){ FOVEA_MAX_SIDE, 33, 16, 1, PATTERN_LINES, DAMAGE_BLUR, 0 },
                 1);
    check_levels(features,
                 &(VideoSpec){ 33, FOVEA_MAX_SIDE, 8, 1, PATTERN_CHEQUER, DAMAGE_GRAIN, 1 }, 1);
}

static void largest_sides_agree_in_the_other_metrics(void **state)
{
    const FoveaQualityParams params = { .metrics = "psnr+ssim+psnr_hvs+ciede2000+cambi+ssimulacra2",
                                        .threads = 1 };

    check_levels_as(params,
                    &(VideoSpec){ FOVEA_MAX_SIDE, 16, 12, 1, PATTERN_BANDS, DAMAGE_INVERT, 0 },
                    VIDEO_420, 1);
    check_levels_as(params, &(VideoSpec){ 16, FOVEA_MAX_SIDE, 8, 1, PATTERN_BANDS, DAMAGE_BLUR, 0 },
                    VIDEO_420, 1);
}

static void thread_counts_agree(void **state)
{
    static const char *const models[] = { "vmaf_v0.6.1", "vmaf_v0.6.1neg", NULL };
    const FoveaQualityParams params = { .metrics = "vmaf+adm", .models = models, .threads = 1 };
    uint32_t seed = 3;

    need_model(models[0]);
    need_model(models[1]);
    for (int frames = 1; frames <= 31; frames += 6) {
        VideoSpec spec = random_spec(&seed, 33, 70, 50);

        spec.frames = frames;
        check_levels(params, &spec, 2);
        check_levels(params, &spec, 7);
    }
}

/* Sharing work among models or renditions changes no value. */
static void assert_part_of(const Run *part, const Run *whole, int rendition, const char *score)
{
    for (int f = 0; f < part->info->frames; f++) {
        for (int s = 0; s < part->info->series_count; s++) {
            const char *name = part->info->series[s];
            assert_near(run_value(whole, f, rendition, strcmp(name, "vmaf") != 0 ? name : score),
                        run_value(part, f, 0, name), 0);
        }
    }
}

static void renditions_and_models_equal_runs_of_their_own(void **state)
{
    static const char *const models[] = { "vmaf_v0.6.1", "vmaf_v0.6.1neg", NULL };
    VideoSpec spec = { 450, 41, 8, 3, PATTERN_SCENE, DAMAGE_NONE, 4 };
    Video videos[DAMAGE_COUNT];

    need_model(models[0]);
    need_model(models[1]);
    for (; spec.damage < DAMAGE_COUNT; spec.damage++)
        videos[spec.damage] = video_make(&spec);
    Run all = run_videos((FoveaQualityParams){ .models = models, .renditions = DAMAGE_COUNT },
                         &videos[DAMAGE_NONE], videos);

    for (int r = 0; r < DAMAGE_COUNT; r++) {
        for (int m = 0; m < 2; m++) {
            Run alone = run_videos(
                (FoveaQualityParams){ .models = (const char *const[]){ models[m], NULL } },
                &videos[DAMAGE_NONE], &videos[r]);
            assert_part_of(&alone, &all, r, m ? models[m] : "vmaf");
            run_free(&alone);
        }
    }
    run_free(&all);
    for (int r = 0; r < DAMAGE_COUNT; r++)
        video_free(&videos[r]);
}

/* Nor does a frame depend on those that its thread had before. One rendition is deeper, and one
 * NV12. */
static void metrics_together_equal_runs_of_their_own(void **state)
{
    static const char *const metrics[] = { "psnr",      "ssim",  "ms_ssim",     "psnr_hvs",
                                           "ciede2000", "cambi", "ssimulacra2", "speed_chroma" };
    static const char *const options[COUNT_OF(metrics)] = {
        [1] = "ssim.scale=2", [5] = "cambi.full_ref=1", [7] = "speed_chroma.speed_prescale=3"
    };
    const VideoSpec clean = { 217, 177, 10, 3, PATTERN_BANDS, DAMAGE_NONE, 7 };
    const VideoSpec blurred = { 217, 177, 8, 3, PATTERN_BANDS, DAMAGE_BLUR, 7 };
    const VideoSpec stronger = { 217, 177, 10, 3, PATTERN_BANDS, DAMAGE_SHARPEN, 7 };
    Video reference = video_make_as(&clean, VIDEO_420);
    Video together[] = { video_make_as(&blurred, VIDEO_NV12), video_make_as(&stronger, VIDEO_420) };
    Video planar[] = { video_make_as(&blurred, VIDEO_420), together[1] };
    Run all = run_videos(
        (FoveaQualityParams){ .metrics = EVERY_METRIC,
                              .renditions = 2,
                              .threads = 1,
                              .metric_options =
                                  "ssim.scale=2|cambi.full_ref=1|speed_chroma.speed_prescale=3" },
        &reference, together);

    for (int m = 0; m < COUNT_OF(metrics); m++) {
        for (int r = 0; r < 2; r++) {
            Run alone = run_videos((FoveaQualityParams){ .metrics = metrics[m],
                                                         .metric_options = options[m],
                                                         .threads = 7 },
                                   &reference, &planar[r]);

            if (alone.values[0] == 0)
                fail_msg("%s sees nothing in this video", metrics[m]);
            assert_part_of(&alone, &all, r, "vmaf");
            run_free(&alone);
        }
    }
    run_free(&all);
    video_free(&reference);
    video_free(&together[0]);
    video_free(&together[1]);
    video_free(&planar[0]);
}

/* As FFmpeg's bgr24 and bgr0 store it, and as the original of an unrelated YUV picture. */
static void rgb_layouts_agree(void **state)
{
    VideoSpec spec = { 99, 21, 8, 1, PATTERN_SCENE, DAMAGE_NONE, 5 };
    Video reference = video_make_as(&spec, VIDEO_RGB), yuv = video_make_as(&spec, VIDEO_420);

    spec.damage = DAMAGE_GRAIN;
    Video distorted = video_make_as(&spec, VIDEO_RGB);
    Run planar =
        run_videos((FoveaQualityParams){ .metrics = "ssimulacra2" }, &reference, &distorted);

    for (int step = 3; step <= 4; step++) {
        uint8_t *bytes = malloc((size_t)spec.width * spec.height * step - (step - 3));
        FoveaPicture packed = *distorted.pictures, pair[2] = { *yuv.pictures, *yuv.pictures };

        assert_non_null(bytes);
        packed.step = step;
        for (int c = 0; c < 3; c++) {
            for (int i = 0; i < spec.width * spec.height; i++)
                bytes[i * step + 2 - c] = ((const uint8_t *)distorted.pictures->data[c])[i];
            packed.data[c] = bytes + 2 - c;
            packed.stride[c] = spec.width * step;
        }
        pair[0].original = reference.pictures;
        pair[1].original = &packed;
        Run run = run_videos((FoveaQualityParams){ .metrics = "ssimulacra2+ciede2000" },
                             &(Video){ 1, &pair[0] }, &(Video){ 1, &pair[1] });
        assert_part_of(&planar, &run, 0, "vmaf");
        assert_near(run_value(&run, 0, 0, "ciede2000"), 120, 0);
        run_free(&run);
        free(bytes);
    }
    run_free(&planar);
    video_free(&reference);
    video_free(&distorted);
    video_free(&yuv);
}

/* The same 8-bit samples as P010 stores them, with rubbish below, and from the bottom up. */
static void layouts_agree(void **state)
{
    const VideoSpec spec = { 71, 35, 8, 2, PATTERN_SCENE, DAMAGE_GRAIN, 5 };
    VideoSpec deep = spec;

    deep.depth = 16;
    deep.damage = DAMAGE_NONE;
    Video reference = video_make(&deep), distorted = video_make(&spec);
    FoveaPicture flipped[2];

    for (int f = 0; f < spec.frames; f++) {
        uint16_t *samples = (uint16_t *)reference.pictures[f].data[0];

        for (int y = 0; y < spec.height; y++)
            for (int x = 0; x < spec.width; x++)
                samples[(spec.height - 1 - y) * spec.width + x] =
                    (video_sample(&deep, f, x, y) & 0xff00) | (x * y & 0x3f);
        flipped[f] = reference.pictures[f];
        flipped[f].depth = 10;
        flipped[f].shift = 6;
        flipped[f].data[0] = samples + (ptrdiff_t)(spec.height - 1) * spec.width;
        flipped[f].stride[0] *= -1;
    }
    Run plain = run_spec(features, &spec);
    Run stored = run_videos(features, &(Video){ spec.frames, flipped }, &distorted);
    assert_same(&plain, &stored, &spec);
    run_free(&plain);
    run_free(&stored);
    video_free(&reference);
    video_free(&distorted);
}

int test_equality(void)
{
    const struct CMUnitTest equality[] = {
        cmocka_unit_test(cpu_levels_agree),
        cmocka_unit_test(smallest_pictures_agree),
        cmocka_unit_test(largest_sides_agree),
        cmocka_unit_test(thread_counts_agree),
        cmocka_unit_test(renditions_and_models_equal_runs_of_their_own),
        cmocka_unit_test(layouts_agree),
        cmocka_unit_test(each_metric_agrees_from_its_least_size_up),
        cmocka_unit_test(min_subsampled_pictures_agree),
        cmocka_unit_test(v1_agrees_from_its_least_size_up),
        cmocka_unit_test(largest_sides_agree_in_the_other_metrics),
        cmocka_unit_test(metrics_together_equal_runs_of_their_own),
        cmocka_unit_test(rgb_layouts_agree),
    };

    return cmocka_run_group_tests(equality, NULL, NULL);
}
