/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PSNR-HVS's arithmetic on one block. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_PSNR_HVS_MATH_H
#define FOVEA_SHADERS_QUALITY_PSNR_HVS_MATH_H

#include "shaders/quality/psnr_hvs_block.h"

#ifdef IN_KERNEL
#include "shaders/common/lanes.h"
#else
#include "simd/lanes.h"
#endif

/* ---- An 8-point DCT by integer lifting. Its roundings are part of the metric. ---- */

ENUM(SHEAR_BITS = 15);

/* The factors of three steps that together rotate a pair. */
#define ROTATE_0_4 -13573, 23170, -13573
#define ROTATE_6_2 -21895, 30274, -21895
#define ROTATE_ODD 19195, 23170, -29956
#define ROTATE_7_1 3227, -6393, 3227
#define ROTATE_5_3 9940, -18205, 9940

STRUCT(Rotated)
{
    li32 first, second;
};

/* A negative factor subtracts the rounded product. */
ALWAYS_INLINE li32 shear(li32 a, li32 b, int factor)
{
    const li32 product =
        (b * (factor < 0 ? -factor : factor) + (1 << (SHEAR_BITS - 1))) >> SHEAR_BITS;

    return factor < 0 ? a - product : a + product;
}

ALWAYS_INLINE Rotated rotated(li32 a, li32 b, int first_factor, int second_factor, int third_factor)
{
    const li32 sheared = shear(a, b, first_factor), second = shear(b, sheared, second_factor);
    const Rotated pair = { shear(sheared, second, third_factor), second };

    return pair;
}

/* Toward zero. */
ALWAYS_INLINE li32 halved(li32 a)
{
    return (a - (a >> 31)) >> 1;
}

ALWAYS_INLINE void transform(OUT li32 frequencies[HVS_SIDE], const li32 x[HVS_SIDE])
{
    const li32 d0 = x[0] - x[7], s1 = x[1] + x[6], d2 = x[2] - x[5], s3 = x[3] + x[4];
    const li32 outer = x[0] - halved(d0) + halved(s3), inner = halved(s1) - x[2] + halved(d2);
    const Rotated odd = rotated(d2, x[6] - halved(s1), ROTATE_ODD);
    const li32 gamma = halved(odd.second) - halved(s3) + x[4], delta = halved(d0) - odd.first;
    const Rotated at_0_4 = rotated(outer, inner - s1, ROTATE_0_4);
    const Rotated at_6_2 = rotated(outer - s3, inner, ROTATE_6_2);
    const Rotated at_7_1 = rotated(gamma, d0 - delta, ROTATE_7_1);
    const Rotated at_5_3 = rotated(odd.second - gamma, delta, ROTATE_5_3);

    frequencies[0] = at_0_4.first;
    frequencies[1] = at_7_1.second;
    frequencies[2] = at_6_2.second;
    frequencies[3] = at_5_3.second;
    frequencies[4] = at_0_4.second;
    frequencies[5] = at_5_3.first;
    frequencies[6] = at_6_2.first;
    frequencies[7] = at_7_1.first;
}

/* ---- Masking ---- */

ENUM(QUARTERS = 4, QUARTER_AREA = HVS_AREA / QUARTERS);

/* Sums of centred samples, which keeps all later arithmetic within 31 bits. */
STRUCT(Quarter)
{
    li32 sum, squares;
};

/*
 * Returns the variance within the quarters, relative to the block's. It is low at an edge, which
 * masks little.
 */
ALWAYS_INLINE lf32 variance_ratio(const Quarter quarters[QUARTERS])
{
    const float unbiased = (QUARTER_AREA / (QUARTER_AREA - 1.0F)) / (HVS_AREA / (HVS_AREA - 1.0F));
    const li32 sum = quarters[0].sum + quarters[1].sum + quarters[2].sum + quarters[3].sum;
    lf32 within = l_splat(0), between = within; /* both times QUARTER_AREA */

    UNROLL
    for (int i = 0; i < QUARTERS; i++) {
        const Quarter q = quarters[i];
        const lf32 offset = l_to_f32(q.sum * QUARTERS - sum) * (1.0F / QUARTERS);

        within += l_to_f32(q.squares * QUARTER_AREA - q.sum * q.sum);
        between = l_fma(offset, offset, between);
    }
    /* A block that is not flat has far more variance than this. */
    return within * unbiased / l_at_least(within + between, 1.0F / 1024);
}

/* `energy` is that of the frequencies, each weighted by its `masking`. */
ALWAYS_INLINE lf32 masking_of(lf32 energy, const Quarter quarters[QUARTERS])
{
    return l_sqrt(energy * variance_ratio(quarters)) * (1.0F / 32);
}

/* Returns the visible part of the change in one coefficient. */
ALWAYS_INLINE lf32 visible_error(lf32 change, lf32 masking, float maskable, float sensitivity)
{
    return l_at_least(l_scale_add(-masking, maskable, l_abs(change)), 0) * sensitivity;
}

#endif
