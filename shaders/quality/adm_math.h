/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ADM's arithmetic at one position. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_QUALITY_ADM_MATH_H
#define FOVEA_SHADERS_QUALITY_ADM_MATH_H

#include "shaders/common/kernel_c.h"

ENUM(ADM_SCALES = 4);
ENUM(ADM_TAPS = 4);           /* output i is made of inputs 2i - 1 to 2i + 2 */
ENUM(ADM_PICTURE_SHIFT = 16); /* of both passes at scale 0 */
ENUM(ADM_RATIO_BITS = 15);
ENUM(ADM_H = 0, ADM_V = 1, ADM_D = 2, ADM_BANDS = 3);
/* Which part of the distorted detail is measured, the other being the masker. */
ENUM(ADM_RESTORED = 0, ADM_ADDITIVE = 1, ADM_PARTS = 2);

/* The four-tap Daubechies pair, with 15 fraction bits: low pass, then high pass. */
TABLE int adm_wavelet[2][ADM_TAPS] = {
    { 15826, 27411, 7345, -4240 },
    { -4240, -7345, 27411, -15826 },
};

/* cos^2 of one degree, in single precision. */
ENUM(ADM_COS2_BITS = 24, ADM_COS2_MANTISSA = 16772106);

/* Fixed-point constants of the weighting. Scale 0 has its own. */
ENUM(ADM_WEIGHT_SHIFT = 28);
ENUM(ADM_THIRTIETH = 143165577, ADM_FIFTEENTH = 286331153); /* of 2^32 */
ENUM(ADM_SCALE0_FRACTION_BITS = 12);
/* Of 2^17, since the masker is left with 5 fraction bits fewer. */
ENUM(ADM_SCALE0_THIRTIETH = 4369, ADM_SCALE0_FIFTEENTH = 2 * ADM_SCALE0_THIRTIETH);
TABLE int adm_scale0_masker_shift[ADM_BANDS] = { 15, 15, 17 };
TABLE int adm_scale0_masker_bias[ADM_BANDS] = { 1 << 14, 1 << 14, (1 << 16) - 1 };
TABLE int adm_scale0_threshold_shift[ADM_BANDS] = { 10, 10, 12 };

/* ADM's two edges differ: the first sample is not repeated, and the last one is. */
ALWAYS_INLINE int adm_reflect(int i, int count)
{
    return i < count ? MAX(i, -i) : 2 * count - 1 - i;
}

ALWAYS_INLINE int adm_dropped_bits(int magnitude)
{
    return MAX(floor_log2(U64(U32(magnitude) | 1U)) + 1 - ADM_RATIO_BITS, 0);
}

/*
 * libvmaf multiplies by a truncated reciprocal of the 15 leading bits. True division would give
 * different scores. The magnitudes of scale 0 have no more bits than that.
 */
ALWAYS_INLINE int adm_reciprocal(bool is_scale0, int reference)
{
    const int magnitude = MAX(MAX(reference, -reference), 1);
    const int dropped = is_scale0 ? 0 : adm_dropped_bits(magnitude);

    return I32((1U << 2 * ADM_RATIO_BITS) / ((U32(magnitude) + (1U << dropped >> 1)) >> dropped));
}

/* The ratio is limited to 1, so the distorted value can be limited to keep the product short. */
ALWAYS_INLINE int adm_restore_by(bool is_scale0, int reference, int distorted, int reciprocal)
{
    const int magnitude = MAX(reference, -reference), bias = 1 << (ADM_RATIO_BITS - 1);
    const uint32_t along =
        MIN(U32(MAX(reference < 0 ? -distorted : distorted, 0)), 2U * U32(magnitude));

    if (is_scale0) {
        const uint32_t ratio = (U32(reciprocal) * along + U32(bias)) >> ADM_RATIO_BITS;
        return (I32(MIN(ratio, 1U << ADM_RATIO_BITS)) * reference + bias) >> ADM_RATIO_BITS;
    }
    const uint32_t doubled = U32(U64(U32(reciprocal)) * U64(along) >>
                                 (ADM_RATIO_BITS - 1 + adm_dropped_bits(magnitude)));
    const int share = I32(MIN((doubled + 1U) >> 1, 1U << ADM_RATIO_BITS));

    return I32(round_shift(I64(share) * reference, ADM_RATIO_BITS));
}

ALWAYS_INLINE int adm_restore(int reference, int distorted)
{
    return adm_restore_by(false, reference, distorted, adm_reciprocal(false, reference));
}

/* One band's contribution to a position: its magnitude, and 1/30 and 1/15 of its masker's. */
STRUCT(AdmShares)
{
    int magnitude, thirtieth, fifteenth;
};

/* At scale 0 the factor and the values have 16 bits each. */
ALWAYS_INLINE AdmShares adm_weigh(bool is_scale0, int band, int factor, int measured, int masking)
{
    AdmShares shares;

    if (is_scale0) {
        const int masker =
            (factor * masking + adm_scale0_masker_bias[band]) >> adm_scale0_masker_shift[band];
        const int size = MAX(masker, -masker), bias = 1 << (ADM_SCALE0_FRACTION_BITS - 1);

        shares.magnitude = factor * MAX(measured, -measured);
        shares.thirtieth = (size * ADM_SCALE0_THIRTIETH + bias) >> ADM_SCALE0_FRACTION_BITS;
        shares.fifteenth = (size * ADM_SCALE0_FIFTEENTH + bias) >> ADM_SCALE0_FRACTION_BITS;
        return shares;
    }
    const int weighted = I32(round_shift(I64(factor) * measured, ADM_WEIGHT_SHIFT));
    const int masker = I32(round_shift(I64(factor) * masking, ADM_WEIGHT_SHIFT));
    const uint64_t size = U64(U32(MAX(masker, -masker)));

    shares.magnitude = MAX(weighted, -weighted);
    /* Both are one less than the rounded value in libvmaf. */
    shares.thirtieth = I32(round_shift_unsigned(size * U64(ADM_THIRTIETH), 32)) - 1;
    shares.fifteenth = I32(round_shift_unsigned(size * U64(ADM_FIFTEENTH), 32)) - 1;
    return shares;
}

/* By how much a weighted magnitude exceeds the threshold, which at scale 0 is never negative. */
ALWAYS_INLINE uint32_t adm_excess(bool is_scale0, int band, int magnitude, int64_t threshold)
{
    const int shift = adm_scale0_threshold_shift[band];

    if (is_scale0)
        return U32(MAX(magnitude - (MIN(I32(threshold), 0x7fffffff >> shift) << shift), 0));
    return U32(MAX(magnitude - threshold, 0));
}

/* The cube of e is ((e * e + square_bias) >> square_shift) * e, rounded by cube_shift. */
STRUCT(AdmCube)
{
    uint64_t square_bias;
    int square_shift, cube_shift;
};

ALWAYS_INLINE uint64_t adm_cube(uint64_t e, AdmCube cube)
{
    const uint64_t square = (e * e + cube.square_bias) >> cube.square_shift;
    return round_shift_unsigned(square * e, cube.cube_shift);
}

#endif
