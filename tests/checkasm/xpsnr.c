/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "metrics/xpsnr/xpsnr_dsp.h"
#include "tests.h"

enum {
    MAX_SUMS = 2 * MAX_WIDTH
};

/* A strip of three frames, with rows to spare above and below it. */
typedef struct Input {
    XpsnrStrip strip;
    const int16_t *rows[XPSNR_FRAMES][RING_ROWS];
    Arena arena;
} Input;

static union {
    uint64_t errors[MAX_SUMS];
    XpsnrActivity activity[MAX_SUMS / 2];
} expected, got;

/* Activity has blocks of a multiple of 4 columns. The last input is 1080p's, for timing. */
static void make_input(Input *in, int index, int block_step)
{
    const int is_last = index == WIDTH_COUNT - 1, cell = is_last ? 1 : random_in(1, XPSNR_MAX_CELL);
    const int largest = index % 3 ? 40 : XPSNR_MAX_BLOCK;
    VideoSpec spec = random_video(test_width(index, 1), is_last ? 8 : FOVEA_MAX_DEPTH);

    fovea_arena_free(&in->arena);
    in->strip = (XpsnrStrip){ spec.width,
                              is_last ? ROW_BAND : cell * random_in(1, XPSNR_MAX_STRIP / cell),
                              is_last ? 64 : block_step * random_in(1, largest / block_step),
                              spec.depth,
                              cell,
                              is_last ? 1 : random_in(1, 2) };
    for (int t = 0; t < XPSNR_FRAMES; t++) {
        RowRing ring;

        fill_ring(&ring, &in->arena, &spec, t);
        ring_rows(&ring, 0, RING_ROWS, in->rows[t]);
    }
    memset(&expected, 0, sizeof(expected));
    memset(&got, 0, sizeof(got));
}

static void compare_sums(void)
{
    if (memcmp(expected.errors, got.errors, sizeof(got.errors)) != 0)
        checkasm_fail_func("the sums differ");
}

static void check_error(const XpsnrDsp *dsp, Input *in)
{
    checkasm_declare(void, uint64_t *, const int16_t *const *, const int16_t *const *,
                     const XpsnrStrip *);

    if (!checkasm_check_func(dsp->error, "xpsnr_error"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        make_input(in, i, 1);
        checkasm_call_ref(expected.errors, in->rows[0], in->rows[1], &in->strip);
        checkasm_call_new(got.errors, in->rows[0], in->rows[1], &in->strip);
        compare_sums();
    }
    checkasm_bench_new(got.errors, in->rows[0], in->rows[1], &in->strip);
}

static void check_spatial(const XpsnrDsp *dsp, Input *in)
{
    checkasm_declare(void, XpsnrActivity *, const int16_t *const *, const XpsnrStrip *);

    if (!checkasm_check_func(dsp->spatial, "xpsnr_spatial"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        make_input(in, i, 4);
        checkasm_call_ref(expected.activity, in->rows[0], &in->strip);
        checkasm_call_new(got.activity, in->rows[0], &in->strip);
        compare_sums();
    }
    checkasm_bench_new(got.activity, in->rows[0], &in->strip);
}

static void check_temporal(const XpsnrDsp *dsp, Input *in)
{
    const int16_t *const *const frames[] = { in->rows[0], in->rows[1], in->rows[2] };
    checkasm_declare(void, XpsnrActivity *, const int16_t *const *const *, const XpsnrStrip *);

    if (!checkasm_check_func(dsp->temporal, "xpsnr_temporal"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        make_input(in, i, 4);
        checkasm_call_ref(expected.activity, frames, &in->strip);
        checkasm_call_new(got.activity, frames, &in->strip);
        compare_sums();
    }
    checkasm_bench_new(got.activity, frames, &in->strip);
}

void check_xpsnr(void)
{
    const XpsnrDsp *dsp = VNNI_DSP_FOR_LEVEL(fovea_xpsnr_dsp, tested_level());
    Input in = { .arena.blocks = NULL };

    check_error(dsp, &in);
    check_spatial(dsp, &in);
    check_temporal(dsp, &in);
    checkasm_report("blocks");
    fovea_arena_free(&in.arena);
}
