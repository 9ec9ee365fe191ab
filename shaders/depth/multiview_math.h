/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Per-pixel arithmetic of the multi-view solver. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_DEPTH_MULTIVIEW_MATH_H
#define FOVEA_SHADERS_DEPTH_MULTIVIEW_MATH_H

#include "shaders/depth/multiview_types.h"

#ifdef IN_KERNEL
#include "shaders/common/lanes.h"
#else
#include "simd/lanes.h"
#endif

/* ---- Sampling a neighbour ---- */

STRUCT(MvPosition)
{
    li32 at; /* index of the top-left pixel, clamped to the picture */
    lf32 right, down;
    lf32 margin; /* negative outside the picture or behind the camera */
};

ALWAYS_INLINE MvPosition mv_project(MvWarp w, lf32 x, float y, lf32 level)
{
    lf32 projected[3];
    MvPosition p;

    UNROLL
    for (int i = 0; i < 3; i++)
        projected[i] = x * w.matrix[3 * i] + (y * w.matrix[3 * i + 1] + w.matrix[3 * i + 2]) +
                       level * w.shift[i];
    const lf32 inverse = 1.0F / l_at_least(projected[2], 1e-6F), u = projected[0] * inverse,
               v = projected[1] * inverse;
    const lf32 column = l_min(l_at_least(u, 0.0F), l_splat(F32(w.grid.width - 1)));
    const lf32 row = l_min(l_at_least(v, 0.0F), l_splat(F32(w.grid.height - 1)));

    p.at = l_to_i32(row) * w.grid.pitch + l_to_i32(column);
    p.right = column - l_to_f32(l_to_i32(column));
    p.down = row - l_to_f32(l_to_i32(row));
    p.margin = l_min(0.25F - l_max(l_abs(u - column), l_abs(v - row)), projected[2]);
    return p;
}

ALWAYS_INLINE lf32 mv_lerp(li32 pair, lf32 fraction)
{
    return l_to_f32(pair & 0xffff) + fraction * l_to_f32((pair >> 16) - (pair & 0xffff));
}

/* Returns a bilinear sample, centred on 0 and rounded so that a patch's sums are exact. */
ALWAYS_INLINE li32 mv_value_at(Buffer values, int pitch, MvPosition p)
{
    const lf32 upper = mv_lerp(l_gather(values, p.at), p.right),
               lower = mv_lerp(l_gather(values, p.at + pitch), p.right);

    return l_to_i32(upper + p.down * (lower - upper) + 0.5F) - MV_MID_VALUE;
}

/* Returns the L*, a* and b* bytes of the nearest pixel. */
ALWAYS_INLINE li32 mv_color_at(Buffer colors, int pitch, MvPosition p)
{
    return l_gather(colors,
                    2 * (p.at + l_to_i32(p.right + 0.5F) + l_to_i32(p.down + 0.5F) * pitch));
}

ALWAYS_INLINE lf32 mv_channel(li32 color, int channel)
{
    return l_to_f32(color >> 8 * channel & 0xff);
}

/* ---- Zero-mean normalised cross-correlation (ZNCC) of patches ---- */

/* Added to each patch's variance, so that a textureless patch correlates with nothing. */
ALWAYS_INLINE float mv_noise(int scale)
{
    return scale == MV_COARSE ? 5.0F : 25.0F;
}

/*
 * Returns the square of the correlation, or 0 if that is negative. Squaring lets the neighbours
 * that match well outvote the chance correlations of those in which the point is occluded.
 */
ALWAYS_INLINE lf32 mv_squared_correlation(lf32 covariance, lf32 ref, lf32 other, int scale)
{
    const lf32 positive = l_at_least(covariance, 0.0F);

    return positive * positive / ((ref + mv_noise(scale)) * (other + mv_noise(scale)));
}

ENUM(MV_PLAIN_AREA = (2 * MV_PLAIN_RADIUS + 1) * (2 * MV_PLAIN_RADIUS + 1));

/*
 * Returns the covariance of two unweighted patches from their sums. Coarse values are small enough
 * for integer arithmetic. From fine ones, the integer parts of the means are subtracted first,
 * since floats would otherwise lose faint texture.
 */
ALWAYS_INLINE lf32 mv_covariance(li32 products, li32 a, li32 b, int scale)
{
    const float inverse_area = 1.0F / F32(MV_PLAIN_AREA);

    if (scale == MV_COARSE)
        return l_to_f32(products * MV_PLAIN_AREA - a * b) * (inverse_area * inverse_area);
    const li32 a_mean = l_to_i32(l_to_f32(a) * inverse_area),
               b_mean = l_to_i32(l_to_f32(b) * inverse_area);
    const li32 a_rest = a - a_mean * MV_PLAIN_AREA, b_rest = b - b_mean * MV_PLAIN_AREA;

    return (l_to_f32(products - a_mean * b - b_mean * a_rest) -
            l_to_f32(a_rest) * l_to_f32(b_rest) * inverse_area) *
           inverse_area;
}

/* A weighted patch's sample is the reference's value, L*, a* and b*, then the neighbour's. */
ENUM(MV_CHANNELS = 4, MV_SAMPLE = 2 * MV_CHANNELS);

STRUCT(MvMoments)
{
    lf32 weight, a, b, aa, bb, ab;
};

/* The colour distance at which a sample's weight falls by a factor of e. */
ALWAYS_INLINE float mv_color_falloff(int scale)
{
    return scale == MV_COARSE ? 5.5F : 15.5F;
}

#define MV_SPACE_FALLOFF 8.0F

/*
 * Adds a sample with an adaptive support weight. `d` is the sample minus the patch's centre, and
 * `distance` is how far it is from the centre, in pixels.
 *
 * The weight is exp(-(sum of both views' colour distances) / colour falloff - 2 * distance / space
 * falloff). The two colour distances are assumed equal, which saves a square root, and exp(-x) is
 * approximated by (1 - x / 16)^16.
 */
ALWAYS_INLINE MvMoments mv_add_sample(MvMoments m, const lf32 d[MV_SAMPLE], float distance,
                                      int scale)
{
    const lf32 squares = l_fma(d[1], d[1], l_fma(d[2], d[2], d[3] * d[3])) +
                         l_fma(d[5], d[5], l_fma(d[6], d[6], d[7] * d[7]));
    lf32 weight =
        l_at_least(l_linear(l_sqrt(squares), -1.4142135F / 16.0F / mv_color_falloff(scale),
                            1.0F - distance * (2.0F / 16.0F / MV_SPACE_FALLOFF)),
                   0.125F);

    UNROLL
    for (int i = 0; i < 4; i++)
        weight *= weight;
    const lf32 a = weight * d[0], b = weight * d[MV_CHANNELS];

    m.weight += weight;
    m.a += a;
    m.b += b;
    m.aa = l_fma(a, d[0], m.aa);
    m.bb = l_fma(b, d[MV_CHANNELS], m.bb);
    m.ab = l_fma(a, d[MV_CHANNELS], m.ab);
    return m;
}

ALWAYS_INLINE lf32 mv_weighted_squared_correlation(MvMoments m, int scale)
{
    const lf32 inverse_weight = 1.0F / m.weight, a = m.a * inverse_weight, b = m.b * inverse_weight;

    return mv_squared_correlation(m.ab * inverse_weight - a * b,
                                  l_at_least(m.aa * inverse_weight - a * a, 0.0F),
                                  l_at_least(m.bb * inverse_weight - b * b, 0.0F), scale);
}

/* ---- Combining the neighbours ---- */

/*
 * A tally packs the sum of the neighbours' squared correlations (low bits) and the number of
 * neighbours that see the point (high bits).
 */
ENUM(MV_TALLY_ONE = 1 << 14, MV_TALLY_SHIFT = 20);

ALWAYS_INLINE li32 mv_vote(lf32 correlation, lf32 margin)
{
    const lf32 vote =
        l_min(correlation, l_splat(1.0F)) * F32(MV_TALLY_ONE) + F32(1 << MV_TALLY_SHIFT);

    return l_to_i32(l_select(l_less(l_splat(0.0F), margin), vote, l_splat(0.0F)));
}

/*
 * Returns the mean vote, with `prior_votes` extra votes of 0 so that a point seen by few
 * neighbours cannot beat one seen by many.
 */
ALWAYS_INLINE lf32 mv_mean_vote(li32 tally, float prior_votes)
{
    return l_to_f32(tally & ((1 << MV_TALLY_SHIFT) - 1)) /
           (l_at_least(l_to_f32(tally >> MV_TALLY_SHIFT) + prior_votes, 1.0F) * F32(MV_TALLY_ONE));
}

ENUM(MV_MAX_COST = 16);

ALWAYS_INLINE li32 mv_cost(li32 tally)
{
    return l_to_i32((1.0F - mv_mean_vote(tally, 1.0F)) * F32(MV_MAX_COST) + 0.5F);
}

/* ---- Sub-step peak of the fine search ---- */

STRUCT(MvPeak)
{
    lf32 steps, data_weight, similarity;
};

/* The penalty on the farthest step, so that a search with flat scores stays where it is. */
#define MV_CENTRE_BIAS  0.01F
#define MV_DATA_WEIGHT  0.5F
#define MV_MIN_RESIDUAL 0.05F

/*
 * Fits a parabola through the best step and its two neighbours. The data weight grows with the
 * sharpness of the peak and with its closeness to a perfect match.
 */
ALWAYS_INLINE MvPeak mv_peak(const li32 tallies[MV_STEPS])
{
    lf32 votes[MV_STEPS];
    MvPeak peak;

    UNROLL
    for (int i = 0; i < MV_STEPS; i++)
        votes[i] = mv_mean_vote(tallies[i], 1.0F) -
                   MV_CENTRE_BIAS * F32((i - MV_SEARCH_RADIUS) * (i - MV_SEARCH_RADIUS)) /
                       F32(MV_SEARCH_RADIUS * MV_SEARCH_RADIUS);
    lf32 best = l_splat(-1.0F), before = best, after = best;

    peak.steps = peak.similarity = best;
    UNROLL
    for (int i = 1; i < MV_STEPS - 1; i++) {
        const lf32 previous_best = best;

        best = l_max(best, votes[i]);
        before = l_select(l_less(previous_best, best), votes[i - 1], before);
        after = l_select(l_less(previous_best, best), votes[i + 1], after);
        peak.steps =
            l_select(l_less(previous_best, best), l_splat(F32(i - MV_SEARCH_RADIUS)), peak.steps);
        peak.similarity =
            l_select(l_less(previous_best, best), mv_mean_vote(tallies[i], 0.0F), peak.similarity);
    }
    const lf32 sharpness = l_at_least(2.0F * best - before - after, 1e-5F);

    peak.steps += l_min(l_at_least(0.5F * (after - before) / sharpness, -1.0F), l_splat(1.0F));
    peak.data_weight = MV_DATA_WEIGHT * sharpness / (1.0F - peak.similarity + MV_MIN_RESIDUAL);
    peak.similarity = l_sqrt(peak.similarity);
    return peak;
}

/* ---- Optimisation ---- */

#define MV_EDGE    2.0F /* levels; adjacent pixels further apart barely smooth each other */
#define MV_DAMPING 1e-3F

/*
 * One step of gradient descent on data_weight * (level - target)^2 plus a robust penalty on the
 * differences from the four adjacent levels. The gradient is scaled by the curvature. A planar
 * surface is a linear ramp of levels, so it is left unchanged.
 */
ALWAYS_INLINE lf32 mv_descend(lf32 level, const lf32 adjacent[4], lf32 target, lf32 data_weight)
{
    lf32 pull = data_weight * (target - level), curvature = data_weight + MV_DAMPING;

    UNROLL
    for (int i = 0; i < 4; i++) {
        const lf32 difference = adjacent[i] - level,
                   root = 1.0F + difference * difference * (1.0F / (MV_EDGE * MV_EDGE));
        const lf32 weight = 1.0F / (root * root);

        pull += weight * difference;
        curvature += weight;
    }
    return level + 0.9F * pull / curvature;
}

#endif
