/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdlib.h>
#include <string.h>

#include "metrics/cambi/cambi.h"
#include "tests.h"

enum {
    ROW_SIZE = MAX_WIDTH + 2 * CAMBI_SLACK,
    MIN_CODE = 70, /* the values that the runs have */
    MAX_CODE = 110,
};

/* Three rows of input, and two each from the reference and the tested kernel. */
static _Alignas(FOVEA_ALIGNMENT) uint16_t storage[7][ROW_SIZE];
static uint16_t *const in[] = { storage[0] + CAMBI_SLACK, storage[1] + CAMBI_SLACK,
                                storage[2] + CAMBI_SLACK };
static uint16_t *const expected[] = { storage[3] + CAMBI_SLACK, storage[4] + CAMBI_SLACK };
static uint16_t *const got[] = { storage[5] + CAMBI_SLACK, storage[6] + CAMBI_SLACK };

/* Runs of random length. With `marks`, most of them are flat. */
static void fill_runs(uint16_t *row, int min_code, int max_code, int marks)
{
    const int longest = 1 << random_in(0, 6);

    for (int x = -CAMBI_SLACK, left = 0, value = 0; x < MAX_WIDTH + CAMBI_SLACK; x++, left--) {
        if (!left) {
            left = random_in(1, longest);
            value = random_in(min_code, max_code) | (marks && random_in(0, 3) ? CAMBI_FLAT : 0);
        }
        row[x] = value;
    }
}

/* Both outputs start equal, since some kernels update them in place. */
static void prepare(int min_code, int max_code, int marks)
{
    for (int i = 0; i < COUNT_OF(in); i++)
        fill_runs(in[i], min_code, max_code, marks);
    fill_runs(expected[0], 1, 7, 0);
    fill_runs(expected[1], 0, 1, 0);
    memcpy(storage[5], storage[3], 2 * sizeof(storage[3]));
}

static void compare(int width)
{
    for (int i = 0; i < COUNT_OF(got); i++)
        checkasm_check1d(uint16_t, expected[i], got[i], width, "row");
}

static void check_codes(const CambiDsp *dsp)
{
    const int16_t *samples = (const int16_t *)in[0];
    checkasm_declare(void, uint16_t *, const int16_t *, int);

    if (!checkasm_check_func(dsp->to_codes, "cambi_to_codes"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        prepare(i % 2 ? 0 : INT16_MAX - 64, i % 2 ? UINT16_MAX : INT16_MAX, 0);
        checkasm_call_ref(expected[0], samples, width);
        checkasm_call_new(got[0], samples, width);
        compare(width);
    }
    checkasm_bench_new(got[0], samples, MAX_WIDTH);
}

static void check_smooth_codes(const CambiDsp *dsp)
{
    const int16_t *samples = (const int16_t *)in[0];
    checkasm_declare(void, uint16_t *, uint16_t *, const int16_t *, int);

    if (!checkasm_check_func(dsp->to_smooth_codes, "cambi_to_smooth_codes"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        prepare(0, UINT16_MAX, 0);
        checkasm_call_ref(expected[1], expected[0], samples, width);
        checkasm_call_new(got[1], got[0], samples, width);
        compare(width);
    }
    checkasm_bench_new(got[1], got[0], samples, MAX_WIDTH);
}

static void check_count_zero_gradient(const CambiDsp *dsp)
{
    checkasm_declare(void, uint16_t *, uint16_t *, const uint16_t *, const uint16_t *, int);

    if (!checkasm_check_func(dsp->count_zero_gradient, "cambi_count_zero_gradient"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        prepare(CAMBI_LARGEST_CODE - 1, CAMBI_LARGEST_CODE, 0);
        checkasm_call_ref(expected[0], expected[1], in[0], in[1], width);
        checkasm_call_new(got[0], got[1], in[0], in[1], width);
        compare(width);
    }
    checkasm_bench_new(got[0], got[1], in[0], in[1], MAX_WIDTH);
}

static void check_mark_flat(const CambiDsp *dsp, int halved)
{
    checkasm_declare(void, uint16_t *, const uint16_t *, const uint16_t *, int, int, int);

    if (!checkasm_check_func(dsp->mark_flat, "cambi_mark_flat_%s", halved ? "halved" : "whole"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = ceil_shift(test_width(i, 1), halved), threshold = random_in(7, 31);

        prepare(0, CAMBI_LARGEST_CODE, 0);
        fill_runs(in[1], 0, 7, 0);
        checkasm_call_ref(expected[0], in[0], in[1], threshold, halved, count);
        checkasm_call_new(got[0], in[0], in[1], threshold, halved, count);
        compare(count);
    }
    checkasm_bench_new(got[0], in[0], in[1], 21, halved, MAX_WIDTH >> halved);
}

static void check_keep_even(const CambiDsp *dsp)
{
    checkasm_declare(void, uint16_t *, const uint16_t *, int);

    if (!checkasm_check_func(dsp->keep_even, "cambi_keep_even"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = ceil_shift(test_width(i, 1), 1);

        prepare(0, CAMBI_LARGEST_CODE, 1);
        checkasm_call_ref(expected[0], i % 2 ? in[0] : expected[0], count);
        checkasm_call_new(got[0], i % 2 ? in[0] : got[0], count);
        compare(count);
    }
    checkasm_bench_new(got[0], in[0], MAX_WIDTH / 2);
}

static void check_mode_filter(const CambiDsp *dsp)
{
    checkasm_declare(void, uint16_t *, const uint16_t *, const uint16_t *, const uint16_t *, int);

    if (!checkasm_check_func(dsp->mode_filter, "cambi_mode_filter"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        prepare(CAMBI_LARGEST_CODE - 3, CAMBI_LARGEST_CODE, 1);
        checkasm_call_ref(expected[0], in[0], in[1], in[2], width);
        checkasm_call_new(got[0], in[0], in[1], in[2], width);
        compare(width);
    }
    checkasm_bench_new(got[0], in[0], in[1], in[2], MAX_WIDTH);
}

static uint32_t run_storage[2][ROW_SIZE];

static void check_find_runs(const CambiDsp *dsp)
{
    checkasm_declare(int, uint32_t *, const uint16_t *, int, int, int);

    if (!checkasm_check_func(dsp->find_runs, "cambi_find_runs"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1),
                  min_code = i % 2 ? 0 : random_in(1, CAMBI_LARGEST_CODE - 6);

        fill_runs(in[0], MAX(min_code - 2, 0), min_code + 6, 1);
        const int count = checkasm_call_ref(run_storage[0], in[0], min_code, min_code + 4, width);
        const int got_count =
            checkasm_call_new(run_storage[1], in[0], min_code, min_code + 4, width);
        if (got_count != count)
            checkasm_fail_func("the count at width %d", width);
        checkasm_check1d(uint32_t, run_storage[0], run_storage[1], count, "runs");
    }
    checkasm_bench_new(run_storage[1], in[0], 0, CAMBI_LARGEST_CODE, MAX_WIDTH);
}

static CambiRuns random_runs(uint32_t *runs, int width)
{
    fill_runs(in[0], MIN_CODE, random_in(MIN_CODE, MAX_CODE), 1);
    return (CambiRuns){ runs, fovea_cambi_dsp_c.find_runs(runs, in[0], MIN_CODE, MAX_CODE, width) };
}

static CambiCounts new_counts(Arena *arena, int width, int radius)
{
    CambiCounts counts;

    fovea_cambi_counts_init(&counts, width, radius, MAX_CODE, CAMBI_MAX_STEPS, arena);
    if (arena->failed)
        abort();
    return counts;
}

static void check_slide(const CambiDsp *dsp)
{
    checkasm_declare(void, const CambiCounts *, const CambiRuns *, const CambiRuns *);

    if (!checkasm_check_func(dsp->slide, "cambi_slide"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1),
                  radius = i % 3 ? i % 17 : random_in(17, CAMBI_MAX_WINDOW / 2);
        Arena arena = { .blocks = NULL };
        const CambiCounts counts[] = { new_counts(&arena, width, radius),
                                       new_counts(&arena, width, radius) };
        const CambiRuns joining = random_runs(run_storage[0], width),
                        leaving = random_runs(run_storage[1], width);
        const int groups = (width + CAMBI_GROUP - 1) / CAMBI_GROUP + 2 * counts->reach;

        checkasm_call_ref(&counts[0], &joining, &leaving);
        checkasm_call_new(&counts[1], &joining, &leaving);
        if (memcmp(counts[0].lines, counts[1].lines,
                   ((groups - 1) * counts->stride + MAX_CODE + 1) * sizeof(CambiLine)) != 0)
            checkasm_fail_func("width %d, radius %d", width, radius);
        if (width == MAX_WIDTH)
            checkasm_bench_new(&counts[1], &joining, &leaving);
        fovea_arena_free(&arena);
    }
}

static void check_find_banding(const CambiDsp *dsp)
{
    static uint16_t scratch[1 + CAMBI_MAX_STEPS][ROW_SIZE];
    static TestRow expected_values, got_values;
    const CambiRuns none = { NULL, 0 };
    checkasm_declare(int, float *, const CambiCounts *, const CambiRuns *, const CambiSteps *,
                     float, uint16_t *, ptrdiff_t);

    if (!checkasm_check_func(dsp->find_banding, "cambi_find_banding"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);
        Arena arena = { .blocks = NULL };
        const CambiCounts counts = new_counts(&arena, width, random_in(0, 32));
        CambiVisibility visibility;
        CambiRuns runs = none;

        /* On this display, only some steps are visible at these codes. */
        fovea_cambi_visibility(&visibility, &(CambiDisplay){ 0, 0.06, 0.1 },
                               i % 2 ? 4 : 1 << random_in(0, 5), &arena);
        for (int y = 0; y < 9; y++) {
            runs = random_runs(run_storage[0], width);
            fovea_cambi_dsp_c.slide(&counts, &runs, &none);
        }
        const int count = checkasm_call_ref(expected_values.at, &counts, &runs, &visibility.steps,
                                            i % 3 ? 0 : -1, scratch[0], ROW_SIZE);
        const int got_count = checkasm_call_new(got_values.at, &counts, &runs, &visibility.steps,
                                                i % 3 ? 0 : -1, scratch[0], ROW_SIZE);
        if (got_count != count)
            checkasm_fail_func("the count at width %d", width);
        compare_floats(expected_values.at, got_values.at, count);
        if (width == MAX_WIDTH)
            checkasm_bench_new(got_values.at, &counts, &runs, &visibility.steps, 0, scratch[0],
                               ROW_SIZE);
        fovea_arena_free(&arena);
    }
}

static void check_sum_above(const CambiPoolDsp *dsp)
{
    static float values[20000 + CAMBI_SLACK];
    CambiTotal tallies[2];
    checkasm_declare(void, CambiTotal *, const float *, int, float);

    if (!checkasm_check_func(dsp->sum_above, "cambi_sum_above"))
        return;
    /* Large fractions, which would overflow a lane that summed too many. */
    fill_floats(values, COUNT_OF(values), 0.9F, 1);
    fill_floats(values, 1000, 0.5F, 70000);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = i ? test_width(i, 1) : COUNT_OF(values) - CAMBI_SLACK;

        checkasm_call_ref(&tallies[0], values, count, i ? values[i / 2] : 0);
        checkasm_call_new(&tallies[1], values, count, i ? values[i / 2] : 0);
        if (memcmp(&tallies[0], &tallies[1], sizeof(*tallies)) != 0)
            checkasm_fail_func("%d values", count);
    }
    checkasm_bench_new(&tallies[1], values, MAX_WIDTH, 100);
}

static void check_keep_between(const CambiPoolDsp *dsp)
{
    static TestRow lists[2];
    checkasm_declare(int, float *, int, float, float);

    if (!checkasm_check_func(dsp->keep_between, "cambi_keep_between"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = test_width(i, 1);

        fill_rows(lists, 1, 0.5F, 100);
        lists[1] = lists[0];
        const float low = MIN(lists->at[0], lists->at[count / 2]),
                    high = MAX(lists->at[0], lists->at[count / 2]);
        const int kept = checkasm_call_ref(lists[0].at, count, low, high);
        const int got_kept = checkasm_call_new(lists[1].at, count, low, high);
        if (got_kept != kept)
            checkasm_fail_func("the count of %d", count);
        compare_floats(lists[0].at, lists[1].at, kept);
    }
    checkasm_bench_new(lists[1].at, MAX_WIDTH, 0, 200);
}

void check_cambi(void)
{
    const CambiDsp *dsp = DSP_FOR_LEVEL(fovea_cambi_dsp, tested_level());
    const CambiPoolDsp *pool = DSP_FOR_LEVEL(fovea_cambi_pool_dsp, tested_level());

    check_codes(dsp);
    check_smooth_codes(dsp);
    check_count_zero_gradient(dsp);
    check_mark_flat(dsp, 0);
    check_mark_flat(dsp, 1);
    check_keep_even(dsp);
    check_mode_filter(dsp);
    checkasm_report("picture");
    check_find_runs(dsp);
    check_slide(dsp);
    check_find_banding(dsp);
    checkasm_report("banding");
    check_sum_above(pool);
    check_keep_between(pool);
    checkasm_report("pool");
}
