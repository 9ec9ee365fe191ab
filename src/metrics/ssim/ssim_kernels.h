/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of ssim_dsp.h, written with simd/lanes.h. */
#include "image/rows.h"
#include "metrics/ssim/ssim_dsp.h"
#include "shaders/quality/ssim_math.h"

static void convert(float *out, const int16_t *row, int width)
{
    for (int x = 0; x < width; x += LANES)
        l_store(out + x, l_to_f32(l_load_words(row + x) + SAMPLE_CENTRE) * TO_CODE_VALUES);
}

static void average(float *out, const float *sums, int side, int count)
{
    const float area = (float)(side * side);

    if (LANES > 1 && count < LANES) {
        fovea_ssim_dsp_c.average(out, sums, side, count);
        return;
    }
    for (int next = 0; next < count; next += LANES) {
        /* The last vector overlaps the one before: boxes past the end would reach too far. */
        const int x = MIN(next, count - LANES);
        lf32 sum = l_splat(area * SAMPLE_CENTRE);

        for (int first = 0; first < side; first += 4) {
            li32 four[4];

            l_load_spread(four, sums + x * side + first, side * (ptrdiff_t)sizeof(*sums));
            UNROLL
            for (int i = 0; i < 4; i++)
                if (first + i < side)
                    sum += l_from_bits(four[i]);
        }
        l_store(out + x, sum * (TO_CODE_VALUES / area));
    }
}

static void halve_vertical(float *out, const float *const *rows, int width)
{
    for (int x = 0; x < width; x += LANES) {
        lf32 column[2 * HALVING_RADIUS + 1];

        UNROLL
        for (int y = 0; y <= 2 * HALVING_RADIUS; y++)
            column[y] = l_load(rows[y] + x);
        l_store(out + x, low_pass(column));
    }
}

static void halve_horizontal(float *out, const float *row, int count)
{
    for (int x = 0; x < count; x += LANES) {
        lf32 around[2 * HALVING_RADIUS + 2];

        UNROLL
        for (int i = 0; i <= 2 * HALVING_RADIUS; i += 2)
            l_load_pairs(around + i, row + 2 * x - HALVING_RADIUS + i);
        l_store(out + x, low_pass(around));
    }
}

ALWAYS_INLINE Statistics statistics_at(const BlurMoments *m, int row, int i)
{
    return statistics_of(l_load(m->x.rows[row] + i), l_load(m->y.rows[row] + i),
                         l_load(m->xx.rows[row] + i), l_load(m->yy.rows[row] + i),
                         l_load(m->xy.rows[row] + i));
}

static void add_product(float *const *columns, const BlurMoments *moments, int x, int count,
                        int begin, int end)
{
    for (int i = 0; i < count; i += LANES) {
        lf32 sum = l_splat(0);

        for (int row = begin; row < end; row++)
            sum += similarity_of(statistics_at(moments, row, i));
        l_add_to(columns[SSIM_PRODUCT] + x + i, sum);
    }
}

static void add_factors(float *const *columns, const BlurMoments *moments, int x, int count,
                        int begin, int end)
{
    for (int i = 0; i < count; i += LANES) {
        lf32 luminance = l_splat(0), contrast = luminance, structure = luminance;

        for (int row = begin; row < end; row++) {
            const Factors f = factors_of(statistics_at(moments, row, i));

            luminance += f.luminance;
            contrast += f.contrast;
            structure += f.structure;
        }
        l_add_to(columns[SSIM_LUMINANCE] + x + i, luminance);
        l_add_to(columns[SSIM_CONTRAST] + x + i, contrast);
        l_add_to(columns[SSIM_STRUCTURE] + x + i, structure);
    }
}

const SsimDsp SIMD_NAME(fovea_ssim_dsp) = {
    convert, average, halve_vertical, halve_horizontal, add_product, add_factors,
};
