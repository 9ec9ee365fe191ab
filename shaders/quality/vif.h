/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* VIF's GPU kernel processes one scale of one rendition, and makes the next scale. */
#ifndef FOVEA_SHADERS_QUALITY_VIF_H
#define FOVEA_SHADERS_QUALITY_VIF_H

#include "shaders/common/planes.h"
#include "shaders/common/soft_double.h"
#include "shaders/quality/vif_math.h"

/*
 * The variants are the scales, and then scale 0 of 8-bit pictures. As many follow that reuse the
 * reference's terms and its next scale, and leave VIF_SUM_REFERENCE_INFO out.
 */
#define VIF_8BIT_VARIANT   4
#define VIF_REUSE_VARIANTS 5

/* The members of VifScaleSums. One dispatch serves two gain limits, such as a model and its NEG. */
ENUM(VIF_LIMITS = 2);
ENUM(VIF_SUM_FLAT_COUNT = 0, VIF_SUM_REFERENCE_INFO = 1, VIF_SUM_FLAT_VARIANCE = 2,
     VIF_SUM_DISTORTED_INFO = 3);
#define VIF_SUM_COUNT 5

STRUCT(VifArgs)
{
    GpuAddress reference, distorted, next_reference, next_distorted;
    GpuAddress logarithms; /* 16 bits for each mantissa from 2^15 up */
    GpuAddress sums;
    /* The reference's local mean and variance, 64 bits for each position of each tile. */
    GpuAddress terms;
    GpuAddress map; /* this scale's layer */
    Factor squared_limits[VIF_LIMITS];
    int limit_count;
    int width, height;
    int tiles; /* that a workgroup processes, one below the other */
    int stores_terms;
    int drawn_limit; /* which of the limits the map shows, or -1 */
};

/* The distortion as a gain on the reference, plus noise. Both are variances. */
STRUCT(VifChannel)
{
    uint32_t signal, noise;
};

/* Emulates the double arithmetic of vif_dsp.c step by step, except for the gain limit. */
RARE VifChannel vif_fit_exactly(uint32_t reference, uint32_t distorted, uint32_t covariance)
{
    const uint64_t epsilon = 120892581961462UL; /* VIF_EPSILON * 2^64, rounded down */
    const int shift = 62 - floor_log2(U64(reference));
    const SoftDouble divisor = soft_rounded((U64(reference) << shift) + (epsilon >> (64 - shift)),
                                            true, -shift, SOFT_DOUBLE_BITS);
    const SoftDouble gain = soft_quotient(soft_of(covariance), divisor);
    const VifChannel channel = {
        U32(soft_floor(soft_product(soft_product(gain, gain), soft_of(reference)))),
        soft_floor_of_rest(distorted, soft_product(gain, soft_of(covariance))),
    };
    return channel;
}

/*
 * Gives the same results without doubles. All three moments must be positive. The signal and the
 * explained variance both lie next to the integer nearest covariance^2 / reference. The remainder
 * of that division tells on which side, unless it is within double rounding error of the boundary.
 */
ALWAYS_INLINE VifChannel vif_fit(uint32_t reference, uint32_t distorted, uint32_t covariance)
{
    const float inverse = fast_reciprocal(F32(reference));
    const uint32_t guess = U32(F32(covariance) * F32(covariance) * inverse);
    const float residual =
        F32(I64(U64(covariance) * U64(covariance) - U64(guess) * U64(reference)));
    const uint32_t nearest =
        guess + U32(I32(residual * inverse + (residual < 0.0F ? -0.5F : 0.5F)));
    const float rest = F32(I32(covariance * covariance - nearest * reference));

    /* VIF_EPSILON lowers the explained variance once, and the signal twice. */
    const float lowering = F32(nearest) * F32(VIF_EPSILON);
    const float explained_rest = rest - lowering, signal_rest = explained_rest - lowering;
    const float error_bound = F32(reference) * (F32(nearest) * 7.0F + F32(distorted) * 2.0F) *
                                  (1.0F / F32(I64(1) << 53)) +
                              lowering * (1.0F / F32(1 << 19));

    if (MIN(explained_rest * explained_rest, signal_rest * signal_rest) <=
        error_bound * error_bound)
        return vif_fit_exactly(reference, distorted, covariance);
    const uint32_t explained = nearest + U32(explained_rest > 0.0F);
    const VifChannel channel = { nearest - U32(signal_rest < 0.0F),
                                 distorted - MIN(explained, distorted) };
    return channel;
}

#endif
