/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/adm/adm_dsp.h"
#include "tests.h"

/* The largest magnitudes that a picture can give. */
enum {
    SCALE0_LIMIT = 22930,
    COARSE_LIMIT = 2103000000,
    COLUMN_LIMIT = 1257000000, /* between the two passes */
};

enum {
    ROWS = 16,
    ROW_SIZE = 2 * MAX_WIDTH + 4 * ADM_SLACK,
    ROUNDS = 4 * WIDTH_COUNT,
};

/* Three sets of rows: the input, and the outputs of the reference and the tested kernel. */
enum {
    IN,
    EXPECTED,
    GOT
};
static _Alignas(FOVEA_ALIGNMENT) int32_t storage[3][ROWS][ROW_SIZE];

static int32_t *row(int set, int index)
{
    return storage[set][index] + 2 * ADM_SLACK;
}

static int16_t *word_row(int set, int index)
{
    return (int16_t *)row(set, index) + ROW_MARGIN;
}

/* Rows of words share the storage, and are aligned like rows of lanes. */
static int16_t *words(int set, int index)
{
    return (int16_t *)row(set, index);
}

static AdmSplit split(int set, int first)
{
    return (AdmSplit){ words(set, first), words(set, first + 1) };
}

static AdmDetail16 detail16(int set, int first)
{
    return (AdmDetail16){ { words(set, first), words(set, first + 1), words(set, first + 2) } };
}

static AdmWeighted16 weighted16(int set, int first)
{
    return (AdmWeighted16){ detail16(set, first), (uint16_t *)words(set, first + 3),
                            (uint16_t *)words(set, first + 4) };
}

static AdmDetail detail(int set, int first)
{
    return (AdmDetail){ { row(set, first), row(set, first + 1), row(set, first + 2) } };
}

static AdmWeighted weighted(int set, int first)
{
    return (AdmWeighted){ detail(set, first), row(set, first + 3), row(set, first + 4) };
}

/* The last round uses the full width, for benchmarking. */
static AdmRange random_range(int round)
{
    const int width = test_width(round % WIDTH_COUNT, 1);
    const int begin = random_in(0, MIN(MAX_WIDTH - width, 40));

    return (AdmRange){ begin, begin + width };
}

/* Returns a value of any magnitude up to the limit. The limit, 0 and powers of two are frequent. */
static int32_t random_value(int32_t limit)
{
    const int64_t power = INT64_C(1) << random_in(0, ceil_log2(limit));
    const int64_t choices[] = { limit, 0, power + random_in(-1, 1), random_in(0, limit),
                                random_in(0, (int32_t)MIN(power, limit)) };
    const int64_t magnitude = choices[random_in(0, COUNT_OF(choices) - 1)];

    return (int32_t)(random_in(0, 1) ? MIN(magnitude, limit) : -MIN(magnitude, limit));
}

/* Fills the range and its slack, so that a kernel that counts too much is caught. */
static void fill(int first, int count, AdmRange range, int32_t limit)
{
    for (int i = first; i < first + count; i++)
        for (int x = range.begin - ADM_SLACK; x < range.end + ADM_SLACK; x++)
            row(IN, i)[x] = random_value(limit);
}

static void compare_rows(int count, AdmRange range)
{
    checkasm_check2d(int32_t, row(EXPECTED, 0) + range.begin, sizeof(storage[0][0]),
                     row(GOT, 0) + range.begin, sizeof(storage[0][0]), range.end - range.begin,
                     count, "rows");
}

static void compare_words(int first, int count, AdmRange range)
{
    checkasm_check2d(int16_t, words(EXPECTED, first) + range.begin, sizeof(storage[0][0]),
                     words(GOT, first) + range.begin, sizeof(storage[0][0]),
                     range.end - range.begin, count, "words");
}

/* Copies input rows of lanes to rows of words, from row `to` on. */
static void narrow(int to, int count, AdmRange range)
{
    for (int i = 0; i < count; i++)
        for (int x = range.begin - ADM_SLACK; x < range.end + ADM_SLACK; x++)
            words(IN, to + i)[x] = (int16_t)row(IN, i)[x];
}

static void fill_split(const AdmSplit *rows, int count, AdmRange range, int32_t limit)
{
    for (int i = 0; i < count; i++) {
        for (int x = range.begin - ADM_SLACK; x < range.end + ADM_SLACK; x++) {
            const int32_t value = random_value(limit);

            rows[i].low[x] = (int16_t)value;
            rows[i].high[x] = (int16_t)round_shift(value, 16);
        }
    }
}

static void compare_sums(const uint64_t *expected, const uint64_t *got, AdmRange range)
{
    if (memcmp(expected, got, ADM_BANDS * sizeof(*got)) != 0)
        checkasm_fail_func("columns %d to %d", range.begin, range.end);
}

static void fill_words(int count, int end, int limit)
{
    for (int i = 0; i < count; i++) {
        for (int x = -ROW_MARGIN; x < end + ADM_SLACK; x++) {
            const int32_t value = random_value(limit);
            word_row(IN, i)[x] = (int16_t)MIN(value, INT16_MAX);
        }
    }
}

static void check_picture_vertical(const AdmDsp *dsp)
{
    const int16_t *rows[] = { word_row(IN, 0), word_row(IN, 1), word_row(IN, 2), word_row(IN, 3) };
    AdmRange range;
    checkasm_declare(void, int16_t *, int16_t *, const int16_t *const *, AdmRange);

    if (!checkasm_check_func(dsp->picture_vertical, "adm_picture_vertical"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        fill_words(ADM_TAPS, range.end, SAMPLE_CENTRE);
        const int bands = i % 4 == 1 ? 1 : 2;

        checkasm_call_ref(word_row(EXPECTED, 0), bands == 2 ? word_row(EXPECTED, 1) : NULL, rows,
                          range);
        checkasm_call_new(word_row(GOT, 0), bands == 2 ? word_row(GOT, 1) : NULL, rows, range);
        checkasm_check2d(int16_t, word_row(EXPECTED, 0) + range.begin, sizeof(storage[0][0]),
                         word_row(GOT, 0) + range.begin, sizeof(storage[0][0]),
                         range.end - range.begin, bands, "rows");
    }
    checkasm_bench_new(word_row(GOT, 0), word_row(GOT, 1), rows, range);
}

static void check_picture_horizontal(const AdmDsp *dsp)
{
    const AdmDetail16 expected = detail16(EXPECTED, 1), got = detail16(GOT, 1);
    AdmRange range;
    checkasm_declare(void, int16_t *, const AdmDetail16 *, const int16_t *, const int16_t *,
                     AdmRange);

    if (!checkasm_check_func(dsp->picture_horizontal, "adm_picture_horizontal"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        fill_words(2, 2 * range.end, 27411);
        const int16_t *high = i % 4 == 1 ? NULL : word_row(IN, 1);

        checkasm_call_ref(words(EXPECTED, 0), &expected, word_row(IN, 0), high, range);
        checkasm_call_new(words(GOT, 0), &got, word_row(IN, 0), high, range);
        compare_words(0, high ? 4 : 1, range);
    }
    checkasm_bench_new(words(GOT, 0), &got, word_row(IN, 0), word_row(IN, 1), range);
}

static void check_band_vertical(const AdmDsp *dsp)
{
    const AdmSplit rows[] = { split(IN, 0), split(IN, 2), split(IN, 4), split(IN, 6) };
    const AdmSplit expected[] = { split(EXPECTED, 0), split(EXPECTED, 2) };
    const AdmSplit got[] = { split(GOT, 0), split(GOT, 2) };
    AdmRange range;
    checkasm_declare(void, const AdmSplit *, const AdmSplit *, int, AdmRange);

    if (!checkasm_check_func(dsp->band_vertical, "adm_band_vertical"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int shift = 16 * random_in(0, 1);

        range = random_range(i);
        fill_split(rows, ADM_TAPS, range, shift ? COARSE_LIMIT : SCALE0_LIMIT);
        checkasm_call_ref(expected, rows, shift, range);
        checkasm_call_new(got, rows, shift, range);
        compare_words(0, 4, range);
    }
    checkasm_bench_new(got, rows, 16, range);
}

static void check_band_horizontal(const AdmDsp *dsp)
{
    const AdmSplit in[] = { split(IN, 0), split(IN, 2) };
    const AdmSplit expected_approx = split(EXPECTED, 3), got_approx = split(GOT, 3);
    const AdmDetail expected = detail(EXPECTED, 0), got = detail(GOT, 0);
    AdmRange range;
    checkasm_declare(void, const AdmSplit *, const AdmDetail *, const AdmSplit *, int, AdmRange);

    if (!checkasm_check_func(dsp->band_horizontal, "adm_band_horizontal"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int shift = random_in(15, 16);

        range = random_range(i);
        fill_split(in, 2, (AdmRange){ 0, 2 * range.end },
                   shift == 15 ? COLUMN_LIMIT : COARSE_LIMIT);
        checkasm_call_ref(&expected_approx, &expected, in, shift, range);
        checkasm_call_new(&got_approx, &got, in, shift, range);
        compare_rows(3, range);
        compare_words(3, 2, range);
    }
    checkasm_bench_new(&got_approx, &got, in, 16, range);
}

/*
 * Fills rows 0 to 2 with the reference's detail, and rows 3 to 5 with the distorted detail, which
 * is often rotated by about 1 degree.
 */
static void fill_details(AdmRange range, int32_t limit)
{
    fill(0, 2 * ADM_BANDS, range, limit);
    for (int x = range.begin; x < range.end; x++) {
        const double angle = (1 + (checkasm_randf() - 0.5) / (1 << random_in(0, 14))) * M_PI / 180;
        const double gain = random_in(0, 1) ? 1 : 2 * checkasm_randf();
        const double h = row(IN, ADM_H)[x] * gain, v = row(IN, ADM_V)[x] * gain;
        const double turned[] = { h * cos(angle) - v * sin(angle), h * sin(angle) + v * cos(angle),
                                  row(IN, ADM_D)[x] * gain };

        for (int b = 0; x % 3 && b < ADM_BANDS; b++)
            row(IN, ADM_BANDS + b)[x] = (int32_t)CLAMP(turned[b], -limit, limit);
    }
}

static void check_match(const AdmDsp *dsp)
{
    static const int32_t limits[] = { 16383, SCALE0_LIMIT, 1 << 22, COARSE_LIMIT };
    const AdmDetail reference = detail(IN, 0);
    const AdmMatch expected = { detail(IN, 3), detail(EXPECTED, 0), row(EXPECTED, 3) };
    const AdmMatch got = { detail(IN, 3), detail(GOT, 0), row(GOT, 3) };
    AdmRange range;
    checkasm_declare(void, const AdmMatch *, const AdmDetail *, AdmRange);

    if (!checkasm_check_func(dsp->match, "adm_match"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        fill_details(range, limits[i / WIDTH_COUNT]);
        checkasm_call_ref(&expected, &reference, range);
        checkasm_call_new(&got, &reference, range);
        compare_rows(4, range);
    }
    checkasm_bench_new(&got, &reference, range);
}

static AdmWeights random_weights(int round, int scale)
{
    static const double gain_limits[] = { 100, 1, 1.2, 7, 2 };
    static const int32_t largest_factors[2][ADM_BANDS] = { { 36453, 36453, 49417 },
                                                           { 343597383, 343597383, 343597383 } };
    AdmWeights weights = { .gain_limit = gain_limits[round % COUNT_OF(gain_limits)],
                           .parts = random_in(1, ADM_PARTS) };

    for (int b = 0; b < ADM_BANDS; b++)
        weights.factor[b] =
            random_in(0, 1) ? largest_factors[scale][b] : random_in(1, largest_factors[scale][b]);
    return weights;
}

static void check_weigh(const AdmDsp *dsp)
{
    const AdmDetail reference = detail(IN, 0);
    const AdmMatch match = { detail(IN, 3), detail(IN, 6), row(IN, 9) };
    const AdmWeighted expected[ADM_PARTS] = { weighted(EXPECTED, 0), weighted(EXPECTED, 5) };
    const AdmWeighted got[ADM_PARTS] = { weighted(GOT, 0), weighted(GOT, 5) };
    AdmWeights weights;
    AdmRange range;
    checkasm_declare(void, const AdmWeighted *, const AdmMatch *, const AdmWeights *, AdmRange);

    if (!checkasm_check_func(dsp->weigh, "adm_weigh"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        weights = random_weights(i, 1);
        /* The coarsest scale has the largest factors, but half the range at most. */
        fill_details(range, COARSE_LIMIT / 2);
        fovea_adm_dsp_c.match(&match, &reference, range);
        checkasm_call_ref(expected, &match, &weights, range);
        checkasm_call_new(got, &match, &weights, range);
        compare_rows(5 * weights.parts, range);
    }
    checkasm_bench_new(got, &match, &weights, range);
}

static void check_weigh16(const AdmDsp *dsp)
{
    const AdmDetail16 reference = detail16(IN, 6), distorted = detail16(IN, 9);
    const AdmWeighted16 expected[ADM_PARTS] = { weighted16(EXPECTED, 0), weighted16(EXPECTED, 5) };
    const AdmWeighted16 got[ADM_PARTS] = { weighted16(GOT, 0), weighted16(GOT, 5) };
    AdmWeights weights;
    AdmRange range;
    checkasm_declare(void, const AdmWeighted16 *, const AdmDetail16 *, const AdmDetail16 *,
                     const AdmWeights *, AdmRange);

    if (!checkasm_check_func(dsp->weigh16, "adm_weigh16"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        weights = random_weights(i, 0);
        /* Larger values take another path. */
        fill_details(range, i % 2 ? 16383 : SCALE0_LIMIT);
        narrow(6, 2 * ADM_BANDS, range);
        checkasm_call_ref(expected, &reference, &distorted, &weights, range);
        checkasm_call_new(got, &reference, &distorted, &weights, range);
        compare_words(0, 5 * weights.parts, range);
    }
    checkasm_bench_new(got, &reference, &distorted, &weights, range);
}

static AdmCube random_cube(int square_shift)
{
    return (AdmCube){ UINT64_C(1) << (square_shift - random_in(0, 1)), square_shift,
                      random_in(1, 13) };
}

static void check_masked_energy(const AdmDsp *dsp)
{
    const AdmWeighted rows[] = { weighted(IN, 0), weighted(IN, 5), weighted(IN, 10) };
    const AdmWeighted *around[] = { &rows[0], &rows[1], &rows[2] };
    const AdmCube cubes[] = { random_cube(30), random_cube(30), random_cube(30) };
    uint64_t expected[ADM_BANDS], got[ADM_BANDS];
    AdmRange range;
    checkasm_declare(void, uint64_t *, const AdmWeighted *const *, const AdmCube *, AdmRange);

    if (!checkasm_check_func(dsp->masked_energy, "adm_masked_energy"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        fill(0, 15, range, 170000000 >> random_in(0, 15));
        fill(5, ADM_BANDS, range, 1930000000);
        /* Nothing is negative, but for the small offsets of the spreads. */
        for (int r = 0; r < 15; r++)
            for (int x = range.begin - ADM_SLACK; x < range.end + ADM_SLACK; x++)
                row(IN, r)[x] = abs(row(IN, r)[x]) - (r % 5 == 3 ? 3 : 0);
        checkasm_call_ref(expected, around, cubes, range);
        checkasm_call_new(got, around, cubes, range);
        compare_sums(expected, got, range);
    }
    checkasm_bench_new(got, around, cubes, range);
}

static void check_masked_energy16(const AdmDsp *dsp)
{
    const AdmWeighted16 rows[] = { weighted16(IN, 0), weighted16(IN, 5), weighted16(IN, 10) };
    const AdmWeighted16 *around[] = { &rows[0], &rows[1], &rows[2] };
    const AdmCube cubes[] = { random_cube(29), random_cube(29), random_cube(30) };
    uint64_t expected[ADM_BANDS], got[ADM_BANDS];
    AdmWeights weights;
    AdmRange range;
    checkasm_declare(void, uint64_t *, const AdmWeighted16 *const *, const int32_t *,
                     const AdmCube *, AdmRange);

    if (!checkasm_check_func(dsp->masked_energy16, "adm_masked_energy16"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        const int limit = 64000 >> random_in(0, 15), is_full = i % 8 == 0;

        range = random_range(i);
        weights = random_weights(i, 0);
        for (int r = 0; r < 15; r++)
            for (int x = range.begin - ADM_SLACK; x < range.end + ADM_SLACK; x++)
                words(IN, r)[x] = (int16_t)(r % 5 < ADM_BANDS ? abs(random_value(SCALE0_LIMIT))
                                            : is_full         ? limit
                                                              : abs(random_value(limit)));
        checkasm_call_ref(expected, around, weights.factor, cubes, range);
        checkasm_call_new(got, around, weights.factor, cubes, range);
        compare_sums(expected, got, range);
    }
    checkasm_bench_new(got, around, weights.factor, cubes, range);
}

static void check_energy(const AdmDsp *dsp)
{
    const AdmDetail in = detail(IN, 0);
    const AdmCube cube = random_cube(31);
    uint64_t expected[ADM_BANDS], got[ADM_BANDS];
    AdmRange range;
    checkasm_declare(void, uint64_t *, const AdmDetail *, const AdmCube *, AdmRange);

    if (!checkasm_check_func(dsp->energy, "adm_energy"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        fill(0, ADM_BANDS, range, COARSE_LIMIT);
        checkasm_call_ref(expected, &in, &cube, range);
        checkasm_call_new(got, &in, &cube, range);
        compare_sums(expected, got, range);
    }
    checkasm_bench_new(got, &in, &cube, range);
}

static void check_energy16(const AdmDsp *dsp)
{
    const AdmDetail16 in = detail16(IN, ADM_BANDS);
    uint64_t expected[ADM_BANDS], got[ADM_BANDS];
    AdmRange range;
    checkasm_declare(void, uint64_t *, const AdmDetail16 *, AdmRange);

    if (!checkasm_check_func(dsp->energy16, "adm_energy16"))
        return;
    for (int i = 0; i < ROUNDS; i++) {
        range = random_range(i);
        fill(0, ADM_BANDS, range, SCALE0_LIMIT);
        narrow(ADM_BANDS, ADM_BANDS, range);
        checkasm_call_ref(expected, &in, range);
        checkasm_call_new(got, &in, range);
        compare_sums(expected, got, range);
    }
    checkasm_bench_new(got, &in, range);
}

void check_adm(void)
{
    const AdmDsp *dsp = VNNI_DSP_FOR_LEVEL(fovea_adm_dsp, tested_level());

    check_picture_vertical(dsp);
    check_picture_horizontal(dsp);
    check_band_vertical(dsp);
    check_band_horizontal(dsp);
    checkasm_report("wavelet");
    check_weigh16(dsp);
    check_masked_energy16(dsp);
    check_energy16(dsp);
    checkasm_report("scale0");
    check_match(dsp);
    check_weigh(dsp);
    check_masked_energy(dsp);
    check_energy(dsp);
    checkasm_report("energy");
}
