/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/hdr/ictcp.h"

#include "image/color.h"
#include "tests.h"

enum {
    SIZE = MAX_WIDTH + RESAMPLE_SLACK
};

/* The ranges take the curves for bright tiles, those for dark tiles, and the tables. */
static void fill_samples(int16_t (*rows)[SIZE], int index)
{
    static const struct {
        int least, most, chroma;
    } ranges[] = { { -32768, 32767, 32767 },
                   { -32768, -20000, 500 },
                   { -15000, 15000, 2000 },
                   { -28700, -28000, 0 },
                   { 20000, 26000, 200 } };
    const int kind = (index + 3) % COUNT_OF(ranges);

    for (int x = 0; x < SIZE; x++) {
        rows[0][x] = (int16_t)random_in(ranges[kind].least, ranges[kind].most);
        for (int c = 1; c < PLANES; c++)
            rows[c][x] = (int16_t)random_in(-ranges[kind].chroma, ranges[kind].chroma);
    }
}

static void check_convert(const IctcpDsp *dsp, int transfer, const char *name)
{
    static int16_t in[PLANES][SIZE], expected[PLANES][SIZE], got[PLANES][SIZE];
    static IctcpColors colors;
    const int16_t *const rows[] = { in[0], in[1], in[2] };
    int16_t *const expected_rows[] = { expected[0], expected[1], expected[2] };
    int16_t *const got_rows[] = { got[0], got[1], got[2] };
    Prefetcher prefetcher = { .count = 0 };
    checkasm_declare(void, int16_t *const *, const int16_t *const *, const IctcpColors *, int,
                     Prefetcher *);

    if (!checkasm_check_func(dsp->convert, "ictcp_from_%s", name))
        return;
    fovea_ictcp_colors(
        &colors, &(FoveaPicture){ .depth = 10,
                                  .layout = FOVEA_LAYOUT_PLANAR,
                                  .color = { MATRIX_BT2020, transfer, PRIMARIES_BT2020, 0 } });
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        fill_samples(in, i);
        checkasm_call_ref(expected_rows, rows, &colors, width, &prefetcher);
        checkasm_call_new(got_rows, rows, &colors, width, &prefetcher);
        checkasm_check2d(int16_t, expected[0], sizeof(*expected), got[0], sizeof(*got), width,
                         PLANES, "rows");
    }
    checkasm_bench_new(got_rows, rows, &colors, MAX_WIDTH, &prefetcher);
}

void check_ictcp(void)
{
    const IctcpDsp *dsp = DSP_FOR_LEVEL(fovea_ictcp_dsp, tested_level());

    check_convert(dsp, TRANSFER_PQ, "pq");
    check_convert(dsp, TRANSFER_HLG, "hlg");
    check_convert(dsp, TRANSFER_BT709, "bt709");
    checkasm_report("convert");
}
