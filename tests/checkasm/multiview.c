/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "depth/multiview/multiview_dsp.h"
#include "tests.h"

enum {
    SIDE = 160,
    PITCH = SIDE + MV_PADDING,
    ROUNDS = 4
};

static MvBlock expected, got;
static uint16_t values[(SIDE + 1) * PITCH];
static uint32_t colors[(SIDE + 1) * PITCH];

/* Returns a warp that leaves the neighbour's picture on one side. The last round is for timing. */
static MvWarp prepare_round(int round, int scale, int is_weighted)
{
    const int lowest = scale == MV_COARSE ? MV_MID_VALUE - MV_MAX_DETAIL : 0,
              highest = round % 2 ? 2 * MV_MID_VALUE - 1 - lowest : lowest + 40,
              is_last = round == ROUNDS - 1;
    MvBlock *b = &expected;

    b->width = is_last ? MV_BLOCK_WIDTH : random_in(1, MV_BLOCK_WIDTH);
    b->height = is_last && !is_weighted ? MV_BLOCK_HEIGHT : random_in(1, 4);
    b->radius = mv_radius(scale, is_weighted);
    b->scale = scale;
    for (int i = 0; i < COUNT_OF(values); i++) {
        values[i] = (uint16_t)random_in(lowest, highest);
        colors[i] = checkasm_rand_uint32() & 0x070f1f;
    }
    for (int y = 0; y < MV_BLOCK_ROWS; y++) {
        b->ys[y] = (float)y;
        fill_floats(b->levels[y], MV_BLOCK_PITCH, 0, 3);
        fill_floats(b->steps[y], MV_BLOCK_PITCH, 0.5F, 1.5F);
        for (int x = 0; x < MV_BLOCK_PITCH; x++) {
            b->xs[x] = (float)x;
            b->ref[y][x] = values[y * PITCH + x] - MV_MID_VALUE;
            b->ref_colors[y][x] = (int32_t)colors[y * PITCH + x];
            for (int i = 0; i < MV_STEPS; i++)
                b->tallies[i][y][x] = random_in(0, 3) << 20 | random_in(0, 3 << 14);
        }
    }
    got = expected;
    return (MvWarp){ { 1, 0.01F, -9, 0.01F, 1, 0, 1e-4F, 0, 1 },
                     { 0.7F, 0.1F, 1e-3F },
                     { SIDE, SIDE, PITCH } };
}

static void compare_tallies(void)
{
    for (int y = 0; y < got.height; y++)
        if (memcmp(expected.tallies[1][y], got.tallies[1][y], got.width * sizeof(int32_t)) != 0)
            checkasm_fail_func("row %d of %dx%d", y, got.width, got.height);
}

/* This also tests `prepare`, whose results affect the votes. */
static void check_vote(const MultiviewDsp *dsp, int scale, int is_weighted)
{
    const MvPicture other = { { SIDE, SIDE, PITCH }, values, is_weighted ? colors : NULL };
    MvWarp warp;
    checkasm_declare(void, MvBlock *, const MvWarp *, const MvPicture *, int, int);

    if (!checkasm_check_func(dsp->vote, "multiview_vote_%s_%s",
                             scale == MV_FINE ? "fine" : "coarse",
                             is_weighted ? "weighted" : "plain"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        warp = prepare_round(i, scale, is_weighted);
        fovea_multiview_dsp_c.prepare(&expected, is_weighted);
        dsp->prepare(&got, is_weighted);
        checkasm_call_ref(&expected, &warp, &other, 8, 1);
        checkasm_call_new(&got, &warp, &other, 8, 1);
        compare_tallies();
    }
    warp.matrix[8] = -1; /* nothing is visible, so the tallies do not overflow */
    checkasm_bench_new(&got, &warp, &other, 8, 1);
}

static void check_cost(const MultiviewDsp *dsp)
{
    checkasm_declare(void, MvBlock *, int);

    if (!checkasm_check_func(dsp->cost, "multiview_cost"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        prepare_round(i, MV_COARSE, 0);
        checkasm_call_ref(&expected, 1);
        checkasm_call_new(&got, 1);
        compare_tallies();
    }
    checkasm_bench_new(&got, 1);
}

static void check_peak(const MultiviewDsp *dsp)
{
    typedef float Row[MV_BLOCK_PITCH];
    Row wanted[3], found[3];
    checkasm_declare(void, Row *, const MvBlock *, int);

    if (!checkasm_check_func(dsp->peak, "multiview_peak"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        prepare_round(i, MV_FINE, 0);
        checkasm_call_ref(wanted, &got, 0);
        checkasm_call_new(found, &got, 0);
        for (int row = 0; row < COUNT_OF(found); row++)
            compare_floats(wanted[row], found[row], got.width);
    }
    checkasm_bench_new(found, &got, 0);
}

static void check_descend(const MultiviewDsp *dsp)
{
    static TestRow in[5], wanted, found;
    const float *const rows[] = { in[0].at, in[1].at, in[2].at };
    checkasm_declare(void, float *, const float *const *, const float *, const float *, int);

    if (!checkasm_check_func(dsp->descend, "multiview_descend"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        fill_rows(in, COUNT_OF(in), 0, 9);
        checkasm_call_ref(wanted.at, rows, i % 2 ? in[3].at : NULL, in[4].at, width);
        checkasm_call_new(found.at, rows, i % 2 ? in[3].at : NULL, in[4].at, width);
        compare_floats(wanted.at, found.at, width);
    }
    checkasm_bench_new(found.at, rows, in[3].at, in[4].at, MAX_WIDTH);
}

void check_multiview(void)
{
    const MultiviewDsp *dsp = DSP_FOR_LEVEL(fovea_multiview_dsp, tested_level());

    for (int i = 0; i < 2 * MV_SCALES; i++)
        check_vote(dsp, i % MV_SCALES, i / MV_SCALES);
    check_cost(dsp);
    check_peak(dsp);
    check_descend(dsp);
    checkasm_report("multiview");
}
