/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conversion of one pixel to ICtCp, by ITU-R BT.2100. GPU kernels include this too. */
#ifndef FOVEA_SHADERS_COMMON_ICTCP_MATH_H
#define FOVEA_SHADERS_COMMON_ICTCP_MATH_H

#include "shaders/common/ictcp.h"

#ifdef IN_KERNEL
#include "shaders/common/lanes.h"
#else
#include "simd/powers.h"
#endif

/* Gives R'G'B', each raised by SIGNAL_ROUNDER. */
ALWAYS_INLINE void rounded_signals(OUT lf32 rgb[3], const lf32 samples[3], const IctcpMatrices m)
{
    const lf32 red = l_linear(samples[0], m.to_red[0], m.offsets[0]);
    const lf32 blue = l_linear(samples[0], m.to_blue[0], m.offsets[2]);

    rgb[0] = l_at_least(l_scale_add(samples[2], m.to_red[1], red), 0) + SIGNAL_ROUNDER;
    rgb[1] = l_at_least(l_mix(samples, m.to_green, m.offsets[1]), 0) + SIGNAL_ROUNDER;
    rgb[2] = l_at_least(l_scale_add(samples[1], m.to_blue[1], blue), 0) + SIGNAL_ROUNDER;
}

ALWAYS_INLINE li32 eotf_index(lf32 rounded_signal)
{
    return l_bits(l_min(rounded_signal, l_splat(SIGNAL_ROUNDER + SIGNAL_MAX))) -
           SIGNAL_ROUNDER_BITS;
}

/* HLG's OOTF for a peak of 1000 cd/m^2, as a factor from scene light to display light. */
ALWAYS_INLINE lf32 hlg_gain(const lf32 scene[3])
{
    const float to_luminance[3] = { 0.2627F, 0.678F, 0.0593F };

    return l_pow(l_mix(scene, to_luminance, 1e-20F), 0.2F) * 10.0F;
}

/* The bits above the dropped ones are those of the rounded value. */
ALWAYS_INLINE li32 rounded_light_bits(lf32 light)
{
    return l_bits(light) + (1 << (LIGHT_DROPPED_BITS - 1));
}

ALWAYS_INLINE li32 pq_index(lf32 light)
{
    return (rounded_light_bits(l_min(light, l_splat(LIGHT_MAX))) - LIGHT_FLOOR_BITS) >>
           LIGHT_DROPPED_BITS;
}

/*
 * Undoes the effect that rounding the light has had on its PQ signal, for HLG: libvmaf has no
 * rounding to follow there. The signal's slope against the logarithm of the light is fitted within
 * 0.01.
 */
ALWAYS_INLINE lf32 unround_pq(lf32 signal, lf32 light)
{
    const lf32 rounded = l_from_bits(rounded_light_bits(light) & -(1 << LIGHT_DROPPED_BITS));
    const lf32 slope = signal * l_linear(signal, -0.219F, 0.315F);

    return l_fma((light - rounded) / rounded, slope, signal);
}

/* Gives centred 16-bit samples in limited range, not yet rounded. */
ALWAYS_INLINE void ictcp_of(OUT lf32 ictcp[3], const lf32 lms[3])
{
    const float chroma = 57344.0F / 4096.0F;
    const lf32 l = lms[0] - lms[1], s = lms[2] - lms[1];

    ictcp[0] = l_linear(lms[0] + lms[1], 56064.0F / 2.0F, 4096.0F - 32768.0F);
    ictcp[1] = l_scale_add(l, 6610.0F * chroma, s * (7003.0F * chroma));
    ictcp[2] = l_scale_add(l, 17933.0F * chroma, s * (-543.0F * chroma));
}

#endif
