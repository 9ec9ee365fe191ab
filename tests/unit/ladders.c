/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renditions that start late, end early or have gaps; settings of single models; and maps. */
#include <stdlib.h>
#include <string.h>

#include "image/plane.h"
#include "unit.h"

enum {
    FRAMES = 9,
    MAX_SERIES = 16,
};

typedef struct Table {
    double values[2][FRAMES][MAX_SERIES]; /* [rendition][frame] */
    int64_t scored[2];
} Table;

/* Each rendition has the frames whose bits are set. A sparse run leaves out those of neither. */
static Table score_frames(FoveaQualityParams params, const Video *reference, const Video *distorted,
                          const unsigned *has)
{
    const FoveaQualityScores *scores = NULL;
    FoveaQuality *quality = NULL;
    Table table = { .scored = { 0 } };
    int skipped = 0;

    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    for (int f = 0; f <= FRAMES; f++) {
        const FoveaPicture *pictures[] = { has[0] >> f & 1 ? &distorted->pictures[f] : NULL,
                                           has[1] >> f & 1 ? &distorted->pictures[f] : NULL };
        const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT,
                                          .reference = &reference->pictures[f],
                                          .distorted = pictures, .skipped = skipped };

        skipped = params.is_sparse && !pictures[0] ? skipped + 1 : 0;
        if (f == FRAMES)
            fovea_quality_finish(quality);
        else if (!skipped)
            assert_int_equal(fovea_quality_push(quality, &frame), FOVEA_OK);
        while (fovea_quality_pull(quality, &scores) == FOVEA_OK)
            for (int r = 0; scores->values && r < MAX(params.renditions, 1); r++)
                if (scores->values[r])
                    memcpy(table.values[r][scores->frame], scores->values[r],
                           fovea_quality_info(quality)->series_count * sizeof(double));
    }
    for (int r = 0; r < 2; r++)
        table.scored[r] = fovea_quality_scored(quality, r);
    fovea_quality_close(&quality);
    return table;
}

/* The rows that the frames with these bits have in a video of their own. */
static void assert_scored_as_alone(const Table *table, int rendition, FoveaQualityParams params,
                                   const Video *videos, unsigned has)
{
    FoveaPicture kept[2][FRAMES];
    int count = 0;

    for (int f = 0; f < FRAMES; f++) {
        kept[0][count] = videos[0].pictures[f];
        kept[1][count] = videos[1].pictures[f];
        count += (int)(has >> f & 1);
    }
    params.renditions = 1;
    Run alone = run_videos(params, &(Video){ count, kept[0] }, &(Video){ count, kept[1] });
    const double *row = alone.values;

    assert_int_equal(table->scored[rendition], count);
    for (int f = 0; f < FRAMES; f++) {
        if (!(has >> f & 1))
            continue;
        assert_memory_equal(table->values[rendition][f], row,
                            alone.info->series_count * sizeof(double));
        row += alone.info->series_count;
    }
    run_free(&alone);
}

static unsigned random_stretch(uint32_t *seed)
{
    const int first = random_between(seed, 0, FRAMES - 1);
    return (2U << random_between(seed, first, FRAMES - 1)) - (1U << first);
}

static void a_rendition_scores_as_the_frames_that_it_has(void **state)
{
    VideoSpec spec = { 40, 36, 8, FRAMES, PATTERN_SCENE, DAMAGE_NONE, 1 };
    Video videos[2] = { video_make(&spec) };
    uint32_t seed = 4;

    spec.damage = DAMAGE_BLUR;
    videos[1] = video_make(&spec);
    for (int round = 0; round < 40; round++) {
        Messages messages;
        FoveaQualityParams params = logged_params(&messages, spec.width, spec.height);
        unsigned has[] = { random_stretch(&seed), random_stretch(&seed) };

        params.metrics = "vif+motion";
        params.metric_options = round % 2 ? "motion.motion_five_frame_window=1|"
                                            "motion.motion_moving_average=1"
                                          : NULL;
        params.threads = 1 + round % 3;
        params.is_sparse = round % 4 > 1;
        params.renditions = params.is_sparse ? 1 : 2;
        if (params.is_sparse)
            has[0] = random_between(&seed, 1, (1 << FRAMES) - 1);
        const Table table = score_frames(params, &videos[0], &videos[1], has);
        for (int r = 0; r < params.renditions; r++)
            assert_scored_as_alone(&table, r, params, videos, has[r]);
    }
    video_free(&videos[0]);
    video_free(&videos[1]);
}

/* The sizes grow and shrink from frame to frame, in one set of buffers. */
static void cambi_follows_each_pictures_encoded_size(void **state)
{
    static const struct {
        int width, height, depth;
        const char *options;
    } sizes[] = {
        { 240, 150, 8, "cambi.enc_width=240|cambi.enc_height=150|cambi.enc_bitdepth=8" },
        { 0, 0, 0, "" },
        { 301, 145, 10, "cambi.enc_width=301|cambi.enc_height=145" },
        { 108, 72, 8, "cambi.enc_width=216|cambi.enc_height=144|cambi.enc_bitdepth=8" },
        { 640, 360, 10, "" },
    };
    const VideoSpec spec = { 400, 200, 10, COUNT_OF(sizes), PATTERN_BANDS, DAMAGE_NONE, 2 };
    Video reference = video_make(&spec), plain = video_make(&spec), told = video_make(&spec);
    FoveaQualityParams params = { .metrics = "cambi", .threads = 1 };

    for (int f = 0; f < spec.frames; f++) {
        told.pictures[f].encoded_width = sizes[f].width;
        told.pictures[f].encoded_height = sizes[f].height;
        told.pictures[f].encoded_depth = sizes[f].depth;
    }
    Run run = run_videos(params, &reference, &told);
    for (int f = 0; f < spec.frames; f++) {
        params.metric_options = sizes[f].options;
        Run by_options = run_videos(params, &reference, &plain);

        assert_true(run.values[f] > 0);
        assert_near(run.values[f], by_options.values[f], 0);
        run_free(&by_options);
    }
    run_free(&run);
    video_free(&reference);
    video_free(&plain);
    video_free(&told);
}

static void requests_have_settings_of_their_own(void **state)
{
    const FoveaQualityRequest plain = { FOVEA_QUALITY_REQUEST_INIT, .model = "request.json" };
    FoveaQualityRequest unclipped = plain, transformed = plain, still = plain;
    const FoveaQualityRequest metric = { FOVEA_QUALITY_REQUEST_INIT, .metric = "motion",
                                         .metric_options = "motion.motion_max_val=1" };
    const FoveaQualityRequest *const list[] = { &unclipped, &plain,  &transformed,
                                                &still,     &metric, NULL };
    const VideoSpec spec = { 40, 36, 8, 2, PATTERN_SCENE, DAMAGE_BLUR, 1 };

    write_motion_model("request.json", "\"score_clip\": [0, 5], \"score_transform\": {\"p0\": 3}");
    unclipped.name = "unclipped";
    unclipped.disable_clip = still.disable_clip = 1;
    transformed.enable_transform = 1;
    still.name = "still";
    still.metric_options = "motion.motion_force_zero=true";
    Run run = run_spec((FoveaQualityParams){ .requests = list }, &spec);

    assert_near(run_value(&run, 1, 0, "vmaf"), 5, 0);
    assert_near(run_value(&run, 1, 0, "request"), 3, 0);
    assert_near(run_value(&run, 1, 0, "still"), 18.794322648917646, 1e-9);
    assert_true(run_value(&run, 1, 0, "unclipped") > 20);
    assert_near(run_value(&run, 1, 0, "integer_motion2_mmxv_1"), 1, 0);
    assert_true(run_value(&run, 1, 0, "integer_motion2") > 1);
    run_free(&run);
}

enum {
    MAP_WIDTH = 256,
    MAP_HEIGHT = 160,
    BLOCK = 32,
};

/* One block is damaged: blurred away, or for CAMBI turned into bands. */
static void draw_damage(const char *metric, FoveaCpuLevel cpu, uint8_t *pixels,
                        FoveaMapBlock *worst)
{
    const VideoSpec spec = { MAP_WIDTH, MAP_HEIGHT, 8, 1, PATTERN_NOISE, DAMAGE_NONE, 3 };
    Video reference = video_make(&spec), distorted = video_make(&spec);
    const FoveaPicture *pictures[] = { reference.pictures, distorted.pictures };
    const FoveaQualityFrame frame = { FOVEA_QUALITY_FRAME_INIT, .reference = reference.pictures,
                                      .distorted = pictures };
    FoveaMapBlock blocks[MAP_WIDTH * MAP_HEIGHT / BLOCK / BLOCK];
    const FoveaQualityScores *scores = NULL;
    FoveaQuality *quality = NULL;
    Messages messages;
    FoveaQualityParams params = logged_params(&messages, MAP_WIDTH, MAP_HEIGHT);

    for (int y = 2 * BLOCK; y < 3 * BLOCK; y++)
        for (int x = 5 * BLOCK; x < 6 * BLOCK; x++)
            ((uint8_t *)distorted.pictures->data[0])[y * MAP_WIDTH + x] = 30 + x / 16;
    params.metrics = "psnr";
    params.map = metric;
    params.renditions = 2;
    params.cpu = cpu;
    assert_int_equal(fovea_quality_open(&quality, &params), FOVEA_OK);
    assert_int_equal(fovea_quality_push(quality, &frame), FOVEA_OK);
    assert_int_equal(fovea_quality_pull(quality, &scores), FOVEA_OK);

    fovea_map_draw(&scores->maps[0], pixels, MAP_WIDTH, MAP_WIDTH, MAP_HEIGHT);
    for (int i = 0; i < MAP_WIDTH * MAP_HEIGHT; i++)
        assert_int_equal(pixels[i], 0);
    fovea_map_draw(&scores->maps[1], pixels, MAP_WIDTH, MAP_WIDTH, MAP_HEIGHT);
    assert_true(fovea_map_rank_blocks(&scores->maps[1], MAP_WIDTH, MAP_HEIGHT, BLOCK, blocks) > 0);
    *worst = blocks[0];
    fovea_quality_close(&quality);
    video_free(&reference);
    video_free(&distorted);
}

static void maps_show_the_damage_where_it_is(void **state)
{
    static const char *const metrics[] = { "vif", "ssim", "cambi", "ssimulacra2" };
    static uint8_t plain[MAP_HEIGHT][MAP_WIDTH], fast[MAP_HEIGHT][MAP_WIDTH];
    Messages messages;

    for (int i = 0; i < COUNT_OF(metrics); i++) {
        FoveaMapBlock worst;

        draw_damage(metrics[i], FOVEA_CPU_C, plain[0], &worst);
        draw_damage(metrics[i], FOVEA_CPU_AUTO, fast[0], &worst);
        assert_memory_equal(plain, fast, sizeof(fast));
        assert_int_equal(worst.x, 5 * BLOCK);
        assert_int_equal(worst.y, 2 * BLOCK);
        assert_true(fast[2 * BLOCK + BLOCK / 2][5 * BLOCK + BLOCK / 2] > 20 + 10 * fast[8][8]);
    }
    FoveaQualityParams params = logged_params(&messages, 64, 64);
    params.metrics = params.map = "psnr";
    assert_refused(params, FOVEA_ERROR_INVALID, "vif, ssim, cambi, ssimulacra2");
}

int test_ladders(void)
{
    const struct CMUnitTest ladders[] = {
        cmocka_unit_test(a_rendition_scores_as_the_frames_that_it_has),
        cmocka_unit_test(cambi_follows_each_pictures_encoded_size),
        cmocka_unit_test(requests_have_settings_of_their_own),
        cmocka_unit_test(maps_show_the_damage_where_it_is),
    };

    return cmocka_run_group_tests(ladders, NULL, NULL);
}
