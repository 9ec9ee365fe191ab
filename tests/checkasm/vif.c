/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/vif/vif_dsp.h"
#include "tests.h"

enum {
    PICTURES = 3,
    ALL_RENDITIONS = (1 << (PICTURES - 1)) - 1,
    LIST_SIZE = MAX_WIDTH + VIF_LIST_SLACK,
};

/* The list entries of one position. */
typedef struct Position {
    int32_t variance[PICTURES], covariance[PICTURES], place;
} Position;

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Position));
}

static int is_measured(const VifTile *tile, int picture)
{
    return !picture || tile->renditions >> (picture - 1) & 1;
}

/* Each kernel lists positions in its own order. */
static Position *sorted_positions(const VifTile *tile, int count, Arena *arena)
{
    Position *positions = ARENA_NEW(arena, Position, count);

    for (int i = 0; i < count; i++) {
        positions[i].place = tile->positions ? tile->positions[i] : 0;
        for (int p = 0; p < PICTURES; p++) {
            positions[i].variance[p] = is_measured(tile, p) ? tile->pictures[p].variance[i] : 0;
            positions[i].covariance[p] =
                p && is_measured(tile, p) ? tile->pictures[p].covariance[i] : 0;
        }
    }
    qsort(positions, count, sizeof(*positions), by_bytes);
    return positions;
}

/* The reference kernel can be of any lower CPU level, so the scratch must suit them all. */
static VifTile with_outputs(VifTile tile, const RowRing *rings, Arena *arena)
{
    size_t scratch_size = 0;

    for (FoveaCpuLevel level = FOVEA_CPU_C; level <= tested_level(); level++)
        if (fovea_cpu_supported(level))
            scratch_size =
                MAX(scratch_size, VNNI_DSP_FOR_LEVEL(fovea_vif_dsp, level)->scratch_size(PICTURES));
    tile.scratch = fovea_arena_alloc(arena, 1, scratch_size);
    tile.pictures = ARENA_NEW(arena, VifPicture, PICTURES);
    tile.positions = rings->width < MAX_WIDTH ? ARENA_NEW(arena, int32_t, VIF_LIST_SIZE) : NULL;
    checkasm_clear(tile.scratch, scratch_size);

    for (int p = 0; p < PICTURES; p++) {
        VifPicture *picture = &tile.pictures[p];
        RowRing next;

        ring_rows(&rings[p], 0, VIF_INPUT_ROWS, picture->rows);
        fovea_ring_init(&next, arena, rings->width / 2, RING_ROWS);
        for (int y = 0; y < VIF_STRIP_ROWS / 2; y++)
            picture->halved[y] = ring_slot(&next, y);
        picture->variance = ARENA_NEW(arena, int32_t, VIF_LIST_SIZE);
        picture->covariance = ARENA_NEW(arena, int32_t, VIF_LIST_SIZE);
    }
    return tile;
}

static int same_halved(const VifTile *a, const VifTile *b, int picture)
{
    for (int y = 0; y < VIF_STRIP_ROWS / 2; y++)
        if (memcmp(a->pictures[picture].halved[y] + a->x / 2,
                   b->pictures[picture].halved[y] + a->x / 2, a->width / 2 * sizeof(int16_t)) != 0)
            return 0;
    return 1;
}

static int same_outputs(const VifTile *a, const VifTile *b, int count, Arena *arena)
{
    for (int p = 0; p < PICTURES; p++) {
        if (!is_measured(a, p))
            continue;
        if ((p || a->needs_flat_reference) &&
            a->pictures[p].flat_variance != b->pictures[p].flat_variance)
            return 0;
        if (!same_halved(a, b, p))
            return 0;
    }
    return !memcmp(sorted_positions(a, count, arena), sorted_positions(b, count, arena),
                   count * sizeof(Position));
}

/* Returns the first tile of a random strip. The last round's is a full one, for benchmarking. */
static VifTile random_strip(RowRing *rings, int round, int scale, int is_8bit, Arena *arena)
{
    const int timed = round == WIDTH_COUNT - 1;
    VideoSpec spec = { .width = test_width(round, 2),
                       .depth = is_8bit ? 8 : 16,
                       .pattern = timed || round & 1 ? PATTERN_SCENE : round / 2 % PATTERN_COUNT,
                       .seed = checkasm_rand_uint32() };

    for (int p = 0; p < PICTURES; p++) {
        spec.damage = p ? random_in(0, DAMAGE_COUNT - 1) : DAMAGE_NONE;
        fill_ring(&rings[p], arena, &spec, round);
    }
    return (VifTile){ .width = MIN(spec.width, VIF_TILE_COLUMNS),
                      .height = timed ? VIF_STRIP_ROWS : random_in(1, VIF_STRIP_ROWS),
                      .scale = scale,
                      .is_8bit = is_8bit,
                      .renditions = ALL_RENDITIONS };
}

/* Moves both to the tile at x, and picks the renditions to measure there. */
static void move_to(VifTile *a, VifTile *b, int x, int width)
{
    const uint64_t renditions =
        width == MAX_WIDTH || random_in(0, 1) ? ALL_RENDITIONS : random_in(0, ALL_RENDITIONS);

    a->continues = b->continues = x && !(renditions & ~a->renditions);
    a->renditions = b->renditions = renditions;
    a->needs_flat_reference = b->needs_flat_reference = width < MAX_WIDTH && random_in(0, 1);
    a->x = b->x = x;
    a->width = b->width = MIN(width - x, VIF_TILE_COLUMNS);
}

static void check_moments(const VifDsp *dsp, int scale, int is_8bit)
{
    checkasm_declare(int, const VifTile *);

    if (!checkasm_check_func(dsp->moments, "vif_moments_scale%d%s", scale, is_8bit ? "_8bit" : ""))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        Arena arena = { .blocks = NULL };
        RowRing rings[PICTURES];
        const VifTile shape = random_strip(rings, i, scale, is_8bit, &arena);
        VifTile expected = with_outputs(shape, rings, &arena);
        VifTile got = with_outputs(shape, rings, &arena);

        for (int x = 0; x < rings->width; x += VIF_TILE_COLUMNS) {
            move_to(&expected, &got, x, rings->width);
            const int expected_count = checkasm_call_ref(&expected);
            const int count = checkasm_call_new(&got);

            if (count != expected_count || !same_outputs(&expected, &got, count, &arena))
                checkasm_fail_func("column %d of %d, round %d", x, rings->width, i);
            if (rings->width == MAX_WIDTH && x == VIF_TILE_COLUMNS)
                checkasm_bench_new(&got);
        }
        fovea_arena_free(&arena);
    }
}

static void check_halve(const VifDsp *dsp, int scale)
{
    checkasm_declare(void, const VifTile *, const VifPicture *);

    if (!checkasm_check_func(dsp->halve, "vif_halve_scale%d", scale))
        return;
    for (int i = 0; i < WIDTH_COUNT; i += 3) {
        Arena arena = { .blocks = NULL };
        RowRing rings[PICTURES];
        const VifTile shape = random_strip(rings, i, scale, 0, &arena);
        VifTile expected = with_outputs(shape, rings, &arena);
        VifTile got = with_outputs(shape, rings, &arena);

        for (int x = 0; x < rings->width; x += VIF_TILE_COLUMNS) {
            move_to(&expected, &got, x, rings->width);
            checkasm_call_ref(&expected, expected.pictures);
            checkasm_call_new(&got, got.pictures);
            if (!same_halved(&expected, &got, 0))
                checkasm_fail_func("column %d of %d, round %d", x, rings->width, i);
        }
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
    const VifDsp *dsp = VNNI_DSP_FOR_LEVEL(fovea_vif_dsp, tested_level());

    check_moments(dsp, 0, 1);
    for (int scale = 0; scale < VIF_SCALES; scale++)
        check_moments(dsp, scale, 0);
    for (int scale = 0; scale + 1 < VIF_SCALES; scale++)
        check_halve(dsp, scale);
    checkasm_report("moments");
    check_reference_info(dsp);
    check_distorted_info(dsp);
    check_lost_info(dsp);
    checkasm_report("information");
}
