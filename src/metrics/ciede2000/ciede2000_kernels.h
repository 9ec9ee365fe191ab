/*
 * The kernels of ciede2000_dsp.h, over lanes.h. One pixel is a chain of some hundred dependent
 * steps. Each kernel is therefore several short loops, whose iterations the processor can overlap.
 */
#include "metrics/ciede2000/ciede2000_dsp.h"
#include "simd/powers.h"

/* ---- To L*a*b* ---- */

/* Limited range, in the units of rows.h. */
#define LUMA_SCALE   (1.0F / (219 * 256))
#define LUMA_OFFSET  ((128 - 16) / 219.0F)
#define CHROMA_SCALE (1.0F / (224 * 256))

/* libvmaf's factors are those of analogue YUV, not of Y'CbCr. Its scores depend on that. */
static const float to_rgb[3][3] = {
    { LUMA_SCALE, 0, 1.28033F * CHROMA_SCALE },
    { LUMA_SCALE, -0.21482F * CHROMA_SCALE, -0.38059F * CHROMA_SCALE },
    { LUMA_SCALE, 2.12798F * CHROMA_SCALE, 0 },
};

/* From linear sRGB, as shares of D65 white. */
#define WHITE_X 0.95047F
#define WHITE_Z 1.08883F
static const float to_xyz[3][3] = {
    { 0.412456439F / WHITE_X, 0.357576078F / WHITE_X, 0.180437483F / WHITE_X },
    { 0.212672851F, 0.715152155F, 0.0721749933F },
    { 0.0193338956F / WHITE_Z, 0.119192026F / WHITE_Z, 0.950304079F / WHITE_Z },
};

/* The sRGB curve. Nothing is clipped. */
ALWAYS_INLINE lf32 to_linear(lf32 value)
{
    const float knee = 10.0F / 255;
    const lf32 curved = l_pow(l_linear(l_at_least(value, knee), 1 / 1.055F, 0.055F / 1.055F), 2.4F);

    return l_select(l_less(l_splat(knee), value), curved, value * (1 / 12.92F));
}

ALWAYS_INLINE lf32 to_perceptual(lf32 share)
{
    const float knee = 216.0F / 24389;

    return l_select(l_less(l_splat(knee), share), l_cbrt(l_at_least(share, knee)),
                    l_linear(share, 24389.0F / 27 / 116, 16.0F / 116));
}

ALWAYS_INLINE lf32 squared_length(lf32 x, lf32 y)
{
    return l_fma(x, x, y * y);
}

static void to_lab(LabRow *lab, const int16_t *const *rows, int log2_chroma_width, int x, int count)
{
    float *const planes[3] = { lab->lightness, lab->a, lab->b };

    for (int i = 0; i < count; i += LANES) {
        const lf32 yuv[3] = { l_to_f32(l_load_words(rows[0] + x + i)),
                              l_to_f32(l_load_repeated(rows[1], x + i, log2_chroma_width)),
                              l_to_f32(l_load_repeated(rows[2], x + i, log2_chroma_width)) };
        UNROLL
        for (int c = 0; c < 3; c++)
            l_store(planes[c] + i, to_linear(l_mix(yuv, to_rgb[c], LUMA_OFFSET)));
    }
    for (int i = 0; i < count; i += LANES) {
        const lf32 rgb[3] = { l_load(planes[0] + i), l_load(planes[1] + i), l_load(planes[2] + i) };
        lf32 xyz[3];

        UNROLL
        for (int c = 0; c < 3; c++)
            xyz[c] = to_perceptual(l_mix(rgb, to_xyz[c], 0));
        const lf32 a = (xyz[0] - xyz[1]) * 500, b = (xyz[1] - xyz[2]) * 200;
        l_store(lab->lightness + i, l_linear(xyz[1], 116, -16));
        l_store(lab->a + i, a);
        l_store(lab->b + i, b);
        l_store(lab->chroma + i, l_sqrt(squared_length(a, b)));
    }
}

/* ---- The difference. Hues are unit vectors, never angles, so it needs no trigonometry. ---- */

/* libvmaf's parametric factors. That of chroma is 1. */
#define LIGHTNESS_FACTOR 0.65F
#define HUE_FACTOR       4

/* Far below any visible chroma. It keeps gray from a division by zero, or a subnormal power. */
#define LEAST_CHROMA 0x1p-16F

typedef struct Hue {
    lf32 cos, sin;
} Hue;

typedef struct Pair {
    float mean_chroma[CIEDE_COLUMNS], chroma_change[CIEDE_COLUMNS], hue_change[CIEDE_COLUMNS];
    float mean_cos[CIEDE_COLUMNS], mean_sin[CIEDE_COLUMNS];
} Pair;

/* 0 for gray, and near 1 from a chroma of 50 up. */
ALWAYS_INLINE lf32 vividness(lf32 chroma)
{
    const lf32 c = l_at_least(chroma, LEAST_CHROMA), square = c * c;
    const lf32 seventh = square * square * (square * c);

    return l_sqrt(seventh / (seventh + 6103515625.0F)); /* 25^7 */
}

ALWAYS_INLINE Hue add_angles(Hue a, Hue b)
{
    return (Hue){ l_fma(a.cos, b.cos, -a.sin * b.sin), l_fma(a.sin, b.cos, a.cos * b.sin) };
}

/* sum + weight * cos(hue - phase), given the phase's cosine and sine. */
ALWAYS_INLINE lf32 add_wave(lf32 sum, double weight, Hue hue, double cos, double sin)
{
    return l_scale_add(hue.cos, (float)(weight * cos),
                       l_scale_add(hue.sin, (float)(weight * sin), sum));
}

/* How the tolerance for a change of hue varies round the circle: the CIE's T. */
ALWAYS_INLINE lf32 hue_tolerance(Hue once)
{
    const Hue twice = add_angles(once, once);
    lf32 sum = l_linear(twice.cos, 0.24F, 1);

    sum = add_wave(sum, -0.17, once, 0.866025404, 0.5);                            /* 30 degrees */
    sum = add_wave(sum, 0.32, add_angles(twice, once), 0.994521895, -0.104528463); /* -6 */
    return add_wave(sum, -0.20, add_angles(twice, twice), 0.453990500, 0.891006524); /* 63 */
}

/* sin(60 degrees * exp(-((hue - 275 degrees) / 25 degrees)^2)): how far blue's ellipses are turned.
 */
ALWAYS_INLINE lf32 blue_turn(Hue hue)
{
    /* The bell's 16th root, in 1 - cos(hue - 275 degrees) up to 1; then sin(x * 60 degrees) / x. */
    static const float root[] = { 1, -0.656562388F, 0.106129654F, -0.00459636236F };
    static const float sine[] = { 1.04719746F, -0.191395745F, 0.0104893856F, -0.000265783805F };
    const lf32 away = add_wave(l_splat(1), -1, hue, 0.0871557427, -0.996194698);
    lf32 bell = l_polynomial(l_min(away, l_splat(1)), root, COUNT_OF(root));

    UNROLL
    for (int i = 0; i < 4; i++)
        bell *= bell;
    return bell * l_polynomial(bell * bell, sine, COUNT_OF(sine));
}

/* The a* axis is stretched where both colours are dull. */
ALWAYS_INLINE void pair_up(Pair *pair, const LabRow *const *sides, lf32 stretch, int i)
{
    lf32 chroma[2];
    Hue hue[2];

    UNROLL
    for (int s = 0; s < 2; s++) {
        const lf32 a = l_load(sides[s]->a + i) * stretch, b = l_load(sides[s]->b + i);

        chroma[s] = l_sqrt(squared_length(a, b));
        const lf32 inverse = 1 / l_at_least(chroma[s], LEAST_CHROMA);
        hue[s] = (Hue){ a * inverse, b * inverse };
    }
    const lf32 turn = hue[0].cos * hue[1].sin - hue[0].sin * hue[1].cos;
    const Hue chord = { hue[1].cos - hue[0].cos, hue[1].sin - hue[0].sin };

    l_store(pair->mean_chroma + i, (chroma[0] + chroma[1]) * 0.5F);
    l_store(pair->chroma_change + i, chroma[1] - chroma[0]);
    l_store(
        pair->hue_change + i,
        l_times_sign(l_sqrt(chroma[0] * chroma[1] * squared_length(chord.cos, chord.sin)), turn));
    /* The hues' sum and the chord's normal both point halfway between them, and never both vanish.
     */
    l_store(pair->mean_cos + i, hue[0].cos + hue[1].cos + l_times_sign(chord.sin, turn));
    l_store(pair->mean_sin + i, hue[0].sin + hue[1].sin - l_times_sign(chord.cos, turn));
}

ALWAYS_INLINE lf32 squared_color_difference(const Pair *pair, int i)
{
    const lf32 x = l_load(pair->mean_cos + i), y = l_load(pair->mean_sin + i);
    const lf32 inverse = 1 / l_sqrt(l_at_least(squared_length(x, y), LEAST_CHROMA));
    const Hue mean_hue = { x * inverse, y * inverse };
    const lf32 mean = l_load(pair->mean_chroma + i);
    const lf32 chroma = l_load(pair->chroma_change + i) / l_linear(mean, 0.045F, 1);
    const lf32 hue = l_load(pair->hue_change + i) /
                     l_linear(mean * hue_tolerance(mean_hue), 0.015F * HUE_FACTOR, HUE_FACTOR);
    const lf32 coupling = vividness(mean) * -2 * blue_turn(mean_hue);

    return l_fma(chroma, l_fma(coupling, hue, chroma), hue * hue);
}

ALWAYS_INLINE lf32 lightness_difference(lf32 first, lf32 second)
{
    const lf32 from_middle = l_linear(first + second, 0.5F, -50),
               square = from_middle * from_middle;
    const lf32 root = l_sqrt(square + 20);

    return (second - first) * root / (l_scale_add(square, 0.015F, root) * LIGHTNESS_FACTOR);
}

static void add_difference(float *columns, const LabRow *reference, const LabRow *distorted,
                           int count)
{
    const LabRow *const sides[2] = { reference, distorted };
    _Alignas(FOVEA_ALIGNMENT) float scratch[CIEDE_COLUMNS];
    _Alignas(FOVEA_ALIGNMENT) Pair pair;

    for (int i = 0; i < count; i += LANES) {
        const lf32 mean = (l_load(reference->chroma + i) + l_load(distorted->chroma + i)) * 0.5F;
        l_store(scratch + i, l_linear(vividness(mean), -0.5F, 1.5F));
    }
    for (int i = 0; i < count; i += LANES)
        pair_up(&pair, sides, l_load(scratch + i), i);
    for (int i = 0; i < count; i += LANES)
        l_store(scratch + i, squared_color_difference(&pair, i));
    for (int i = 0; i < count; i += LANES) {
        const lf32 lightness = lightness_difference(l_load(reference->lightness + i),
                                                    l_load(distorted->lightness + i));
        l_add_to(columns + i, l_sqrt(l_fma(lightness, lightness, l_load(scratch + i))));
    }
}

const CiedeDsp SIMD_NAME(fovea_ciede2000_dsp) = { to_lab, add_difference };
