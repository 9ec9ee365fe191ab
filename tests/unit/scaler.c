/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A rendition with a scaler must score as its scaled picture does. */
#include <stdlib.h>
#include <string.h>

#include "image/plane.h"
#include "support/screen.h"
#include "unit.h"

enum {
    TAPS = 4,
    FRAMES = 8,
    MAX_SIDE = 512,
    ROW_BITS = 15,
};

/* Room for the four axes of a FoveaScalerParams. */
typedef struct Weights {
    FoveaScalerParams params;
    int positions[4][MAX_SIDE];
    int16_t weights[4][MAX_SIDE * TAPS];
} Weights;

/* Random taps around each output's place, with negative outer ones. */
static void make_axis(Weights *w, int is_vertical, int is_chroma, int input_size, int size,
                      uint32_t *seed)
{
    const int one = is_vertical ? FOVEA_SCALER_VERTICAL_ONE : FOVEA_SCALER_HORIZONTAL_ONE;
    int *positions = w->positions[2 * is_vertical + is_chroma];
    int16_t *weights = w->weights[2 * is_vertical + is_chroma];

    (is_vertical ? w->params.vertical : w->params.horizontal)[is_chroma] =
        (FoveaScalerAxis){ input_size, size, TAPS, positions, weights };
    for (int i = 0; i < size; i++, weights += TAPS) {
        positions[i] = CLAMP(i * input_size / size - 1, 0, input_size - TAPS);
        weights[0] = (int16_t)-random_between(seed, 0, one / 8);
        weights[3] = (int16_t)-random_between(seed, 0, one / 8);
        weights[1] = (int16_t)random_between(seed, 0, one);
        weights[2] = (int16_t)(one - weights[0] - weights[1] - weights[3]);
    }
}

static void make_weights(Weights *w, const VideoSpec *from, const VideoSpec *to, uint32_t seed)
{
    w->params = (FoveaScalerParams){ FOVEA_SCALER_PARAMS_INIT };
    for (int c = 0; c < 2; c++) {
        make_axis(w, 0, c, ceil_shift(from->width, c), ceil_shift(to->width, c), &seed);
        make_axis(w, 1, c, ceil_shift(from->height, c), ceil_shift(to->height, c), &seed);
    }
}

/* The arithmetic that fovea/scaler.h describes, for one sample of an 8-bit picture. */
static int scaled_sample(const Plane *in, const FoveaScalerAxis *across,
                         const FoveaScalerAxis *down, int x, int y, int depth)
{
    int column = 0;

    for (int j = 0; j < TAPS; j++) {
        const uint8_t *row = (const uint8_t *)plane_row(in, down->positions[y] + j);
        int sum = 0;

        for (int i = 0; i < TAPS; i++)
            sum += across->weights[x * TAPS + i] * row[across->positions[x] + i];
        column += down->weights[y * TAPS + j] * MIN(sum >> 7, (1 << ROW_BITS) - 1);
    }
    const int sample = (int)round_shift(column, ROW_BITS + 12 - depth);

    return CLAMP(sample, 0, (1 << depth) - 1);
}

static void scale_picture(const FoveaPicture *out, const FoveaPicture *in, const Weights *w)
{
    for (int c = 0; c < PLANES; c++) {
        const Plane from = picture_plane(in, c), to = picture_plane(out, c);

        for (int i = 0; i < to.width * to.height; i++) {
            const int sample =
                scaled_sample(&from, &w->params.horizontal[c > 0], &w->params.vertical[c > 0],
                              i % to.width, i / to.width, to.depth);

            if (to.depth == 8)
                ((uint8_t *)out->data[c])[i] = (uint8_t)sample;
            else
                ((uint16_t *)out->data[c])[i] = (uint16_t)sample;
        }
    }
}

static int push(FoveaQuality *q, const FoveaPicture *reference, const FoveaPicture *distorted,
                const FoveaScaler *scaler)
{
    return fovea_quality_push(
        q, &(FoveaQualityFrame){ FOVEA_QUALITY_FRAME_INIT, .reference = reference,
                                 .distorted = &distorted, .scalers = &scaler });
}

static FoveaQualityParams params_for(const VideoSpec *spec, Messages *messages)
{
    FoveaQualityParams params = logged_params(messages, spec->width, spec->height);

    params.depth = spec->depth;
    params.layout = FOVEA_LAYOUT_PLANAR;
    params.log2_chroma_width = params.log2_chroma_height = 1;
    params.metrics = "vif+adm+motion+psnr+ciede2000";
    params.with_checks = 1;
    return params;
}

/* The source stands still and the rendition changes in places, so tiles are skipped too. */
static void check_scaler(const VideoSpec *from, const VideoSpec *to, const Weights *w)
{
    Video start = video_make_as(from, VIDEO_420), small;
    Video scaled = video_make_as(to, VIDEO_420), source = video_make_as(to, VIDEO_420);
    FoveaPicture still[FRAMES];
    const FoveaQualityScores *scores = NULL;
    Messages messages = { .errors = 0 };
    FoveaQualityParams params = params_for(to, &messages);
    FoveaScaler *scaler = NULL;
    FoveaQuality *q = NULL;

    screen_make(&small, &start, 1, FRAMES, from->seed);
    for (int f = 0; f < FRAMES; f++) {
        scale_picture(&scaled.pictures[f], &small.pictures[f], w);
        still[f] = source.pictures[0];
    }
    params.threads = 2;
    assert_int_equal(fovea_scaler_open(&scaler, &w->params), FOVEA_OK);
    assert_int_equal(fovea_quality_open(&q, &params), FOVEA_OK);
    params.disable_skipping = 1;
    Run expected = run_videos(params, &(Video){ FRAMES, still }, &scaled);
    const size_t count = expected.info->series_count;

    for (int f = 0; f < FRAMES; f++) {
        assert_int_equal(push(q, &still[f], &small.pictures[f], scaler), FOVEA_OK);
        if (f == FRAMES - 1)
            fovea_quality_finish(q);
        while (fovea_quality_pull(q, &scores) == FOVEA_OK)
            assert_memory_equal(scores->values[0], expected.values + scores->frame * count,
                                count * sizeof(double));
    }
    assert_int_equal(fovea_quality_info(q)->scored, FRAMES);
    fovea_quality_close(&q);
    fovea_scaler_close(&scaler);
    run_free(&expected);
    video_free(&start);
    video_free(&small);
    video_free(&scaled);
    video_free(&source);
}

static void a_scaled_rendition_scores_as_its_picture(void **state)
{
    static Weights weights;
    uint32_t seed = 21;

    for (int i = 0; i < 6; i++) {
        VideoSpec to = { .depth = (int[]){ 8, 10, 14 }[i % 3], .frames = FRAMES };
        VideoSpec from = { .depth = 8, .frames = 1, .pattern = i % 2 * PATTERN_CHEQUER };

        to.width = i % 2 ? random_between(&seed, 33, 60) : random_between(&seed, 400, 500);
        to.height = random_between(&seed, 33, 100);
        from.width = random_between(&seed, 8, to.width);
        from.height = random_between(&seed, 8, to.height);
        from.seed = random_next(&seed);
        make_weights(&weights, &from, &to, from.seed);
        check_scaler(&from, &to, &weights);
    }
}

static void assert_scaler_refused(Weights *w, int status, const char *part)
{
    Messages messages = { .errors = 0 };
    FoveaScaler *scaler = NULL;

    w->params.log = collect_message;
    w->params.log_opaque = &messages;
    assert_int_equal(fovea_scaler_open(&scaler, &w->params), status);
    assert_null(scaler);
    assert_int_equal(messages.errors, 1);
    assert_contains(messages.text, part);
}

static void bad_scalers_are_refused(void **state)
{
    static Weights w;
    const VideoSpec from = { 32, 24, 8, .frames = 1 }, to = { 64, 48, 8, .frames = 1 };

    make_weights(&w, &from, &to, 1);
    w.weights[3][5]++;
    assert_scaler_refused(&w, FOVEA_ERROR_INVALID, "add up to 4097");
    make_weights(&w, &from, &to, 1);
    w.positions[0][63] = 31;
    assert_scaler_refused(&w, FOVEA_ERROR_INVALID, "outside its input");
    make_weights(&w, &from, &to, 1);
    w.positions[0][63] = 0;
    assert_scaler_refused(&w, FOVEA_ERROR_UNSUPPORTED, "taps: the limit is 8");
    make_weights(&w, &to, &from, 1);
    assert_scaler_refused(&w, FOVEA_ERROR_UNSUPPORTED, "cannot downscale");
    w.params.horizontal[0].weights = NULL;
    assert_scaler_refused(&w, FOVEA_ERROR_INVALID, "empty");

    Video large = video_make_as(&to, VIDEO_420), small = video_make_as(&from, VIDEO_420);
    Messages messages = { .errors = 0 };
    const FoveaQualityParams params = params_for(&to, &messages);
    FoveaScaler *scaler = NULL;
    FoveaQuality *q = NULL;

    make_weights(&w, &from, &to, 1);
    assert_int_equal(fovea_scaler_open(&scaler, &w.params), FOVEA_OK);
    assert_int_equal(fovea_quality_open(&q, &params), FOVEA_OK);
    assert_int_equal(push(q, large.pictures, large.pictures, scaler), FOVEA_ERROR_INVALID);
    assert_contains(messages.text, "scaler is not for 64x48 to 64x48");
    assert_int_equal(push(q, large.pictures, small.pictures, NULL), FOVEA_ERROR_INVALID);
    assert_int_equal(push(q, large.pictures, small.pictures, scaler), FOVEA_OK);
    fovea_quality_close(&q);
    fovea_scaler_close(&scaler);
    video_free(&large);
    video_free(&small);
}

int test_scaler(void)
{
    const struct CMUnitTest scaler[] = {
        cmocka_unit_test(a_scaled_rendition_scores_as_its_picture),
        cmocka_unit_test(bad_scalers_are_refused),
    };

    return cmocka_run_group_tests(scaler, NULL, NULL);
}
