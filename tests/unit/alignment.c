/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Videos that are cut and padded at random, against the aligner and the check for slips. */
#include <math.h>
#include <stdlib.h>

#include "unit.h"

enum {
    FRAMES = 60,
    REACH = 5,
    ADDED = -1,
};

/* A pan across one picture. Its copy has grain, another size and another contrast. */
static Video make_pan(int width, int height, int is_copy)
{
    const VideoSpec scene = { .depth = 8,
                              .damage = is_copy ? DAMAGE_GRAIN : DAMAGE_NONE,
                              .seed = 7 };
    Video video = video_make(&(VideoSpec){ width, height, 8, FRAMES, PATTERN_FLASH, 0, 0 });

    for (int f = 0; f < FRAMES; f++)
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                ((uint8_t *)video.pictures[f].data[0])[y * width + x] =
                    video_sample(&scene, 0, x * 192 / width + 4 * f, y * 108 / height + f) *
                    (is_copy ? 7 : 8) / 8;
    return video;
}

typedef struct Edit {
    int shows[2 * FRAMES]; /* a reference frame */
    int count;
} Edit;

/* Drops and repeats runs of frames, with a few in peace between them. */
static Edit random_edit(uint32_t *seed)
{
    Edit edit = { .count = 0 };

    for (int f = random_between(seed, 0, REACH), peace = 4; f < FRAMES; f++) {
        const int run =
            --peace < 0 && f < FRAMES - 2 * REACH ? random_between(seed, -REACH, REACH) : 0;

        edit.shows[edit.count++] = f;
        for (int i = 0; i < run; i++)
            edit.shows[edit.count++] = f;
        f += MAX(-run, 0);
        peace = run ? random_between(seed, 4, 15) : peace;
    }
    return edit;
}

/* Gives each distorted frame's reference, or ADDED. */
static void align(const Video *reference, const Video *copy, const Edit *edit, int *found)
{
    const FoveaAlignerParams params = { FOVEA_ALIGNER_PARAMS_INIT, .reach = REACH };
    FoveaAligner *aligner = NULL;
    int references = 0, frames = 0, oldest = 0;

    assert_int_equal(fovea_aligner_open(&aligner, &params), FOVEA_OK);
    for (int i = 0; i < edit->count; i++) {
        for (; oldest < lround(i + fovea_aligner_shift(aligner)); oldest++)
            fovea_aligner_drop_reference(aligner);
        while (references < FRAMES &&
               !fovea_aligner_add(aligner, FOVEA_REFERENCE, &reference->pictures[references],
                                  references))
            references++;
        while (frames < edit->count &&
               !fovea_aligner_add(aligner, FOVEA_DISTORTED, &copy->pictures[edit->shows[frames]],
                                  frames))
            frames++;
        const int skipped = fovea_aligner_place(aligner);
        found[i] = skipped < 0 ? ADDED : oldest + skipped;
    }
    fovea_aligner_close(&aligner);
}

static void every_frame_finds_its_reference(void **state)
{
    Video reference = make_pan(192, 108, 0), copy = make_pan(128, 72, 1);
    uint32_t seed = 1;

    for (int round = 0; round < 12; round++) {
        const Edit edit = random_edit(&seed);
        int found[COUNT_OF(edit.shows)], matches[FRAMES] = { 0 };

        align(&reference, &copy, &edit, found);
        for (int i = 0; i < edit.count; i++)
            if (found[i] != ADDED)
                matches[edit.shows[i]] += found[i] == edit.shows[i] ? 1 : 100;
        for (int i = 0; i < edit.count; i++)
            assert_int_equal(matches[edit.shows[i]], 1);
    }
    video_free(&reference);
    video_free(&copy);
}

static FoveaFindings inspect(const Video *reference, const Video *copy, int from, int offset)
{
    FoveaPicture shown[FRAMES];
    const int count = FRAMES - MAX(offset, 0);

    for (int f = 0; f < count; f++)
        shown[f] = copy->pictures[f < from ? f : f + offset];
    Run run = run_videos((FoveaQualityParams){ .metrics = "psnr", .with_checks = 1, .threads = 2 },
                         &(Video){ count, reference->pictures }, &(Video){ count, shown });
    const FoveaFindings found = *fovea_quality_findings(run.quality, 0);
    run_free(&run);
    return found;
}

static void a_slip_is_named_with_its_frame_and_offset(void **state)
{
    Video reference = make_pan(96, 54, 0), copy = make_pan(96, 54, 1);
    uint32_t seed = 2;

    for (int round = 0; round < 20; round++) {
        const int offset = round - 10, from = random_between(&seed, MAX(-offset, 0), 30);
        const FoveaFindings found = inspect(&reference, &copy, from, offset);

        assert_int_equal(found.slips, offset != 0);
        assert_int_equal(found.slip_offset, offset);
        assert_int_equal(found.slip_frame, offset ? from : 0);
        assert_int_equal(found.unrelated, 0);
    }
    assert_int_equal(inspect(&reference, &reference, 0, 0).identical, FRAMES);
    video_free(&reference);
    video_free(&copy);
}

static void the_aligner_refuses_what_it_cannot_take(void **state)
{
    FoveaAlignerParams params = { FOVEA_ALIGNER_PARAMS_INIT, .reach = FOVEA_MAX_ALIGN + 1 };
    const FoveaPicture no_pixels = { FOVEA_PICTURE_INIT, .width = 8, .height = 8, .depth = 8 };
    FoveaAligner *aligner = NULL;

    assert_int_equal(fovea_aligner_open(&aligner, &params), FOVEA_ERROR_INVALID);
    params.reach = 1;
    assert_int_equal(fovea_aligner_open(&aligner, &params), FOVEA_OK);
    assert_int_equal(fovea_aligner_add(aligner, FOVEA_REFERENCE, &no_pixels, 0),
                     FOVEA_ERROR_INVALID);
    assert_int_equal(fovea_aligner_place(aligner), 0);
    fovea_aligner_close(&aligner);
    assert_null(aligner);
}

int test_alignment(void)
{
    const struct CMUnitTest alignment[] = {
        cmocka_unit_test(every_frame_finds_its_reference),
        cmocka_unit_test(a_slip_is_named_with_its_frame_and_offset),
        cmocka_unit_test(the_aligner_refuses_what_it_cannot_take),
    };

    return cmocka_run_group_tests(alignment, NULL, NULL);
}
