#include <stdlib.h>

#include "tests.h"

#define FLAG(level) ((CheckasmCpu)1 << (level))

FoveaCpuLevel tested_level(void)
{
    const CheckasmCpu flags = checkasm_get_cpu_flags();
    return flags ? (FoveaCpuLevel)floor_log2(flags) : FOVEA_CPU_C;
}

int random_in(int least, int most)
{
    return (int)(least + (int64_t)(checkasm_rand_uint32() % ((int64_t)most - least + 1)));
}

int test_width(int index, int least)
{
    if (index == WIDTH_COUNT - 1)
        return MAX_WIDTH;
    return index < 70 ? MAX(index + 1, least) : random_in(71, 1400);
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

int main(int argc, const char *argv[])
{
    static const CheckasmCpuInfo levels[] = {
        { "AVX2", "avx2", FLAG(FOVEA_CPU_AVX2) },
        { "AVX-512", "avx512", FLAG(FOVEA_CPU_AVX512) },
        { "NEON", "neon", FLAG(FOVEA_CPU_NEON) },
        { NULL, NULL, 0 },
    };
    static const CheckasmTest tests[] = {
        { "rows", check_rows },     { "vif", check_vif }, { "adm", check_adm },
        { "motion", check_motion }, { NULL, NULL },
    };
    CheckasmConfig config = { .cpu_flags = levels, .tests = tests };

    for (FoveaCpuLevel level = FOVEA_CPU_C + 1; fovea_cpu_name(level); level++)
        if (fovea_cpu_supported(level))
            config.cpu |= FLAG(level);
    return checkasm_main(&config, argc, argv);
}
