/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The operations of simd/lanes.h and simd/powers.h for GPU kernels, where a lane is a thread.
 * Results are close to the CPU's but not identical: drivers may fuse operations, and powers use the
 * device's instructions.
 */
#ifndef FOVEA_SHADERS_COMMON_LANES_H
#define FOVEA_SHADERS_COMMON_LANES_H

#define lf32 float
#define li32 int

#define l_splat(value)            F32(value)
#define l_to_f32(a)               F32(a)
#define l_to_i32(a)               I32(a)
#define l_gather(words, i)        I32(load_u16(words, i) | load_u16(words, (i) + 1) << 16)
#define l_bits(a)                 I32(float_bits(a))
#define l_from_bits(a)            float_of_bits(U32(a))
#define l_fma(a, b, c)            fma(F32(a), F32(b), F32(c))
#define l_scale_add(a, factor, b) l_fma(a, factor, b)
#define l_linear(a, factor, term) l_fma(a, factor, term)
#define l_sqrt(a)                 sqrt(a)
#define l_less(a, b)              ((a) < (b))
#define l_select(mask, yes, no)   ((mask) ? (yes) : (no))
#define l_pow(x, power)           exp2(log2(x) * (power))
#define l_at_least(a, bound)      l_max(a, F32(bound))
#define l_mix(v, weights, offset)                                                                  \
    l_fma((v)[2], (weights)[2], l_fma((v)[1], (weights)[1], l_fma((v)[0], (weights)[0], offset)))

ALWAYS_INLINE float l_min(float a, float b)
{
    return MIN(a, b);
}

ALWAYS_INLINE float l_max(float a, float b)
{
    return MAX(a, b);
}

ALWAYS_INLINE float l_abs(float a)
{
    return float_of_bits(float_bits(a) & 0x7fffffffU);
}

ALWAYS_INLINE float l_times_sign(float a, float other)
{
    return float_of_bits(float_bits(a) ^ (float_bits(other) & 0x80000000U));
}

ALWAYS_INLINE float l_ratio(float a, float b)
{
    return a == b ? 1.0F : a / b;
}

ALWAYS_INLINE float l_geometric_mean(float a, float b)
{
    return a == b ? a : sqrt(a * b);
}

/* One Newton step corrects the last bits of the device's power function. */
ALWAYS_INLINE float l_cbrt(float x)
{
    const float inverse = l_pow(x, -1.0F / 3.0F), guess = x * inverse * inverse;

    return l_fma(guess * (2.0F / 3.0F), l_fma(-guess, inverse, 1), guess);
}

#endif
