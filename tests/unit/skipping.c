/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Skipping unchanged, constant and undistorted areas must not change any sum. */
#include <stdlib.h>
#include <string.h>

#include "image/changes.h"
#include "quality/context.h"
#include "support/screen.h"
#include "unit.h"

enum {
    MAX_VIDEOS = 4,
    FRAMES = 14,
};

typedef struct Screens {
    Video videos[MAX_VIDEOS];
    int count;
    uint32_t absent; /* a bit for each frame that the last rendition lacks */
} Screens;

static Screens screens_new(VideoSpec spec, VideoFormat format, int count)
{
    Screens screens = { .count = count };
    Video starts[MAX_VIDEOS] = { { .frames = 0 } };

    spec.frames = 1;
    for (int v = 0; v < count; v++) {
        spec.damage = v ? (spec.seed + v) % DAMAGE_COUNT : DAMAGE_NONE;
        starts[v] = video_make_as(&spec, format);
    }
    screen_make(screens.videos, starts, count, FRAMES, spec.seed);
    for (int v = 0; v < count; v++)
        video_free(&starts[v]);
    return screens;
}

static void screens_free(Screens *screens)
{
    for (int v = 0; v < screens->count; v++)
        video_free(&screens->videos[v]);
}

static void push_frame(FoveaQuality *q, const Screens *screens, int f)
{
    const FoveaPicture *pictures[MAX_VIDEOS] = { NULL };

    for (int v = 0; v < screens->count - (int)(screens->absent >> f & 1); v++)
        pictures[v] = &screens->videos[v].pictures[f];
    assert_int_equal(fovea_quality_push(q, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT,
                                                                 .reference = pictures[0],
                                                                 .distorted = pictures + 1 }),
                     FOVEA_OK);
    if (f == FRAMES - 1)
        fovea_quality_finish(q);
}

/* Returns each frame's sums, in which an error shows long before it would in a rounded score. */
static char *sums_of(FoveaQualityParams params, const Screens *screens, size_t *size)
{
    const FoveaPicture *first = screens->videos->pictures;
    const FoveaQualityScores *scores = NULL;
    FoveaQuality *q = NULL;

    params.struct_size = sizeof(params);
    params.width = first->width;
    params.height = first->height;
    params.depth = first->depth;
    params.layout = first->layout;
    params.log2_chroma_width = first->log2_chroma_width;
    params.log2_chroma_height = first->log2_chroma_height;
    params.renditions = screens->count - 1;
    assert_int_equal(fovea_quality_open(&q, &params), FOVEA_OK);
    *size = q->plan.sums_size;
    char *sums = calloc(FRAMES, *size);

    assert_non_null(sums);
    for (int f = 0; f < FRAMES; f++) {
        push_frame(q, screens, f);
        while (fovea_quality_pull(q, &scores) == FOVEA_OK)
            memcpy(sums + scores->frame * *size, job_at(&q->queue, scores->frame)->sums, *size);
    }
    fovea_quality_close(&q);
    return sums;
}

static void check_skipping(FoveaQualityParams params, const Screens *screens, int round)
{
    size_t size = 0;
    char *skipped = sums_of(params, screens, &size);

    params.disable_skipping = params.threads = 1;
    char *measured = sums_of(params, screens, &size);

    for (size_t i = 0; i < FRAMES * size; i++)
        if (skipped[i] != measured[i])
            fail_msg("round %d: frame %zu differs at byte %zu", round, i / size, i % size);
    free(skipped);
    free(measured);
}

/* Plain C is for sanitizers and other processors, and too slow for many rounds. */
static int rounds(int wanted)
{
    return fovea_cpu_supported(FOVEA_CPU_AVX2) ? wanted : MAX(wanted / 16, 1);
}

static void skipped_tiles_keep_their_sums_on_any_threads(void **state)
{
    uint32_t seed = 18;

    for (int i = 0; i < rounds(48); i++) {
        /* The last scale has two tiles in a row only in a very wide picture. */
        const int is_wide = i % 8 == 7;
        VideoSpec spec = { .depth = i % 3 ? 8 : 10, .pattern = i % 2 ? PATTERN_SCENE : i / 2 % 8 };

        spec.width = is_wide ? random_between(&seed, 3080, 4300) : random_between(&seed, 380, 840);
        spec.height = is_wide ? random_between(&seed, 33, 70) : random_between(&seed, 100, 330);
        spec.seed = random_next(&seed);
        Screens screens = screens_new(spec, VIDEO_GRAY, i % 4 ? 2 : MAX_VIDEOS);

        check_skipping((FoveaQualityParams){ .metrics = "vif+adm+motion", .threads = 1 + i % 5 },
                       &screens, i);
        screens_free(&screens);
    }
}

/* Both videos are the same, and perhaps constant, but for a dot near the edge of a tile's margin.
 */
static void skipping_sees_a_dot_in_the_margin(void **state)
{
    enum {
        WIDTH = 420,
        EDGE = 384,
    };
    static const int offsets[] = { -9, -8, -7, 0, 6, 7, 8 };

    for (int i = 0; i < 4; i++) {
        const VideoSpec spec = { WIDTH, 40, 8, FRAMES,
                                 .pattern = i % 2 ? PATTERN_SCENE : PATTERN_FLASH };
        Screens screens = { .count = 2 };

        for (int v = 0; v < screens.count; v++)
            screens.videos[v] = video_make(&spec);
        for (int f = 0; f < FRAMES; f++) {
            const int offset = offsets[f % COUNT_OF(offsets)], is_beside = f < COUNT_OF(offsets);
            uint8_t *samples = (uint8_t *)screens.videos[i / 2].pictures[f].data[0];

            samples[is_beside ? 20 * WIDTH + EDGE + offset : (16 + offset) * WIDTH + 100] ^= 0x80;
        }
        check_skipping((FoveaQualityParams){ .metrics = "vif" }, &screens, i);
        screens_free(&screens);
    }
}

static void skipping_survives_gaps_and_unscored_frames(void **state)
{
    const FoveaQualityParams cases[] = {
        { .subsample = 1 },
        { .subsample = 3 },
        { .start_frame = 4, .end_frame = 11 },
        { .metric_options = "motion.motion_five_frame_window=1" },
        { .map = "vif" },
    };
    uint32_t seed = 19;

    for (int i = 0; i < rounds(2) * COUNT_OF(cases); i++) {
        const VideoSpec spec = { 400, 72, 8, .seed = random_next(&seed) };
        Screens screens = screens_new(spec, VIDEO_GRAY, 2 + i % 2);
        FoveaQualityParams params = cases[i % COUNT_OF(cases)];

        screens.absent = random_next(&seed);
        screens.absent &= random_next(&seed);
        params.metrics = "vif+adm+motion";
        params.threads = 3;
        check_skipping(params, &screens, i);
        screens_free(&screens);
    }
}

static void repeated_frames_keep_every_metrics_sums(void **state)
{
    uint32_t seed = 20;

    need_model("vmaf_v1.0.16_3d0h");
    for (int i = 0; i < rounds(4); i++) {
        const VideoSpec spec = { 216, 176, i % 2 ? 10 : 8, .seed = random_next(&seed) };
        Screens screens = screens_new(spec, VIDEO_444, 2);
        FoveaPicture *encode = screens.videos[1].pictures;

        /* The samples may stay the same while their meaning changes. */
        for (int f = 0; f < FRAMES; f++) {
            encode[f].color.matrix = screens.videos->pictures[f].color.matrix = 1;
            encode[f].color.full_range = random_between(&seed, 0, 4) == 0;
            encode[f].encoded_depth = random_between(&seed, 0, 4) ? 0 : 18 - spec.depth;
        }
        check_skipping(
            (FoveaQualityParams){ .metrics = "vmaf+psnr+ssim+ssimulacra2",
                                  .models = (const char *[]){ "vmaf_v1.0.16_3d0h", NULL },
                                  .threads = 1 + i },
            &screens, i);
        screens_free(&screens);
    }
}

static void changes_are_found_block_by_block(void **state)
{
    FoveaPicture before[2], after[2];
    Arena arena = { .blocks = NULL };
    const FoveaScaler *scalers[2] = { NULL };
    const FramePictures earlier = { before, scalers }, later = { after, scalers };
    Changes changes;

    for (int p = 0; p < 2; p++) {
        before[p] = picture_new(200, 40, 8, VIDEO_GRAY);
        after[p] = picture_new(200, 40, 8, VIDEO_GRAY);
    }
    fovea_changes_init(&changes, &arena, 200, 40, 2);
    assert_false(fovea_changes_find(&changes, later, earlier, 2));

    ((uint8_t *)after[0].data[0])[15 * 200 + 64] = 1;
    ((uint8_t *)after[1].data[0])[39 * 200 + 199] = 1;
    assert_true(fovea_changes_find(&changes, later, earlier, 2));
    assert_memory_equal(changes.blocks, ((uint64_t[]){ 2, 0, 0, 2, 0, 8 }), 6 * sizeof(uint64_t));

    assert_true(fovea_changes_find(&changes, later, later, 1));
    assert_int_equal(changes_in_rows(&changes, 0, 0, 40), 0);
    assert_int_equal(changes_in_rows(&changes, 1, 16, 17), UINT64_MAX);
    for (int p = 0; p < 2; p++) {
        free((void *)before[p].data[0]);
        free((void *)after[p].data[0]);
    }
    fovea_arena_free(&arena);
}

int test_skipping(void)
{
    const struct CMUnitTest skipping[] = {
        cmocka_unit_test(skipped_tiles_keep_their_sums_on_any_threads),
        cmocka_unit_test(skipping_sees_a_dot_in_the_margin),
        cmocka_unit_test(skipping_survives_gaps_and_unscored_frames),
        cmocka_unit_test(repeated_frames_keep_every_metrics_sums),
        cmocka_unit_test(changes_are_found_block_by_block),
    };

    return cmocka_run_group_tests(skipping, NULL, NULL);
}
