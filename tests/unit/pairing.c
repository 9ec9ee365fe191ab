/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registration and pairing, on copies of made-up footage that are edited at random. */
#include <math.h>
#include <stdlib.h>

#include "support/edits.h"
#include "unit.h"

#define DEFAULTS ((FoveaPairingParams){ FOVEA_PAIRING_PARAMS_INIT })

enum {
    FRAMES = 100
};

static Clip encode_of(const Clip *reference)
{
    Clip clip = *reference;

    clip.noise = 4;
    return clip;
}

static Paired pair(FoveaPairingParams params, const Clip *distorted, const Clip *reference)
{
    const Paired paired = pair_clips(params, distorted, reference, 0);

    assert_int_equal(paired.status, FOVEA_END);
    assert_int_equal(paired.kept, 0);
    return paired;
}

/* Each frame that the copy shows is paired with it, and no other frame has a partner of its own. */
static void assert_recovered(const Paired *paired, const Clip *distorted, int references)
{
    for (int number = 0; number < references; number++) {
        const int partner = paired->is_held[number] ? NO_PARTNER : paired->partners[number];
        int is_shown = 0;

        for (int i = 0; i < distorted->count; i++)
            is_shown |= distorted->shows[i] == number;
        assert_int_equal(partner == NO_PARTNER ? -1 : distorted->shows[partner],
                         is_shown ? number : -1);
    }
    assert_int_equal(paired->stats.unmatched, 0);
}

static void assert_rect(FoveaRect got, FoveaRect expected, int tolerance)
{
    assert_near(got.x, expected.x, tolerance);
    assert_near(got.y, expected.y, tolerance);
    assert_near(got.x + got.width, expected.x + expected.width, tolerance);
    assert_near(got.y + got.height, expected.y + expected.height, tolerance);
}

/* A leader of black or of other footage, or a cut head; then lost and doubled frames. */
static void edit_at_random(Clip *clip, uint32_t *seed)
{
    const int head = random_between(seed, 0, 3), length = random_between(seed, 1, 45);

    clip->count = 0;
    for (int i = 0; head < 2 && i < length; i++)
        clip->shows[clip->count++] = head ? 1000 + i : BLACK_FRAME;
    for (int f = head == 2 ? length : 0, peace = 12; f < FRAMES; f++) {
        const int run = --peace < 0 && f < FRAMES - 20 ? random_between(seed, -6, 6) : 0;

        for (int i = 0; i <= MAX(run, 0); i++)
            clip->shows[clip->count++] = f;
        f += MAX(-run, 0);
        peace = run ? random_between(seed, 8, 30) : peace;
    }
}

static FoveaRect random_crop(uint32_t *seed)
{
    const int maximum = random_between(seed, 0, 1) ? 3 : 12; /* pairs of lines on each side */
    const int across = random_between(seed, 0, 1) * maximum;
    const int left = 2 * random_between(seed, 0, across),
              top = 2 * random_between(seed, 0, maximum);

    return (FoveaRect){ left, top, 320 - left - 2 * random_between(seed, 0, across),
                        180 - top - 2 * random_between(seed, 1, maximum) };
}

/* A crop or bars, with or without scaling. Returns whether it is scaled. */
static int reframe_at_random(Framing *f, uint32_t *seed)
{
    const int is_scaled = random_between(seed, 0, 1);
    const FoveaRect crop = random_crop(seed);

    if (random_between(seed, 0, 2)) {
        f->area = crop;
        f->width = is_scaled ? crop.width * 3 / 8 * 2 : crop.width;
        f->height = is_scaled ? crop.height * 3 / 8 * 2 : crop.height;
        f->place = (FoveaRect){ 0, 0, f->width, f->height };
    } else {
        f->place = (FoveaRect){ crop.x, crop.y, is_scaled ? 256 : 320, is_scaled ? 144 : 180 };
        f->width = f->place.width + 320 - crop.width;
        f->height = f->place.height + 180 - crop.height;
    }
    return is_scaled;
}

static void pairing_recovers_random_edits_crops_and_leaders(void **state)
{
    for (int round = 0; round < 12; round++) {
        uint32_t seed = 1 + round;
        const Clip reference = plain_clip(round, FRAMES);
        Clip clip = encode_of(&reference);
        const int tolerance = round % 3 ? reframe_at_random(&clip.framing, &seed) : 0;

        if (round % 3 != 1)
            edit_at_random(&clip, &seed);
        const Paired paired = pair(DEFAULTS, &clip, &reference);

        assert_rect(paired.registration.areas[FOVEA_REFERENCE], clip.framing.area, tolerance);
        assert_rect(paired.registration.areas[FOVEA_DISTORTED], clip.framing.place, tolerance);
        assert_recovered(&paired, &clip, FRAMES);
    }
}

static void pairing_leaves_a_plain_copy_alone_and_keeps_few_frames(void **state)
{
    Clip reference = plain_clip(1, 90);

    /* A still, and a black scene. */
    for (int i = 10; i < 60; i++)
        reference.shows[i] = i < 35 ? 10 : BLACK_FRAME;
    const Clip clip = encode_of(&reference);
    const Paired paired = pair(DEFAULTS, &clip, &reference);

    for (int i = 0; i < reference.count; i++)
        assert_int_equal(paired.partners[i], i);
    assert_false(paired.stats.has_moved);
    assert_in_range(paired.max_kept, 2, 22);
    assert_rect(paired.registration.areas[FOVEA_REFERENCE], FOOTAGE_AREA, 0);
}

static void pairing_does_not_depend_on_how_far_ahead_frames_are_added(void **state)
{
    const Clip reference = plain_clip(2, FRAMES);
    Clip clip = encode_of(&reference);

    edit_at_random(&clip, &(uint32_t){ 5 });
    const Paired lazy = pair(DEFAULTS, &clip, &reference),
                 eager = pair_clips(DEFAULTS, &clip, &reference, 37);

    assert_true(lazy.stats.has_moved);
    assert_memory_equal(lazy.partners, eager.partners, sizeof(lazy.partners));
}

static void pairing_ignores_wrong_rates_and_clocks_that_jump(void **state)
{
    const Clip reference = plain_clip(3, 60);

    for (int round = 0; round < 4; round++) {
        Clip clip = encode_of(&reference);

        clip.frame_rate = (const double[]){ 24, 30, 25, 25 }[round];
        for (int i = 30; i < clip.count && round >= 2; i++)
            clip.times[i] = round == 2 ? 7 : -0.8;
        const Paired paired = pair(DEFAULTS, &clip, &reference);

        assert_recovered(&paired, &clip, reference.count);
    }
}

static void pairing_holds_lost_frames_but_not_those_of_a_lower_rate(void **state)
{
    const Clip reference = plain_clip(4, 40);
    Clip half = encode_of(&reference), lossy = half;

    half.count = 20;
    half.frame_rate = 12.5;
    lossy.count = 38;
    for (int i = 0; i < reference.count; i++) {
        half.shows[i] = 2 * i + (i % 5 == 1 || i % 5 == 4); /* as time stamps round */
        lossy.shows[i] = i < 20 ? i : i + 2;
    }
    Paired paired = pair(DEFAULTS, &half, &reference);

    assert_recovered(&paired, &half, reference.count);
    assert_int_equal(paired.stats.pairs, 20);
    assert_int_equal(paired.stats.missing, 0);
    assert_int_equal(
        pair((FoveaPairingParams){ .hold = FOVEA_HOLD_ALWAYS }, &half, &reference).stats.pairs, 40);

    paired = pair(DEFAULTS, &lossy, &reference);
    assert_int_equal(paired.partners[21], 19);
    assert_int_equal(paired.stats.missing, 2);
}

static void pairing_moves_no_further_than_it_may(void **state)
{
    const Clip reference = plain_clip(5, 38);
    const FoveaPairingParams fixed[] = { { .align = FOVEA_ALIGN_OFF },
                                         { .align = 2 },
                                         { .sync = FOVEA_SYNC_INDEX } };
    Clip clip = encode_of(&reference);

    clip.count = 26;
    for (int i = 0; i < clip.count; i++)
        clip.shows[i] = i + 12;
    for (int i = 0; i < COUNT_OF(fixed); i++)
        assert_int_equal(pair(fixed[i], &clip, &reference).partners[12], 12);
    assert_int_equal(pair((FoveaPairingParams){ .align = 12 }, &clip, &reference).partners[12], 0);
}

static void pairing_tells_other_footage(void **state)
{
    const Clip reference = plain_clip(6, 30), other = plain_clip(7, 30);
    const Paired paired = pair(DEFAULTS, &other, &reference);

    assert_false(paired.stats.has_moved);
    assert_true(fovea_matches_nothing(paired.stats.compared, paired.stats.unmatched));
}

static void pairing_infers_a_missing_range_and_obeys_a_tag(void **state)
{
    Clip reference = plain_clip(8, 12), clip = encode_of(&reference);

    reference.is_full_range = 1;
    clip.tags.range = FOVEA_RANGE_LIMITED;
    assert_int_equal(pair(DEFAULTS, &clip, &reference).registration.tags[FOVEA_REFERENCE].range,
                     FOVEA_RANGE_FULL);
    reference.tags.range = FOVEA_RANGE_LIMITED;
    assert_int_equal(pair(DEFAULTS, &clip, &reference).registration.tags[FOVEA_REFERENCE].range, 0);
}

static void the_locator_finds_a_head_in_either_video(void **state)
{
    const Clip whole = plain_clip(9, 500);
    Clip cut = encode_of(&whole);

    for (int i = 0; i < cut.count; i++)
        cut.shows[i] = 400 + i;
    for (FoveaSide cut_side = 0; cut_side < 2; cut_side++) {
        FoveaLocator *locator = NULL;
        double offset = 0;
        int status = FOVEA_AGAIN;

        assert_int_equal(fovea_locator_open(&locator, NULL, NULL), FOVEA_OK);
        for (int i = 0; i < 2 * whole.count && status == FOVEA_AGAIN; i += i % 2 ? 9 : 1) {
            Video video = clip_picture(i % 2 == (int)cut_side ? &cut : &whole, i / 2);

            status = fovea_locator_add(locator, i % 2, video.pictures, (i >> 1) / 25.0, &offset);
            video_free(&video);
        }
        fovea_locator_close(&locator);
        assert_int_equal(status, FOVEA_OK);
        assert_near(offset, cut_side == FOVEA_DISTORTED ? 15 : -15, 0.01);
    }
}

static void pairing_refuses_what_it_cannot_take(void **state)
{
    const Clip clip = plain_clip(1, 2);
    const FoveaPairingParams refused[] = { { .align = FOVEA_MAX_ALIGN + 1 },
                                           { .sync = 3 },
                                           { .offset = NAN },
                                           { .areas = { { 2, 0, 320, 180 } } } };

    for (int i = 0; i < COUNT_OF(refused); i++) {
        const Paired paired = pair_clips(refused[i], &clip, &clip, 0);

        assert_int_equal(paired.status, FOVEA_ERROR_INVALID);
        assert_int_equal(paired.kept, 0);
    }
}

int test_pairing(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairing_recovers_random_edits_crops_and_leaders),
        cmocka_unit_test(pairing_leaves_a_plain_copy_alone_and_keeps_few_frames),
        cmocka_unit_test(pairing_does_not_depend_on_how_far_ahead_frames_are_added),
        cmocka_unit_test(pairing_ignores_wrong_rates_and_clocks_that_jump),
        cmocka_unit_test(pairing_holds_lost_frames_but_not_those_of_a_lower_rate),
        cmocka_unit_test(pairing_moves_no_further_than_it_may),
        cmocka_unit_test(pairing_tells_other_footage),
        cmocka_unit_test(pairing_infers_a_missing_range_and_obeys_a_tag),
        cmocka_unit_test(the_locator_finds_a_head_in_either_video),
        cmocka_unit_test(pairing_refuses_what_it_cannot_take),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
