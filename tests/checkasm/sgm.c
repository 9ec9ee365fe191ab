/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "depth/sgm/sgm_dsp.h"
#include "tests.h"

enum {
    POINTS = 64,
    MAX_STRIDE = 384,
    ROUNDS = 40,
    BLOCK = 64
};

typedef struct State {
    _Alignas(BLOCK) uint8_t totals[POINTS * MAX_STRIDE], paths[POINTS * MAX_STRIDE];
    uint8_t minima[POINTS];
    uint32_t choices[POINTS];
} State;

static State expected, got;
static _Alignas(BLOCK) uint8_t costs[POINTS * MAX_STRIDE], previous[POINTS * MAX_STRIDE],
    p2[POINTS + 1];

/* The last round is for timing. Returns the number of labels. */
static int prepare_round(SgmRun runs[2], int round)
{
    const int is_last = round == ROUNDS - 1, limit = round % 2 ? SGM_MAX : 60;
    const int labels = is_last ? 128 : random_in(1, MAX_STRIDE), stride = ALIGN_UP(labels, BLOCK);

    memset(expected.minima, SGM_MAX, POINTS);
    for (int i = 0; i < POINTS * stride; i++) {
        const int is_label = i % stride < labels;

        costs[i] = (uint8_t)(is_label ? random_in(0, limit) : SGM_MAX);
        previous[i] = expected.totals[i] = (uint8_t)(is_label ? random_in(0, limit) : SGM_MAX);
        expected.paths[i] = (uint8_t)(is_label ? random_in(0, limit) : SGM_MAX);
        expected.minima[i / stride] = MIN(expected.minima[i / stride], expected.paths[i]);
    }
    for (int x = 0; x <= POINTS; x++)
        p2[x] = (uint8_t)random_in(21, SGM_MAX);
    got = expected;
    runs[0] = runs[1] = (SgmRun){
        expected.totals, costs, p2, random_in(0, 20), is_last ? POINTS : random_in(1, POINTS),
        stride
    };
    runs[1].totals = got.totals;
    return labels;
}

static void compare(int labels)
{
    if (memcmp(expected.totals, got.totals, sizeof(got.totals)) != 0 ||
        memcmp(expected.paths, got.paths, sizeof(got.paths)) != 0 ||
        memcmp(expected.minima, got.minima, sizeof(got.minima)) != 0 ||
        memcmp(expected.choices, got.choices, sizeof(got.choices)) != 0)
        checkasm_fail_func("%d labels", labels);
}

static void check_advance(const SgmDsp *dsp)
{
    SgmRun runs[2];
    checkasm_declare(void, const SgmRun *, uint8_t *, uint8_t *, const uint8_t *);

    if (!checkasm_check_func(dsp->advance, "sgm_advance"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int labels = prepare_round(runs, i);

        checkasm_call_ref(&runs[0], expected.paths, expected.minima, i % 3 ? previous : NULL);
        checkasm_call_new(&runs[1], got.paths, got.minima, i % 3 ? previous : NULL);
        compare(labels);
    }
    checkasm_bench_new(&runs[1], got.paths, got.minima, previous);
}

static void check_cross(const SgmDsp *dsp)
{
    SgmRun runs[2];
    checkasm_declare(void, const SgmRun *, uint8_t *);

    if (!checkasm_check_func(dsp->cross, "sgm_cross"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int labels = prepare_round(runs, i);

        checkasm_call_ref(&runs[0], previous);
        checkasm_call_new(&runs[1], previous);
        compare(labels);
    }
    checkasm_bench_new(&runs[1], previous);
}

static void check_choose(const SgmDsp *dsp)
{
    SgmRun runs[2];
    int labels = 0;
    checkasm_declare(void, uint32_t *, const SgmRun *, int);

    if (!checkasm_check_func(dsp->choose, "sgm_choose"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        labels = prepare_round(runs, i);
        checkasm_call_ref(expected.choices, &runs[0], labels);
        checkasm_call_new(got.choices, &runs[1], labels);
        compare(labels);
    }
    checkasm_bench_new(got.choices, &runs[1], labels);
}

void check_sgm(void)
{
    const SgmDsp *dsp = DSP_FOR_LEVEL(fovea_sgm_dsp, tested_level());

    check_advance(dsp);
    check_cross(dsp);
    check_choose(dsp);
    checkasm_report("paths");
}
