/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metrics/float_adm/float_adm_dsp.h"
#include "tests.h"

enum {
    PART_ROWS = ADM_BANDS + 1
};

static const AdmRange whole_row = { 0, MAX_WIDTH / 2 };

static AdmRange random_range(int index)
{
    const int end = test_width(index, 2) / 2;

    return (AdmRange){ random_in(0, end - 1), end };
}

static void compare_in_range(const TestRow *expected, const TestRow *got, int rows, AdmRange range)
{
    for (int i = 0; i < rows; i++)
        compare_floats(expected[i].at + range.begin, got[i].at + range.begin,
                       range.end - range.begin);
}

static FloatDetail detail_of(TestRow *rows)
{
    return (FloatDetail){ { rows[0].at, rows[1].at, rows[2].at } };
}

static void check_vertical(const FloatAdmDsp *dsp)
{
    static TestRow in[ADM_TAPS], expected[2], got[2];
    const float *const rows[] = { in[0].at, in[1].at, in[2].at, in[3].at };
    checkasm_declare(void, float *, float *, const float *const *, AdmRange);

    if (!checkasm_check_func(dsp->vertical, "float_vertical"))
        return;
    fill_rows(in, ADM_TAPS, -128, 128);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const AdmRange range = random_range(i);

        checkasm_call_ref(expected[0].at, expected[1].at, rows, range);
        checkasm_call_new(got[0].at, got[1].at, rows, range);
        compare_in_range(expected, got, 2, range);
    }
    checkasm_bench_new(got[0].at, got[1].at, rows, whole_row);
}

static void check_horizontal(const FloatAdmDsp *dsp)
{
    static TestRow in, expected[2], got[2];
    checkasm_declare(void, float *, float *, const float *, AdmRange);

    if (!checkasm_check_func(dsp->horizontal, "float_horizontal"))
        return;
    fill_rows(&in, 1, -128, 128);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const AdmRange range = random_range(i);

        checkasm_call_ref(expected[0].at, expected[1].at, in.at, range);
        checkasm_call_new(got[0].at, got[1].at, in.at, range);
        compare_in_range(expected, got, 2, range);
    }
    checkasm_bench_new(got[0].at, got[1].at, in.at, whole_row);
}

static void check_decouple(const FloatAdmDsp *dsp)
{
    static TestRow in[2][ADM_BANDS], out[2][ADM_PARTS * PART_ROWS];
    const FloatDetail reference = detail_of(in[0]), distorted = detail_of(in[1]);
    const FloatAdmWeights weights = { { 0.02F, 0.03F, 0.006F }, 1.5F };
    FloatPart parts[2][ADM_PARTS];
    checkasm_declare(void, const FloatPart *, const FloatDetail *, const FloatDetail *,
                     const FloatAdmWeights *, AdmRange);

    if (!checkasm_check_func(dsp->decouple, "float_decouple"))
        return;
    for (int i = 0; i < 2; i++) {
        fill_rows(in[i], ADM_BANDS, -100, 100);
        for (int part = 0; part < ADM_PARTS; part++)
            parts[i][part] = (FloatPart){ detail_of(out[i] + part * PART_ROWS),
                                          out[i][part * PART_ROWS + ADM_BANDS].at };
    }
    /* Half of the positions point nearly the same way, and some have no detail. */
    for (int x = 0; x < MAX_WIDTH; x += 2)
        for (int b = 0; b < ADM_BANDS; b++)
            in[1][b].at[x] = x % 14 ? in[0][b].at[x] * (float)(x % 5) + in[1][b].at[x] / 50 : 0;
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const AdmRange range = random_range(i);

        checkasm_call_ref(parts[0], &reference, &distorted, &weights, range);
        checkasm_call_new(parts[1], &reference, &distorted, &weights, range);
        compare_in_range(out[0], out[1], ADM_PARTS * PART_ROWS, range);
    }
    checkasm_bench_new(parts[1], &reference, &distorted, &weights, whole_row);
}

static void check_mask(const FloatAdmDsp *dsp)
{
    static TestRow in[ADM_BANDS], totals[3], out[2][ADM_BANDS];
    const FloatDetail signal = detail_of(in), expected = detail_of(out[0]), got = detail_of(out[1]);
    const float *const masker[] = { totals[0].at, totals[1].at, totals[2].at };
    checkasm_declare(void, const FloatDetail *, const FloatDetail *, const float *const *,
                     AdmRange);

    if (!checkasm_check_func(dsp->mask, "float_mask"))
        return;
    fill_rows(in, ADM_BANDS, 0, 1);
    fill_rows(totals, 3, 0, 3);
    for (int i = 0; i < WIDTH_COUNT; i++) {
        const AdmRange range = random_range(i);

        checkasm_call_ref(&expected, &signal, masker, range);
        checkasm_call_new(&got, &signal, masker, range);
        compare_in_range(out[0], out[1], ADM_BANDS, range);
    }
    checkasm_bench_new(&got, &signal, masker, whole_row);
}

void check_float_adm(void)
{
    const FloatAdmDsp *dsp = DSP_FOR_LEVEL(fovea_float_adm_dsp, tested_level());

    check_vertical(dsp);
    check_horizontal(dsp);
    checkasm_report("wavelet");
    check_decouple(dsp);
    check_mask(dsp);
    checkasm_report("masking");
}
