/* Properties over seeded random videos: ways of running that must give the same bits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

static const FoveaQualityParams features = { .metrics = "vif+adm+motion", .threads = 1 };

static VideoSpec random_spec(uint32_t *seed, int least_side, int most_width, int most_height)
{
    VideoSpec spec = { .damage = DAMAGE_NONE };

    spec.width = random_between(seed, least_side, most_width);
    spec.height = random_between(seed, least_side, most_height);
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

static void check_levels(FoveaQualityParams params, const VideoSpec *spec, int threads)
{
    params.cpu = FOVEA_CPU_C;
    Run plain = run_spec(params, spec);

    params.threads = threads;
    for (params.cpu = FOVEA_CPU_C + (threads == 1); fovea_cpu_name(params.cpu); params.cpu++) {
        if (!fovea_cpu_supported(params.cpu))
            continue;
        Run run = run_spec(params, spec);
        assert_same(&plain, &run, spec);
        run_free(&run);
    }
    run_free(&plain);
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

/* The longest rows give the largest sums. */
static void largest_sides_agree(void **state)
{
    check_levels(features, &(VideoSpec){ FOVEA_MAX_SIDE, 33, 16, 1, PATTERN_LINES, DAMAGE_BLUR, 0 },
                 1);
    check_levels(features,
                 &(VideoSpec){ 33, FOVEA_MAX_SIDE, 8, 1, PATTERN_CHEQUER, DAMAGE_GRAIN, 1 }, 1);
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
    };

    return cmocka_run_group_tests(equality, NULL, NULL);
}
