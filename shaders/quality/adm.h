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
ENUM(ADM_PATCH_WIDTH = 32, ADM_PATCH_HEIGHT = 16);
ENUM(ADM_INNER_WIDTH = ADM_PATCH_WIDTH - 2, ADM_INNER_HEIGHT = ADM_PATCH_HEIGHT - 2);

/* A row has a sum for each band of each part, and then for each band of the reference. */
ENUM(ADM_REFERENCE = ADM_PARTS);
#define ADM_ROW_SUMS 9

/* Variant 0 reads pictures, and variant 1 the approximation bands of the previous scale. */
STRUCT(AdmArgs)
{
    GpuAddress reference, distorted;
    GpuAddress approx_bands; /* the reference's and then the rendition's, without padding */
    GpuAddress rows;
    Factor gain_limit;
    int input_width, input_height;
    int left, right, top, bottom; /* the area that is transformed */
    int border_x, border_y;       /* the margin that is not pooled, at each edge */
    int vertical_shift, horizontal_shift;
    int factors[ADM_BANDS];
    int parts;
    /* For each masked band, and then for the reference: see adm_pack_cube(). */
    int cubes[ADM_BANDS + 1];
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
RARE bool adm_is_within_a_degree_exactly(uint64_t dot_product, uint64_t first, uint64_t second)
{
    const SoftDouble limit =
        soft_rounded(U64(ADM_COS2_MANTISSA), false, -ADM_COS2_BITS, FLOAT_BITS);
    const SoftDouble product = soft_rounded(dot_product, false, 0, FLOAT_BITS);
    const SoftDouble bound =
        soft_product(soft_product(limit, soft_rounded(first, false, 0, FLOAT_BITS)),
                     soft_rounded(second, false, 0, FLOAT_BITS));

    return !soft_is_less(soft_product(product, product), bound);
}

/* Whether two vectors point the same way. */
ALWAYS_INLINE bool adm_is_within_a_degree(int first_x, int first_y, int second_x, int second_y)
{
    const int64_t dot_product = I64(first_x) * second_x + I64(first_y) * second_y;
    const int64_t first = I64(first_x) * first_x + I64(first_y) * first_y;
    const int64_t second = I64(second_x) * second_x + I64(second_y) * second_y;

    if (dot_product <= 0)
        return first == 0 || second == 0;
    const float bound = F32(ADM_COS2_MANTISSA) / F32(1 << ADM_COS2_BITS) * F32(first) * F32(second);
    const float excess = F32(dot_product) * F32(dot_product) - bound;

    if (MAX(excess, -excess) <= bound * (1.0F / F32(1 << 19)))
        return adm_is_within_a_degree_exactly(U64(dot_product), U64(first), U64(second));
    return excess > 0.0F;
}

#endif
