/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * ADM's GPU kernels. adm processes one scale of one rendition and variant, from the wavelet
 * transform to the sums of each row. libvmaf rounds those sums, so adm_total adds them up
 * separately.
 */
#ifndef FOVEA_SHADERS_QUALITY_ADM_H
#define FOVEA_SHADERS_QUALITY_ADM_H

#include "shaders/common/planes.h"
#include "shaders/common/soft_double.h"
#include "shaders/quality/adm_math.h"

/* The positions of a workgroup, with and without the margin of one that the threshold needs. */
ENUM(ADM_PATCH_WIDTH = 32, ADM_PATCH_HEIGHT = 32);
ENUM(ADM_INNER_WIDTH = ADM_PATCH_WIDTH - 2, ADM_INNER_HEIGHT = ADM_PATCH_HEIGHT - 2);

/* A row has a sum for each band of each part, and then for each band of the reference. */
ENUM(ADM_REFERENCE = ADM_PARTS);
#define ADM_ROW_SUMS 9

/*
 * Variant 0 reads pictures, and variant 1 the approximation bands of the previous scale. The next
 * two do the same, but reuse the reference's terms and leave its sums out.
 */
#define ADM_REUSE_VARIANTS 2

STRUCT(AdmArgs)
{
    GpuAddress reference, distorted;
    GpuAddress approx_bands; /* the reference's and then the rendition's, with plane_pitch() */
    GpuAddress rows;
    /* The reference's detail and its reciprocal, 64 bits for each band of each patch's positions.
     */
    GpuAddress terms;
    Factor gain_limit;
    int input_width, input_height;
    int left, right, top, bottom; /* the area that is transformed. `left` is even */
    int border_x, border_y;       /* the margin that is not pooled, at each edge */
    int shifts;                   /* the wavelet's: vertical << 8 | horizontal */
    int stores_terms;
    int factors[ADM_BANDS];
    int parts;
    int cubes[ADM_BANDS], reference_cube; /* see adm_pack_cube() */
};

ALWAYS_INLINE int adm_pack_cube(AdmCube cube)
{
    const int bias_bits = cube.square_bias != U64(0) ? floor_log2(cube.square_bias) + 1 : 0;
    return bias_bits << 16 | cube.square_shift << 8 | cube.cube_shift;
}

ALWAYS_INLINE AdmCube adm_unpack_cube(int bits)
{
    const AdmCube cube = { U64(1) << (bits >> 16) >> 1, bits >> 8 & 0xff, bits & 0xff };
    return cube;
}

/* A workgroup sums one scale, and clears its rows. */
STRUCT(AdmTotalArgs)
{
    GpuAddress rows, totals;
    int first_rows[ADM_SCALES + 1];
    int masked_shifts[ADM_SCALES], reference_shifts[ADM_SCALES];
};

/* Matches adm_is_aligned(): each input is rounded to a float, and the products to doubles. */
RARE bool adm_is_within_a_degree_exactly(int first_x, int first_y, int second_x, int second_y)
{
    const uint64_t dot_product = U64(I64(first_x) * second_x + I64(first_y) * second_y);
    const uint64_t first = U64(I64(first_x) * first_x + I64(first_y) * first_y);
    const uint64_t second = U64(I64(second_x) * second_x + I64(second_y) * second_y);
    const SoftDouble limit =
        soft_rounded(U64(ADM_COS2_MANTISSA), false, -ADM_COS2_BITS, FLOAT_BITS);
    const SoftDouble product = soft_rounded(dot_product, false, 0, FLOAT_BITS);
    const SoftDouble bound =
        soft_product(soft_product(limit, soft_rounded(first, false, 0, FLOAT_BITS)),
                     soft_rounded(second, false, 0, FLOAT_BITS));

    return !soft_is_less(soft_product(product, product), bound);
}

STRUCT(AdmAngle)
{
    bool is_within_a_degree, is_certain;
};

/*
 * Near the limit, this estimate and the exact test are together off by at most 23 roundings, and
 * the margin allows for 32.
 */
ALWAYS_INLINE AdmAngle adm_estimate_angle(int first_x, int first_y, int second_x, int second_y)
{
    const float ax = F32(first_x), ay = F32(first_y), bx = F32(second_x), by = F32(second_y);
    const float dot_product = ax * bx + ay * by;
    const float bound = F32(ADM_COS2_MANTISSA) / F32(1 << ADM_COS2_BITS) * (ax * ax + ay * ay) *
                        (bx * bx + by * by);
    const float excess = MAX(dot_product, 0.0F) * dot_product - bound;
    const float margin = bound * (1.0F / F32(1 << 19));
    const AdmAngle angle = { excess >= 0.0F, excess >= margin || excess <= -margin };

    return angle;
}

/* Whether two vectors point the same way. */
ALWAYS_INLINE bool adm_is_within_a_degree(int first_x, int first_y, int second_x, int second_y)
{
    const AdmAngle angle = adm_estimate_angle(first_x, first_y, second_x, second_y);

    return angle.is_certain ? angle.is_within_a_degree
                            : adm_is_within_a_degree_exactly(first_x, first_y, second_x, second_y);
}

#endif
