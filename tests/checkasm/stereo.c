/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "depth/stereo/stereo_dsp.h"
#include "tests.h"

enum {
    STRIDE = MAX_WIDTH + STEREO_PADDING,
    ROW_SIZE = STEREO_FEATURE_BYTES * STRIDE,
    MAX_LABELS = 256,
    CELLS = 64,
};

/* Two rows of each view, with a row of padding before and after. */
static uint8_t features[2][4][STEREO_FEATURE_BYTES][STRIDE];
static _Alignas(FOVEA_ALIGNMENT) uint8_t expected[CELLS * MAX_LABELS], got[CELLS * MAX_LABELS];

/* In some rounds most bits are clear, so that costs are low and cells are blank. */
static void fill_features(int round)
{
    uint8_t *bytes = (uint8_t *)features;

    checkasm_randomize(features, sizeof(features));
    for (size_t i = 0; i < sizeof(features); i++) {
        if (i / STRIDE % STEREO_FEATURE_BYTES == STEREO_LUMA)
            bytes[i] >>= 8 - STEREO_LUMA_BITS;
        else if (round % 2)
            bytes[i] = bytes[i] < 16 ? bytes[i] : 0;
    }
}

static void compare(size_t start, size_t size, int width)
{
    if (memcmp(expected + start, got + start, size) != 0)
        checkasm_fail_func("width %d", width);
}

static void check_features(const StereoDsp *dsp)
{
    const int16_t *rows[2 * STEREO_RADIUS + 1];
    checkasm_declare(void, uint8_t *, ptrdiff_t, const int16_t *const *, int, int);

    if (!checkasm_check_func(dsp->compute_features, "stereo_features"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const VideoSpec spec = random_video(test_width(i, 2 * STEREO_RADIUS), 16);
        Arena arena = { .blocks = NULL };
        RowRing ring;

        fill_ring(&ring, &arena, &spec, 0);
        ring_rows(&ring, 0, COUNT_OF(rows), rows);
        checkasm_call_ref(expected, STRIDE, rows, i % 2 ? 1 : -1, spec.width);
        checkasm_call_new(got, STRIDE, rows, i % 2 ? 1 : -1, spec.width);
        for (size_t start = 0; start < ROW_SIZE; start += STRIDE)
            compare(start, spec.width, spec.width);
        if (spec.width == MAX_WIDTH)
            checkasm_bench_new(got, STRIDE, rows, 1, spec.width);
        fovea_arena_free(&arena);
    }
}

static void check_guide(const StereoDsp *dsp)
{
    const uint8_t *upper = *features[0][1], *lower = *features[0][2];
    checkasm_declare(void, uint16_t *, const uint8_t *, const uint8_t *, ptrdiff_t, int);

    if (!checkasm_check_func(dsp->guide, "stereo_guide"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int columns = test_width(i, 2) / 2;

        fill_features(i);
        checkasm_call_ref((uint16_t *)expected, upper, lower, STRIDE, columns);
        checkasm_call_new((uint16_t *)got, upper, lower, STRIDE, columns);
        compare(0, columns * sizeof(uint16_t), columns);
    }
    checkasm_bench_new((uint16_t *)got, upper, lower, STRIDE, MAX_WIDTH / 2);
}

static void check_costs(const StereoDsp *dsp, int samples)
{
    StereoMatch m = { .ref = { *features[0][1], STRIDE }, .other = { *features[1][1], STRIDE } };
    uint32_t priors[CELLS];
    checkasm_declare(void, const void *, uint8_t *, int, int, int, int);

    if (!checkasm_check_func(dsp->costs, "stereo_costs_%d", samples))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 8), columns = ceil_shift(width, 1);
        /* The labels round up to this stride with every size of vector. */
        const int stride = width == MAX_WIDTH ? MAX_LABELS : 64 * random_in(1, MAX_LABELS / 64);
        const int labels = stride - random_in(0, 15);
        const int begin = i % 2 ? 0 : MAX(columns - CELLS, 0), count = MIN(columns, CELLS);

        m.shape = (StereoShape){ width,  1 + i % 2, columns, 1, 0, random_in(-labels, 0) + 1,
                                 labels, samples };
        for (int j = 0; j < COUNT_OF(priors); j++)
            priors[j] =
                (uint32_t)random_in(-labels, labels) << 16 | (uint16_t)random_in(-labels, labels);
        m.priors =
            (Priors){ { i % 4, MIN(columns, COUNT_OF(priors)), 1, i % 3 * samples }, priors };
        fill_features(i / 2);
        checkasm_call_ref(&m, expected, stride, 0, begin, begin + count);
        checkasm_call_new(&m, got, stride, 0, begin, begin + count);
        compare(0, (size_t)count * stride, width);
    }
    checkasm_bench_new(&m, got, MAX_LABELS, 0, MAX_LABELS, MAX_LABELS + CELLS);
}

static void check_search(const StereoDsp *dsp)
{
    const uint8_t *ref[12], *other[COUNT_OF(ref)];
    checkasm_declare(uint32_t, const uint8_t *const *, const uint8_t *const *, ptrdiff_t, int, int);

    if (!checkasm_check_func(dsp->search, "stereo_search"))
        return;
    for (int i = 0; i < COUNT_OF(ref); i++) {
        ref[i] = *features[0][i % 4] + i;
        other[i] = *features[1][i % 4] + i;
    }
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int count = test_width(i, 1);

        fill_features(i);
        const uint32_t wanted = checkasm_call_ref(ref, other, STRIDE, COUNT_OF(ref), count);
        const uint32_t found = checkasm_call_new(ref, other, STRIDE, COUNT_OF(ref), count);

        if (found != wanted)
            checkasm_fail_func("count %d", count);
    }
    checkasm_bench_new(ref, other, STRIDE, COUNT_OF(ref), MAX_WIDTH);
}

static void check_blend(const StereoDsp *dsp, int radius)
{
    static uint16_t levels[5][STRIDE], guides[5][STRIDE];
    uint16_t *const wanted[] = { (uint16_t *)expected, (uint16_t *)expected + STRIDE },
                    *const found[] = { (uint16_t *)got, (uint16_t *)got + STRIDE };
    const uint8_t *const lumas[] = { features[0][1][STEREO_LUMA], features[0][2][STEREO_LUMA] };
    CellRows cells = { .radius = radius };
    checkasm_declare(void, uint16_t *const *, const uint8_t *const *, const CellRows *, int);

    if (!checkasm_check_func(dsp->blend, "stereo_blend_%d", radius))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int columns = test_width(i, 2) / 2,
                  limit = i % 2 ? 60 : SGM_MAX_LABELS * SGM_LEVELS - 1;

        fill_features(0);
        for (int y = 0; y < COUNT_OF(levels); y++) {
            cells.levels[y] = levels[y] + radius;
            cells.guides[y] = guides[y] + radius;
            for (int x = 0; x < columns + 2 * radius; x++) {
                levels[y][x] = (uint16_t)random_in(0, limit);
                guides[y][x] =
                    (uint16_t)(i % 3 ? random_in(0, 2 * STEREO_BLANK - 1) : 4 * lumas[0][0]);
            }
        }
        checkasm_call_ref(wanted, lumas, &cells, columns);
        checkasm_call_new(found, lumas, &cells, columns);
        for (int y = 0; y < 2; y++)
            compare(y * sizeof(*levels), columns * sizeof(uint16_t[2]), columns);
    }
    checkasm_bench_new(found, lumas, &cells, MAX_WIDTH / 2);
}

enum {
    GRAY_PITCH = 2 * MAX_WIDTH + STEREO_PADDING,
    GRAY_ROWS = 5,
};

static int16_t gray[GRAY_ROWS][GRAY_PITCH];

static void check_remap(const StereoDsp *dsp)
{
    int32_t columns[2][MAX_WIDTH];
    checkasm_declare(void, int16_t *, const GrayPlane *, const int32_t *, const int32_t *);

    if (!checkasm_check_func(dsp->remap, "stereo_remap"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const GrayPlane plane = { *gray, test_width(i, 8), GRAY_ROWS, GRAY_PITCH };

        checkasm_randomize(gray, sizeof(gray));
        for (int j = 0; j < 2 * MAX_WIDTH; j++) {
            const int size = j % 2 ? plane.height : plane.width;

            columns[j % 2][j / 2] =
                MESH_STEP * (j % 37 ? random_in(-MESH_UNIT, size * MESH_UNIT) : -MESH_LIMIT);
        }
        checkasm_call_ref((int16_t *)expected, &plane, columns[0], columns[1]);
        checkasm_call_new((int16_t *)got, &plane, columns[0], columns[1]);
        compare(0, plane.width * sizeof(int16_t), plane.width);
        if (plane.width == MAX_WIDTH)
            checkasm_bench_new((int16_t *)got, &plane, columns[0], columns[1]);
    }
}

static void check_halve(const StereoDsp *dsp)
{
    checkasm_declare(void, int16_t *, const int16_t *, int, int);

    if (!checkasm_check_func(dsp->halve, "stereo_halve"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        checkasm_randomize(gray, sizeof(gray));
        checkasm_call_ref((int16_t *)expected, *gray, GRAY_PITCH, width);
        checkasm_call_new((int16_t *)got, *gray, GRAY_PITCH, width);
        compare(0, width * sizeof(int16_t), width);
    }
    checkasm_bench_new((int16_t *)got, *gray, GRAY_PITCH, MAX_WIDTH);
}

static void check_mirror(const StereoDsp *dsp)
{
    Exposure exposure = { 0, 0 };
    checkasm_declare(void, int16_t *, const int16_t *, const Exposure *, int);

    if (!checkasm_check_func(dsp->mirror, "stereo_mirror"))
        return;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const int width = test_width(i, 1);

        exposure = (Exposure){ random_in(1, 8 * EXPOSURE_UNIT), random_in(-50000, 50000) };
        checkasm_randomize(gray, sizeof(gray));
        checkasm_call_ref((int16_t *)expected, *gray, &exposure, width);
        checkasm_call_new((int16_t *)got, *gray, &exposure, width);
        compare(0, width * sizeof(int16_t), width);
    }
    checkasm_bench_new((int16_t *)got, *gray, &exposure, MAX_WIDTH);
}

void check_stereo(void)
{
    const StereoDsp *dsp = DSP_FOR_LEVEL(fovea_stereo_dsp, tested_level());

    check_features(dsp);
    check_guide(dsp);
    for (int samples = 1; samples <= 4; samples *= 2)
        check_costs(dsp, samples);
    check_search(dsp);
    check_blend(dsp, 1);
    check_blend(dsp, 2);
    check_remap(dsp);
    check_halve(dsp);
    check_mirror(dsp);
    checkasm_report("stereo");
}
