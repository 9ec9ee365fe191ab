/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Evaluates the piecewise polynomials of IctcpColors. A float's own bits give the segment. */
#ifndef FOVEA_IMAGE_ICTCP_CURVES_H
#define FOVEA_IMAGE_ICTCP_CURVES_H

#include "image/hdr/ictcp_dsp.h"
#include "shaders/common/ictcp_math.h"

/*
 * The EOTF's segments are the quarters of the eight octaves of the signal plus EOTF_SHIFT. Those of
 * the inverse are the octaves of the light, up to 128, which no signal in the first reaches. Each
 * has a dark and a bright half, and most tiles need only the bright one.
 */
#define EOTF_SHIFT       0x1p-8F
#define EOTF_CURVE_LIMIT (1 - EOTF_SHIFT)
#define DARK_SIGNAL      (0x1p-4F - EOTF_SHIFT)
#define DARK_LIGHT       (LIGHT_FLOOR * (1 << CURVE_SEGMENTS))
enum {
    EOTF_SEGMENT_BITS = MANTISSA_BITS - 2,
    ONE_BITS = 0x3f800000,
};

#if HAVE_LANE_TABLES
enum {
    CURVE_MAX_VALUES = 6
};

typedef struct Curve {
    ltable terms[CURVE_TERMS];
} Curve;

ALWAYS_INLINE Curve load_curve(const CurveTerms terms)
{
    Curve curve;

    UNROLL
    for (int i = 0; i < CURVE_TERMS; i++)
        curve.terms[i] = l_table(terms[i]);
    return curve;
}

/*
 * With a second curve, bit 4 of the segment selects it. The values advance side by side, since each
 * step of one waits for the step before.
 */
ALWAYS_INLINE void evaluate_curve(lf32 *values, int count, const Curve *curve, const Curve *second,
                                  const li32 *segments, const lf32 *x)
{
    UNROLL
    for (int i = CURVE_TERMS - 1; i >= 0; i--) {
        UNROLL
        for (int v = 0; v < count; v++) {
            const lf32 term = second ? l_lookup32(curve->terms[i], second->terms[i], segments[v])
                                     : l_lookup16(curve->terms[i], segments[v]);

            values[v] = i == CURVE_TERMS - 1 ? term : l_fma(values[v], x[v], term);
        }
    }
}

/* Replaces rounded signals by light. The variable is the integer in the bits below the segment. */
ALWAYS_INLINE void eotf_curve(lf32 *values, int count, const Curve *curve, const Curve *second)
{
    li32 segments[CURVE_MAX_VALUES];
    lf32 x[CURVE_MAX_VALUES];

    UNROLL
    for (int v = 0; v < count; v++) {
        const li32 bits = l_bits(values[v] - (SIGNAL_ROUNDER - EOTF_SHIFT));

        segments[v] = (bits - l_bits(l_splat(EOTF_SHIFT))) >> EOTF_SEGMENT_BITS;
        x[v] = l_to_f32(bits & ((1 << EOTF_SEGMENT_BITS) - 1));
    }
    evaluate_curve(values, count, curve, second, segments, x);
}

/* Replaces light by PQ signals. The variable is the rounded significand, from 1 to 2. */
ALWAYS_INLINE void inverse_pq_curve(lf32 *values, int count, const Curve *curve,
                                    const Curve *second)
{
    const int kept = (1 << MANTISSA_BITS) - (1 << LIGHT_DROPPED_BITS);
    li32 segments[CURVE_MAX_VALUES];
    lf32 x[CURVE_MAX_VALUES];

    UNROLL
    for (int v = 0; v < count; v++) {
        const li32 bits = rounded_light_bits(values[v]) - LIGHT_FLOOR_BITS;

        segments[v] = bits >> MANTISSA_BITS;
        x[v] = l_from_bits((bits & kept) | ONE_BITS);
    }
    evaluate_curve(values, count, curve, second, segments, x);
}
#endif

#endif
