/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests semi-global matching against a naive implementation of its recurrence. */
#include <stdlib.h>

#include "depth/sgm/sgm.h"
#include "unit.h"

enum {
    MAX_WIDTH = 70,
    MAX_HEIGHT = 40,
    MAX_LABELS = 300
};

static uint8_t costs[MAX_HEIGHT][MAX_WIDTH][MAX_LABELS];
static int totals[MAX_HEIGHT][MAX_WIDTH][MAX_LABELS];
static uint16_t guide[MAX_HEIGHT][MAX_WIDTH];

static void copy_costs(const void *shape, uint8_t *out, int stride, int y, int begin, int end)
{
    for (int x = begin; x < end; x++)
        for (int i = 0; i < stride; i++)
            *out++ = i < ((const SgmShape *)shape)->labels ? costs[y][x][i] : SGM_MAX;
}

static void add_path(const SgmShape *s, int x, int y, int dx, int dy)
{
    int path[MAX_LABELS] = { 0 }, next[MAX_LABELS];

    for (int i = 0; i < s->labels; i++)
        path[i] = costs[y][x][i];
    for (x += dx, y += dy; x >= 0 && x < s->width && y >= 0 && y < s->height; x += dx, y += dy) {
        const int p2 = sgm_adaptive_p2(s->penalties, abs(guide[y][x] - guide[y - dy][x - dx]));
        int minimum = path[0];

        for (int i = 0; i < s->labels; i++)
            minimum = MIN(minimum, path[i]);
        for (int i = 0; i < s->labels; i++) {
            int best = MIN(path[i], minimum + p2);

            for (int j = MAX(i - 1, 0); j <= MIN(i + 1, s->labels - 1); j++)
                best = MIN(best, path[j] + s->penalties.p1);
            totals[y][x][i] += best - minimum;
            next[i] = costs[y][x][i] + best - minimum;
        }
        for (int i = 0; i < s->labels; i++)
            path[i] = next[i];
    }
}

static void make_problem(const SgmShape *s, uint32_t *state)
{
    for (int y = 0; y < s->height; y++) {
        for (int x = 0; x < s->width; x++) {
            guide[y][x] = (uint16_t)random_between(state, 0, x % 7 ? 9 : 255);
            for (int i = 0; i < s->labels; i++) {
                costs[y][x][i] =
                    (uint8_t)random_between(state, 0, i == (x / 9 * 37 + y) % s->labels ? 20 : 80);
                totals[y][x][i] = SGM_COST_WEIGHT * costs[y][x][i];
            }
        }
    }
    for (int y = 0; y < s->height; y++) {
        add_path(s, 0, y, 1, 0);
        add_path(s, s->width - 1, y, -1, 0);
    }
    for (int x = 0; x < s->width; x++) {
        add_path(s, x, s->height - 1, 0, -1);
        if (s->has_down_path)
            add_path(s, x, 0, 0, 1);
    }
}

static void check_choice(uint32_t choice, const int *sums, int labels)
{
    int label = 0, second_best = SGM_MAX;

    for (int i = 0; i < labels; i++)
        label = MIN(sums[i], SGM_MAX) < MIN(sums[label], SGM_MAX) ? i : label;
    for (int i = 0; i < labels; i++)
        second_best = abs(i - label) > 1 ? MIN(second_best, sums[i]) : second_best;
    assert_int_equal(sgm_label(choice), label);
    assert_int_equal(sgm_best(choice), MIN(sums[label], SGM_MAX));
    assert_int_equal(sgm_second_best(choice), second_best);
}

static void sgm_follows_the_recurrence(void **unused)
{
    static uint32_t choices[MAX_HEIGHT][MAX_WIDTH];
    uint32_t state = 1;

    for (int round = 0; round < 24; round++) {
        const FoveaCpuLevel level = FOVEA_CPU_C + round % 4;
        SgmShape s = { .pitch = MAX_WIDTH,
                       .penalties = { 10, 100 },
                       .has_down_path = round % 3 > 0 };
        Arena arena = { .blocks = NULL };
        SliceThreads team;

        s.width = random_between(&state, 1, MAX_WIDTH);
        s.height = random_between(&state, 1, MAX_HEIGHT);
        s.labels = random_between(&state, 1, MAX_LABELS);
        make_problem(&s, &state);
        assert_true(fovea_slice_threads_start(&team, 1 + round % 5));
        fovea_sgm_run(
            fovea_sgm_new(&s, fovea_cpu_supported(level) ? level : FOVEA_CPU_C, &team, &arena),
            *choices, *guide, copy_costs, &s);
        for (int i = 0; i < s.width * s.height; i++)
            check_choice(choices[i / s.width][i % s.width], totals[i / s.width][i % s.width],
                         s.labels);
        fovea_slice_threads_stop(&team);
        fovea_arena_free(&arena);
    }
}

static void subpixel_fit_finds_the_minimum(void **unused)
{
    for (int tip = 1 - SGM_LEVELS / 2; tip <= SGM_LEVELS / 2; tip++) {
        const uint32_t choice = sgm_choice(5, 1, 30 + 4 * (SGM_LEVELS + tip), 30 + 4 * abs(tip),
                                           30 + 4 * (SGM_LEVELS - tip), 0);

        assert_int_equal(sgm_level(choice), 5 * SGM_LEVELS + tip);
    }
}

int test_sgm(void)
{
    const struct CMUnitTest sgm[] = {
        cmocka_unit_test(sgm_follows_the_recurrence),
        cmocka_unit_test(subpixel_fit_finds_the_minimum),
    };

    return cmocka_run_group_tests(sgm, NULL, NULL);
}
