/* The kernels of ssimulacra2_dsp.h, over lanes.h. */
#include "metrics/ssimulacra2/ssimulacra2_dsp.h"
#include "simd/powers.h"

ALWAYS_INLINE void load_pixels(lf32 *pixels, float *const *rows, int x)
{
    UNROLL
    for (int c = 0; c < PLANES; c++)
        pixels[c] = l_load(rows[c] + x);
}

/* Clips to the range from black to white. */
ALWAYS_INLINE lf32 follow_curve(lf32 value, const TransferCurve *curve)
{
    const lf32 upper = l_min(l_at_least(value, curve->knee), l_splat(1));

    return l_select(l_less(l_splat(curve->knee), value),
                    l_pow(l_linear(upper, curve->scale, curve->shift), curve->power),
                    l_at_least(value, 0) * curve->slope);
}

static void to_light(float *const *rgb, const int16_t *const *rows,
                     const LightConversion *conversion, int width)
{
    const LightConversion c = *conversion;

    for (int x = 0; x < width; x += LANES) {
        const lf32 in[PLANES] = { l_to_f32(l_load_words(rows[0] + x)),
                                  l_to_f32(l_load_repeated(rows[1], x, c.log2_chroma_width)),
                                  l_to_f32(l_load_repeated(rows[2], x, c.log2_chroma_width)) };
        UNROLL
        for (int i = 0; i < PLANES; i++)
            l_store(rgb[i] + x, follow_curve(l_mix(in, c.to_rgb[i], c.offset[i]), &c.curve));
    }
    for (int x = 0; c.has_other_primaries && x < width; x += LANES) {
        lf32 in[PLANES];

        load_pixels(in, rgb, x);
        UNROLL
        for (int i = 0; i < PLANES; i++)
            l_store(rgb[i] + x, l_mix(in, c.to_bt709[i], 0));
    }
}

/* JPEG XL's opponent colour space, with each channel moved to lie between about 0 and 1. */
static void to_xyb(float *const *xyb, float *const *rgb, int width)
{
    static const float to_cones[PLANES][PLANES] = {
        { 0.30F, 0.622F, 0.078F },
        { 0.23F, 0.692F, 0.078F },
        { 0.243422689F, 0.204767444F, 0.551809867F },
    };
    const float bias = 0.00379307326F, root_of_bias = 0.155954201F;
    const float almost_zero = 0x1p-90F;

    for (int x = 0; x < width; x += LANES) {
        lf32 light[PLANES], cones[PLANES];

        load_pixels(light, rgb, x);
        UNROLL
        for (int i = 0; i < PLANES; i++)
            cones[i] = l_cbrt(l_at_least(l_mix(light, to_cones[i], bias), almost_zero));
        const lf32 yellow = cones[0] + cones[1];
        l_store(xyb[0] + x, l_linear(cones[0] - cones[1], 7, 0.42F));
        l_store(xyb[1] + x, l_linear(yellow, 0.5F, 0.01F - root_of_bias));
        l_store(xyb[2] + x, l_scale_add(yellow, -0.5F, cones[2]) + 0.55F);
    }
}

static void halve(float *out, const float *upper, const float *lower, int count)
{
    for (int x = 0; x < count; x += LANES) {
        lf32 above[2], below[2];

        l_load_pairs(above, upper + 2 * x);
        l_load_pairs(below, lower + 2 * x);
        l_store(out + x, ((above[0] + above[1]) + (below[0] + below[1])) * 0.25F);
    }
}

typedef struct Norms {
    lf32 first, fourth;
} Norms;

/* Only positive errors count. */
ALWAYS_INLINE Norms add_error(Norms norms, lf32 signed_error)
{
    const lf32 error = l_at_least(signed_error, 0), square = error * error;
    return (Norms){ norms.first + error, l_fma(square, square, norms.fourth) };
}

ALWAYS_INLINE void add_norms(float *const *columns, int map, int x, Norms norms)
{
    l_add_to(columns[map] + x, norms.first);
    l_add_to(columns[MAPS + map] + x, norms.fourth);
}

/*
 * One less a form of SSIM. Its covariance is written through the variance of the difference. That
 * saves a blur, and the small result no longer comes from subtracting large numbers.
 */
static void add_structure(float *const *columns, const SsimulacraMoments *m, int x, int count,
                          int begin, int end)
{
    const float variance_floor = 0.0009F;

    for (int i = 0; i < count; i += LANES) {
        Norms norms = { l_splat(0), l_splat(0) };

        for (int row = begin; row < end; row++) {
            const lf32 a = l_load(m->x.rows[row] + i), b = l_load(m->y.rows[row] + i);
            const lf32 shift = (a - b) * (a - b);
            const lf32 variances =
                l_fma(-a, a, l_fma(-b, b, l_load(m->sum_of_squares.rows[row] + i))) +
                variance_floor;
            const lf32 change = l_load(m->squared_difference.rows[row] + i) - shift;

            norms = add_error(norms, l_fma(shift, variances - change, change) / variances);
        }
        add_norms(columns, MAP_STRUCTURE, x + i, norms);
    }
}

static void add_edges(float *const *columns, const SsimulacraMoments *m,
                      const float *const *reference, const float *const *distorted, int x,
                      int count, int begin, int end)
{
    for (int i = 0; i < count; i += LANES) {
        Norms added = { l_splat(0), l_splat(0) }, lost = added;

        for (int row = begin; row < end; row++) {
            const lf32 before = l_abs(l_load(reference[row] + x + i) - l_load(m->x.rows[row] + i));
            const lf32 after = l_abs(l_load(distorted[row] + x + i) - l_load(m->y.rows[row] + i));
            const lf32 gain = (after - before) / (before + 1);

            added = add_error(added, gain);
            lost = add_error(lost, -gain);
        }
        add_norms(columns, MAP_ADDED, x + i, added);
        add_norms(columns, MAP_LOST, x + i, lost);
    }
}

const SsimulacraDsp SIMD_NAME(fovea_ssimulacra2_dsp) = {
    to_light, to_xyb, halve, add_structure, add_edges,
};
