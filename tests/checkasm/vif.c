/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/vif/vif_dsp.h"
#include "tests.h"

enum {
    PICTURES = 3,
    LIST_SIZE = VIF_STRIP_ROWS * MAX_WIDTH + VIF_LIST_SLACK,
};

/* The list entries of one position. */
typedef struct Position {
    int32_t variance[PICTURES], covariance[PICTURES], place;
} Position;

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Position));
}

/* Each kernel lists positions in its own order. */
static Position *sorted_positions(const VifStrip *strip, int count, Arena *arena)
{
    Position *positions = ARENA_NEW(arena, Position, count);

    for (int i = 0; i < count; i++) {
        positions[i].place = strip->positions ? strip->positions[i] : 0;
        for (int p = 0; p < PICTURES; p++) {
            positions[i].variance[p] = strip->pictures[p].variance[i];
            positions[i].covariance[p] = p ? strip->pictures[p].covariance[i] : 0;
        }
    }
    qsort(positions, count, sizeof(*positions), by_bytes);
    return positions;
}

/* The reference kernel can be of any lower CPU level, so the scratch must suit them all. */
static VifStrip with_outputs(VifStrip strip, const RowRing *rings, Arena *arena)
{
    const int list_size = VIF_STRIP_ROWS * strip.width + VIF_LIST_SLACK;
    size_t scratch_size = 0;

    for (FoveaCpuLevel level = FOVEA_CPU_C; level <= tested_level(); level++)
        scratch_size = MAX(
            scratch_size, DSP_FOR_LEVEL(fovea_vif_dsp, level)->scratch_size(strip.width, PICTURES));
    strip.scratch = fovea_arena_alloc(arena, 1, scratch_size);
    strip.pictures = ARENA_NEW(arena, VifPicture, PICTURES);
    strip.positions = strip.width < MAX_WIDTH ? ARENA_NEW(arena, int32_t, list_size) : NULL;
    checkasm_clear(strip.scratch, scratch_size);

    for (int p = 0; p < PICTURES; p++) {
        VifPicture *picture = &strip.pictures[p];
        RowRing next;

        ring_rows(&rings[p], 0, VIF_INPUT_ROWS, picture->rows);
        fovea_ring_init(&next, arena, strip.width / 2, RING_ROWS);
        for (int y = 0; y < VIF_STRIP_ROWS / 2; y++)
            picture->halved[y] = ring_slot(&next, y);
        picture->variance = ARENA_NEW(arena, int32_t, list_size);
        picture->covariance = ARENA_NEW(arena, int32_t, list_size);
    }
    return strip;
}

static int same_outputs(const VifStrip *a, const VifStrip *b, int count, Arena *arena)
{
    for (int p = 0; p < PICTURES; p++) {
        if (a->pictures[p].flat_variance != b->pictures[p].flat_variance)
            return 0;
        for (int y = 0; y < VIF_STRIP_ROWS / 2; y++)
            if (memcmp(a->pictures[p].halved[y], b->pictures[p].halved[y],
                       a->width / 2 * sizeof(int16_t)) != 0)
                return 0;
    }
    return !memcmp(sorted_positions(a, count, arena), sorted_positions(b, count, arena),
                   count * sizeof(Position));
}

static void check_moments(const VifDsp *dsp, int scale, int is_8bit)
{
    checkasm_declare(int, const VifStrip *);

    if (!checkasm_check_func(dsp->moments, "vif_moments_scale%d%s", scale, is_8bit ? "_8bit" : ""))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int timed = i == WIDTH_COUNT - 1;
        VideoSpec spec = { .width = test_width(i, 2),
                           .depth = is_8bit ? 8 : 16,
                           .pattern = timed || i & 1 ? PATTERN_SCENE : i / 2 % PATTERN_COUNT,
                           .seed = checkasm_rand_uint32() };
        const VifStrip shape = { .width = spec.width,
                                 .height = timed ? VIF_STRIP_ROWS : random_in(1, VIF_STRIP_ROWS),
                                 .scale = scale,
                                 .is_8bit = is_8bit,
                                 .picture_count = PICTURES };
        Arena arena = { .blocks = NULL };
        RowRing rings[PICTURES];

        for (int p = 0; p < PICTURES; p++) {
            spec.damage = p ? random_in(0, DAMAGE_COUNT - 1) : DAMAGE_NONE;
            fill_ring(&rings[p], &arena, &spec, i);
        }
        const VifStrip expected = with_outputs(shape, rings, &arena);
        const VifStrip got = with_outputs(shape, rings, &arena);
        const int expected_count = checkasm_call_ref(&expected);
        const int count = checkasm_call_new(&got);
        if (count != expected_count || !same_outputs(&expected, &got, count, &arena))
            checkasm_fail_func("width %d, pattern %d", spec.width, spec.pattern);
        if (timed)
            checkasm_bench_new(&got);
        fovea_arena_free(&arena);
    }
}

static int32_t reference_variance[LIST_SIZE], variance[LIST_SIZE], covariance[LIST_SIZE];

/* One entry at a time, so that no two errors can cancel: every mantissa, at three magnitudes. */
static void check_reference_info(const VifDsp *dsp)
{
    checkasm_declare(int64_t, int32_t *, int);

    if (!checkasm_check_func(dsp->reference_info, "vif_reference_info"))
        return;
    for (int i = 0; i < 3 << 15; i++) {
        const int shift = (int[]){ 3, 9, 14 }[i >> 15];
        const int low_bits = i & 1 ? (1 << shift) - 1 : random_in(0, (1 << shift) - 1);

        reference_variance[0] = ((i % 32768 + 32768) << shift) + low_bits - VIF_NOISE;
        const int64_t expected = checkasm_call_ref(reference_variance, 1);
        const int64_t got = checkasm_call_new(reference_variance, 1);
        if (got != expected)
            checkasm_fail_func("variance %d", reference_variance[0]);
    }
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = test_width(i, 1) - 1;

        for (int j = 0; j < LIST_SIZE; j++)
            reference_variance[j] = random_in(VIF_NOISE, 1 << 30);
        const int64_t expected = checkasm_call_ref(reference_variance, count);
        const int64_t got = checkasm_call_new(reference_variance, count);
        if (got != expected)
            checkasm_fail_func("count %d", count);
    }
    checkasm_bench_new(reference_variance, MAX_WIDTH);
}

/* Makes realistic moments, including the ties and zeros of identical and flat pictures. */
static void random_moments(int i)
{
    const int32_t u = random_in(VIF_NOISE, 1 << random_in(VIF_NOISE_BITS, 30));
    const int32_t v = random_in(0, 1 << random_in(0, 30));
    const int32_t maximum = (int32_t)sqrt((double)u * v);
    const int32_t choices[][2] = { { u, u },         { u + 1, u - 1 },
                                   { v, maximum },   { v, 0 },
                                   { 0, 1000 },      { v, random_in(-maximum, maximum) },
                                   { u / 4, u / 2 }, { v, maximum + 1000 } };
    const int32_t *choice = choices[random_in(0, COUNT_OF(choices) - 1)];

    reference_variance[i] = u;
    variance[i] = choice[0];
    covariance[i] = choice[1];
}

static void check_distorted_info(const VifDsp *dsp)
{
    static const double limits[] = { 100, 1, 1.2 };
    int64_t expected[COUNT_OF(limits)] = { 0 }, got[COUNT_OF(limits)] = { 0 };
    checkasm_declare(void, int32_t *, int32_t *, int32_t *, int, const double *, int, int64_t *);

    if (!checkasm_check_func(dsp->distorted_info, "vif_distorted_info"))
        return;
    for (int i = 0; i < 20 * WIDTH_COUNT; i++) {
        const int count = test_width(i % WIDTH_COUNT, 1) - 1,
                  gains = random_in(1, COUNT_OF(limits));

        for (int j = 0; j < count + VIF_LIST_SLACK; j++)
            random_moments(j);
        checkasm_call_ref(reference_variance, variance, covariance, count, limits, gains, expected);
        checkasm_call_new(reference_variance, variance, covariance, count, limits, gains, got);
        if (memcmp(expected, got, sizeof(got)) != 0)
            checkasm_fail_func("count %d", count);
    }
    checkasm_bench_new(reference_variance, variance, covariance, MAX_WIDTH - 1, limits, 1, got);
}

static void check_lost_info(const VifDsp *dsp)
{
    static int32_t expected[LIST_SIZE], got[LIST_SIZE];
    checkasm_declare(void, int32_t *, const int32_t *, const int32_t *, const int32_t *, int,
                     double);

    if (!checkasm_check_func(dsp->lost_info, "vif_lost_info"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = test_width(i, 1) - 1;

        for (int j = 0; j < count + VIF_LIST_SLACK; j++)
            random_moments(j);
        checkasm_call_ref(expected, reference_variance, variance, covariance, count, 1 + i % 2);
        checkasm_call_new(got, reference_variance, variance, covariance, count, 1 + i % 2);
        if (memcmp(expected, got, count * sizeof(*got)) != 0)
            checkasm_fail_func("count %d", count);
    }
    checkasm_bench_new(got, reference_variance, variance, covariance, MAX_WIDTH - 1, 100);
}

void check_vif(void)
{
    const VifDsp *dsp = DSP_FOR_LEVEL(fovea_vif_dsp, tested_level());

    check_moments(dsp, 0, 1);
    for (int scale = 0; scale < VIF_SCALES; scale++)
        check_moments(dsp, scale, 0);
    checkasm_report("moments");
    check_reference_info(dsp);
    check_distorted_info(dsp);
    check_lost_info(dsp);
    checkasm_report("information");
}
