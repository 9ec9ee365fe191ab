/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Evaluates the piecewise polynomials of IctcpColors. A float's own bits give the segment. */
#ifndef FOVEA_IMAGE_ICTCP_CURVES_H
#define FOVEA_IMAGE_ICTCP_CURVES_H

#include "image/ictcp_dsp.h"
#include "shaders/common/ictcp_math.h"

/*
 * The EOTF's segments are the eighths of the four octaves of the signal plus 1/16. Those of the
 * inverse are the octaves of the light, up to 128, which no signal in the first reaches.
 */
#define EOTF_SHIFT       0.0625F
#define EOTF_CURVE_LIMIT (1 - EOTF_SHIFT)
enum {
    EOTF_SEGMENT_BITS = MANTISSA_BITS - 3,
    ONE_BITS = 0x3f800000,
};

#if HAVE_LOOKUP32
ALWAYS_INLINE lf32 evaluate_curve(const CurveTerms terms, li32 segment, lf32 x)
{
    lf32 sum = l_lookup32(terms[CURVE_TERMS - 1], segment);

    UNROLL
    for (int i = CURVE_TERMS - 2; i >= 0; i--)
        sum = l_fma(sum, x, l_lookup32(terms[i], segment));
    return sum;
}

/* The polynomial's variable is the integer in the bits below the segment's. */
ALWAYS_INLINE lf32 eotf_curve(const CurveTerms terms, lf32 rounded_signal)
{
    const li32 bits = l_bits(rounded_signal - (SIGNAL_ROUNDER - EOTF_SHIFT));

    return evaluate_curve(terms, bits >> EOTF_SEGMENT_BITS,
                          l_to_f32(bits & ((1 << EOTF_SEGMENT_BITS) - 1)));
}

/* The polynomial's variable is the rounded significand, from 1 to 2. */
ALWAYS_INLINE lf32 inverse_pq_curve(const CurveTerms terms, lf32 light)
{
    const li32 bits = rounded_light_bits(light);
    const int kept = (1 << MANTISSA_BITS) - (1 << LIGHT_DROPPED_BITS);

    return evaluate_curve(terms, bits >> MANTISSA_BITS, l_from_bits((bits & kept) | ONE_BITS));
}
#endif

#endif
