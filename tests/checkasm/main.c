/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <math.h>
#include <stdlib.h>

#include "tests.h"

#define FLAG(level) ((CheckasmCpu)1 << (level))

FoveaCpuLevel tested_level(void)
{
    const CheckasmCpu flags = checkasm_get_cpu_flags();
    return flags ? (FoveaCpuLevel)floor_log2(flags) : FOVEA_CPU_C;
}

int random_in(int minimum, int maximum)
{
    return (int)(minimum + (int64_t)(checkasm_rand_uint32() % ((int64_t)maximum - minimum + 1)));
}

int test_width(int index, int minimum)
{
    if (index == WIDTH_COUNT - 1)
        return MAX_WIDTH;
    return index < 70 ? MAX(index + 1, minimum) : random_in(71, 1400);
}

void fill_ring(RowRing *ring, Arena *arena, const VideoSpec *spec, int frame)
{
    fovea_ring_init(ring, arena, spec->width, RING_ROWS);
    if (arena->failed)
        abort();
    for (int y = 0; y < RING_ROWS; y++) {
        int16_t *row = ring_slot(ring, y);

        checkasm_randomize(row + spec->width, (ROW_MARGIN + ROW_SLACK) * sizeof(*row));
        for (int x = 0; x < spec->width; x++)
            row[x] =
                (int16_t)((video_sample(spec, frame, x, y) << (16 - spec->depth)) - SAMPLE_CENTRE);
        fovea_row_mirror_margins(row, spec->width);
    }
}

void fill_floats(float *values, size_t count, float minimum, float maximum)
{
    for (size_t i = 0; i < count; i++)
        values[i] = minimum + (maximum - minimum) * (float)checkasm_randf();
}

void fill_rows(TestRow *rows, int count, float minimum, float maximum)
{
    for (int i = 0; i < count; i++) {
        fill_floats(rows[i].before, COUNT_OF(rows[i].before), minimum, maximum);
        fill_floats(rows[i].at, COUNT_OF(rows[i].at), minimum, maximum);
    }
}

void compare_floats(const float *expected, const float *got, int count)
{
    for (int i = 0; i < count; i++) {
        if (expected[i] != got[i] || !isfinite(got[i])) {
            checkasm_fail_func("%a, not %a, at %d of %d", got[i], expected[i], i, count);
            return;
        }
    }
}

void compare_rows_of_floats(const TestRow *expected, const TestRow *got, int rows, int count)
{
    for (int i = 0; i < rows; i++)
        compare_floats(expected[i].at, got[i].at, count);
}

VideoSpec random_video(int width, int deepest)
{
    return (VideoSpec){ .width = width,
                        .depth = random_in(8, deepest),
                        .pattern = random_in(0, PATTERN_COUNT - 1),
                        .damage = random_in(0, DAMAGE_COUNT - 1),
                        .seed = checkasm_rand_uint32() };
}

int main(int argc, const char *argv[])
{
    static const CheckasmCpuInfo levels[] = {
        { "AVX2", "avx2", FLAG(FOVEA_CPU_AVX2) },
        { "AVX-512", "avx512", FLAG(FOVEA_CPU_AVX512) },
        { "NEON", "neon", FLAG(FOVEA_CPU_NEON) },
        { "AVX-512 without VNNI", "avx512bw", FLAG(FOVEA_CPU_AVX512BW) },
        { "AVX-VNNI", "avxvnni", FLAG(FOVEA_CPU_AVXVNNI) },
        { NULL, NULL, 0 },
    };
    static const CheckasmTest tests[] = {
        { "rows", check_rows },
        { "scaler", check_scaler },
        { "resampler", check_resampler },
        { "ictcp", check_ictcp },
        { "thumbnail", check_thumbnail },
        { "vif", check_vif },
        { "adm", check_adm },
        { "motion", check_motion },
        { "floats", check_floats },
        { "float_vif", check_float_vif },
        { "float_adm", check_float_adm },
        { "psnr", check_psnr },
        { "xpsnr", check_xpsnr },
        { "ssim", check_ssim },
        { "psnr_hvs", check_psnr_hvs },
        { "ciede2000", check_ciede2000 },
        { "cambi", check_cambi },
        { "ssimulacra2", check_ssimulacra2 },
        { "speed", check_speed },
        { "signature", check_signature },
        { "sgm", check_sgm },
        { "stereo", check_stereo },
        { "multiview", check_multiview },
        { "lidar", check_lidar },
        { "infer", check_infer },
        { NULL, NULL },
    };
    CheckasmConfig config = { .cpu_flags = levels, .tests = tests };

    for (FoveaCpuLevel level = FOVEA_CPU_C + 1; fovea_cpu_name(level); level++)
        if (fovea_cpu_supported(level))
            config.cpu |= FLAG(level);
    return checkasm_main(&config, argc, argv);
}
