/* The kernels of ssim_dsp.h, over lanes.h. */
#include "image/rows.h"
#include "metrics/ssim/ssim_dsp.h"
#include "simd/lanes.h"

/* (0.01 * 255)^2 and (0.03 * 255)^2, as binary32 arithmetic yields them. */
#define LUMINANCE_FLOOR 6.50249958F
#define CONTRAST_FLOOR  58.5224953F

#define TO_CODE_VALUES (1.0F / 256)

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

/* The 9/7 wavelet's low pass. libvmaf's table is its outer square, rounded to six decimals. */
ALWAYS_INLINE lf32 low_pass(const lf32 *first)
{
    static const float taps[HALVING_RADIUS + 1] = { 0.026727F, -0.016828F, -0.078201F, 0.266846F,
                                                    0.602914F };
    lf32 sum = first[HALVING_RADIUS] * taps[HALVING_RADIUS];

    UNROLL
    for (int i = 0; i < HALVING_RADIUS; i++)
        sum = l_scale_add(first[i] + first[2 * HALVING_RADIUS - i], taps[i], sum);
    return sum;
}

static void halve_down(float *out, const float *const *rows, int width)
{
    for (int x = 0; x < width; x += LANES) {
        lf32 column[2 * HALVING_RADIUS + 1];

        UNROLL
        for (int y = 0; y <= 2 * HALVING_RADIUS; y++)
            column[y] = l_load(rows[y] + x);
        l_store(out + x, low_pass(column));
    }
}

static void halve_along(float *out, const float *row, int count)
{
    for (int x = 0; x < count; x += LANES) {
        lf32 around[2 * HALVING_RADIUS + 2];

        UNROLL
        for (int i = 0; i <= 2 * HALVING_RADIUS; i += 2)
            l_load_pairs(around + i, row + 2 * x - HALVING_RADIUS + i);
        l_store(out + x, low_pass(around));
    }
}

typedef struct Statistics {
    lf32 luminance_above, luminance_below; /* a fraction */
    lf32 variance_sum, variance_product, covariance;
} Statistics;

/* Identical pictures give exactly 1, because each fraction then has two equal sides. */
ALWAYS_INLINE Statistics statistics_at(const SsimMoments *m, int row, int i)
{
    const lf32 x = l_load(m->x.rows[row] + i), y = l_load(m->y.rows[row] + i);
    const lf32 x_variance = l_at_least(l_fma(-x, x, l_load(m->xx.rows[row] + i)), 0);
    const lf32 y_variance = l_at_least(l_fma(-y, y, l_load(m->yy.rows[row] + i)), 0);
    const lf32 covariance = l_fma(-x, y, l_load(m->xy.rows[row] + i));
    const lf32 above = l_fma(x + x, y, l_splat(LUMINANCE_FLOOR));
    const lf32 product = x_variance * y_variance;

    return (Statistics){
        .luminance_above = above,
        .luminance_below = l_fma(x - y, x - y, above),
        .variance_sum = x_variance + y_variance,
        .variance_product = product,
        /* The window sums to more than 1, so on flat areas it comes out negative. */
        .covariance = l_select(l_less(l_splat(0), product), covariance, l_at_least(covariance, 0)),
    };
}

/* In the product of contrast and structure, the deviations cancel. */
static void add_product(float *const *columns, const SsimMoments *moments, int x, int count,
                        int begin, int end)
{
    for (int i = 0; i < count; i += LANES) {
        lf32 sum = l_splat(0);

        for (int row = begin; row < end; row++) {
            const Statistics s = statistics_at(moments, row, i);
            sum += s.luminance_above * l_linear(s.covariance, 2, CONTRAST_FLOOR) /
                   (s.luminance_below * (s.variance_sum + CONTRAST_FLOOR));
        }
        l_add_to(columns[SSIM_PRODUCT] + x + i, sum);
    }
}

static void add_factors(float *const *columns, const SsimMoments *moments, int x, int count,
                        int begin, int end)
{
    for (int i = 0; i < count; i += LANES) {
        lf32 luminance = l_splat(0), contrast = luminance, structure = luminance;

        for (int row = begin; row < end; row++) {
            const Statistics s = statistics_at(moments, row, i);
            const lf32 deviations = l_linear(l_sqrt(s.variance_product), 2, CONTRAST_FLOOR);

            luminance += s.luminance_above / s.luminance_below;
            contrast += deviations / (s.variance_sum + CONTRAST_FLOOR);
            structure += l_linear(s.covariance, 2, CONTRAST_FLOOR) / deviations;
        }
        l_add_to(columns[SSIM_LUMINANCE] + x + i, luminance);
        l_add_to(columns[SSIM_CONTRAST] + x + i, contrast);
        l_add_to(columns[SSIM_STRUCTURE] + x + i, structure);
    }
}

const SsimDsp SIMD_NAME(fovea_ssim_dsp) = {
    convert, average, halve_down, halve_along, add_product, add_factors,
};
