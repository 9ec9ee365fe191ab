/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CIEDE2000's steps for one pixel. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_CIEDE2000_MATH_H
#define FOVEA_SHADERS_QUALITY_CIEDE2000_MATH_H

#include "shaders/common/kernel_c.h"

#ifdef IN_KERNEL
#include "shaders/common/lanes.h"
#else
#include "simd/powers.h"
#endif

/* ---- To L*a*b* ---- */

/* Limited range, in the units of rows.h. */
#define LUMA_SCALE   (1.0F / (219 * 256))
#define LUMA_OFFSET  ((128 - 16) / 219.0F)
#define CHROMA_SCALE (1.0F / (224 * 256))

/* libvmaf's factors are those of analogue YUV, not of Y'CbCr. Its scores depend on that. */
TABLE float to_rgb[3][3] = {
    { LUMA_SCALE, 0, 1.28033F * CHROMA_SCALE },
    { LUMA_SCALE, -0.21482F * CHROMA_SCALE, -0.38059F * CHROMA_SCALE },
    { LUMA_SCALE, 2.12798F * CHROMA_SCALE, 0 },
};

/* From linear sRGB, relative to D65 white. */
#define WHITE_X 0.95047F
#define WHITE_Z 1.08883F
TABLE float to_xyz[3][3] = {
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

ALWAYS_INLINE lf32 to_perceptual(lf32 relative)
{
    const float knee = 216.0F / 24389;

    return l_select(l_less(l_splat(knee), relative), l_cbrt(l_at_least(relative, knee)),
                    l_linear(relative, 24389.0F / 27 / 116, 16.0F / 116));
}

ALWAYS_INLINE lf32 squared_length(lf32 x, lf32 y)
{
    return l_fma(x, x, y * y);
}

/* CIE L*a*b*, and the distance from the gray axis. */
STRUCT(Lab)
{
    lf32 lightness, a, b, chroma;
};

/* One of R, G and B, from centred samples. */
ALWAYS_INLINE lf32 linear_rgb_of(const lf32 yuv[3], int channel)
{
    return to_linear(l_mix(yuv, to_rgb[channel], LUMA_OFFSET));
}

ALWAYS_INLINE Lab lab_of(const lf32 rgb[3])
{
    lf32 xyz[3];

    UNROLL
    for (int c = 0; c < 3; c++)
        xyz[c] = to_perceptual(l_mix(rgb, to_xyz[c], 0));
    const lf32 a = (xyz[0] - xyz[1]) * 500, b = (xyz[1] - xyz[2]) * 200;
    const Lab lab = { l_linear(xyz[1], 116, -16), a, b, l_sqrt(squared_length(a, b)) };

    return lab;
}

/* ---- The difference. Hues are unit vectors, never angles, so it needs no trigonometry. ---- */

/* libvmaf's parametric factors. That of chroma is 1. */
#define LIGHTNESS_FACTOR 0.65F
#define HUE_FACTOR       4

/* Far below any visible chroma. It avoids a division by zero and subnormal powers for gray. */
#define MIN_CHROMA (1.0F / (1 << 16))

STRUCT(Hue)
{
    lf32 cos, sin;
};

STRUCT(ColorPair)
{
    lf32 mean_chroma, chroma_change, hue_change;
    Hue mean_hue; /* of any length */
};

/* 0 for gray, and near 1 from a chroma of 50 up. */
ALWAYS_INLINE lf32 chroma_weight(lf32 chroma)
{
    const lf32 c = l_at_least(chroma, MIN_CHROMA), square = c * c;
    const lf32 seventh = square * square * (square * c);

    return l_sqrt(seventh / (seventh + 6103515625.0F)); /* 25^7 */
}

ALWAYS_INLINE Hue add_angles(Hue a, Hue b)
{
    const Hue sum = { l_fma(a.cos, b.cos, -a.sin * b.sin), l_fma(a.sin, b.cos, a.cos * b.sin) };

    return sum;
}

/* sum + weight * cos(hue - phase), given the phase's cosine and sine. */
ALWAYS_INLINE lf32 add_wave(lf32 sum, float weight, Hue hue, float cosine, float sine)
{
    return l_scale_add(hue.cos, weight * cosine, l_scale_add(hue.sin, weight * sine, sum));
}

/* The CIE's T: how the tolerance for a hue difference varies with the hue. */
ALWAYS_INLINE lf32 hue_tolerance(Hue once)
{
    const Hue twice = add_angles(once, once);
    lf32 sum = l_linear(twice.cos, 0.24F, 1);

    /* The phases are 30, -6 and 63 degrees. */
    sum = add_wave(sum, -0.17F, once, 0.866025404F, 0.5F);
    sum = add_wave(sum, 0.32F, add_angles(twice, once), 0.994521895F, -0.104528463F);
    return add_wave(sum, -0.20F, add_angles(twice, twice), 0.453990500F, 0.891006524F);
}

/* Returns a + b * x + c * x^2 + d * x^3. */
ALWAYS_INLINE lf32 cubic(lf32 x, float a, float b, float c, float d)
{
    return l_fma(l_fma(l_linear(x, d, c), x, l_splat(b)), x, l_splat(a));
}

/* The rotation term for blue hues: sin(60 degrees * exp(-((hue - 275 degrees) / 25 degrees)^2)). */
ALWAYS_INLINE lf32 blue_rotation(Hue hue)
{
    /*
     * Two polynomial fits: the Gaussian's 16th root, as a function of 1 - cos(hue - 275 degrees) up
     * to 1; then sin(x * 60 degrees) / x.
     */
    const lf32 away = add_wave(l_splat(1), -1, hue, 0.0871557427F, -0.996194698F);
    lf32 bell = cubic(l_min(away, l_splat(1)), 1, -0.656562388F, 0.106129654F, -0.00459636236F);

    UNROLL
    for (int i = 0; i < 4; i++)
        bell *= bell;
    return bell * cubic(bell * bell, 1.04719746F, -0.191395745F, 0.0104893856F, -0.000265783805F);
}

/* The a* axis is stretched where the mean chroma is low. */
ALWAYS_INLINE lf32 stretch_of(Lab first, Lab second)
{
    return l_linear(chroma_weight((first.chroma + second.chroma) * 0.5F), -0.5F, 1.5F);
}

ALWAYS_INLINE ColorPair color_pair_of(const Lab sides[2], lf32 stretch)
{
    lf32 chroma[2];
    Hue hue[2];

    UNROLL
    for (int s = 0; s < 2; s++) {
        const lf32 a = sides[s].a * stretch, b = sides[s].b;

        chroma[s] = l_sqrt(squared_length(a, b));
        const lf32 inverse = 1 / l_at_least(chroma[s], MIN_CHROMA);

        hue[s].cos = a * inverse;
        hue[s].sin = b * inverse;
    }
    const lf32 cross_product = hue[0].cos * hue[1].sin - hue[0].sin * hue[1].cos;
    const Hue chord = { hue[1].cos - hue[0].cos, hue[1].sin - hue[0].sin };
    const ColorPair pair = {
        (chroma[0] + chroma[1]) * 0.5F,
        chroma[1] - chroma[0],
        l_times_sign(l_sqrt(chroma[0] * chroma[1] * squared_length(chord.cos, chord.sin)),
                     cross_product),
        /* The hues' sum and the chord's normal both point halfway, and never both vanish. */
        { hue[0].cos + hue[1].cos + l_times_sign(chord.sin, cross_product),
          hue[0].sin + hue[1].sin - l_times_sign(chord.cos, cross_product) },
    };

    return pair;
}

ALWAYS_INLINE lf32 squared_color_difference(ColorPair pair)
{
    const lf32 x = pair.mean_hue.cos, y = pair.mean_hue.sin, mean = pair.mean_chroma;
    const lf32 inverse = 1 / l_sqrt(l_at_least(squared_length(x, y), MIN_CHROMA));
    const Hue mean_hue = { x * inverse, y * inverse };
    const lf32 chroma = pair.chroma_change / l_linear(mean, 0.045F, 1);
    const lf32 hue =
        pair.hue_change / l_linear(mean * hue_tolerance(mean_hue), 0.015F * HUE_FACTOR, HUE_FACTOR);
    const lf32 coupling = chroma_weight(mean) * -2 * blue_rotation(mean_hue);

    return l_fma(chroma, l_fma(coupling, hue, chroma), hue * hue);
}

ALWAYS_INLINE lf32 delta_e(Lab first, Lab second, lf32 squared_color)
{
    const lf32 from_middle = l_linear(first.lightness + second.lightness, 0.5F, -50);
    const lf32 square = from_middle * from_middle, root = l_sqrt(square + 20);
    const lf32 lightness = (second.lightness - first.lightness) * root /
                           (l_scale_add(square, 0.015F, root) * LIGHTNESS_FACTOR);

    return l_sqrt(l_fma(lightness, lightness, squared_color));
}

#endif
