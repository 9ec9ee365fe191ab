/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Computes VIF's information from the lists of moments. Part of vif_simd.c. */
#ifndef FOVEA_METRICS_VIF_VIF_INFORMATION_SIMD_H
#define FOVEA_METRICS_VIF_VIF_INFORMATION_SIMD_H

#include "metrics/vif/vif_dsp.h"
#include "simd/simd.h"

/*
 * libvmaf's fixed-point logarithm of n, plus a constant, with no gather from its 32768-entry table.
 *
 * The mantissa falls in one of eight segments. It is divided by a value near the segment's middle
 * whose logarithm is a whole number of units, and a quartic gives the logarithm of the quotient.
 * The last step adds 1.5 * 2^23, so that its one rounding is to an integer. With these constants
 * all 32768 mantissas give the table's value, which checkasm verifies.
 */
ALWAYS_INLINE vu32 fixed_log2(vu32 n)
{
    enum {
        SEGMENT_SHIFT = 20, /* leaves the exponent and three bits of the mantissa */
        SEGMENT_UNITS = VIF_LOG_ONE / 8,
        LEADING_MANTISSA = 0x007fff00,
        FLOAT_ONE = 0x3f800000,
        ROUNDER = 3 << 22,
    };
    static const float reciprocals[8] = { 0.94121629F,  0.84203589F,  0.762025177F, 0.695712388F,
                                          0.639917374F, 0.592594743F, 0.551751435F, 0.516163111F };
    /* The logarithm of each segment's middle, minus SEGMENT_UNITS for every segment before it. */
    static const float middles[8] = { ROUNDER + 179, ROUNDER + 252, ROUNDER + 291, ROUNDER + 304,
                                      ROUNDER + 295, ROUNDER + 266, ROUNDER + 221, ROUNDER + 162 };
    static const float quartic[4] = { -740.255371F, 987.539001F, -1477.3197F, 2954.63696F };

    const vu32 bits = (vu32)v_top16_to_f32(n);
    const vu32 segment = bits >> SEGMENT_SHIFT;
    const vf32 mantissa = (vf32)((bits & LEADING_MANTISSA) | FLOAT_ONE);
    const vf32 excess = v_fma_f32(mantissa, v_lookup8(reciprocals, segment), v_splat_f32(-1));
    vf32 slope = v_splat_f32(quartic[0]);

    UNROLL
    for (int i = 1; i < 4; i++)
        slope = v_fma_f32(slope, excess, v_splat_f32(quartic[i]));
    return (vu32)v_fma_f32(slope, excess, v_lookup8(middles, segment)) + segment * SEGMENT_UNITS;
}

/* Zeros past the end of a list count for nothing. A tile's sums fit 32 bits in each lane. */
static int64_t reference_info(int32_t *reference_variance, int count)
{
    const vu32 noise_log = fixed_log2(v_splat(VIF_NOISE));
    vu32 sum = { 0 };

    v_store(reference_variance + count, v_splat(0));
    for (int i = 0; i < count; i += LANES)
        sum += fixed_log2(v_load(reference_variance + i) + VIF_NOISE) - noise_log;
    return (int64_t)v_sum_u32(sum);
}

enum {
    BATCH = 16 /* vectors that pass through one step before the next step starts */
};

/* The distortion as a gain on the reference, plus noise. */
typedef struct Channel {
    vf64 gain[2], reference_variance[2];
    vu32 noise;
} Channel;

ALWAYS_INLINE void fit_channel(Channel *channel, vu32 reference_variance, vu32 variance,
                               vu32 covariance)
{
    const vu32 zero = v_splat(0);
    /*
     * Where no information survives, a zero covariance makes the gain 0 and the logarithms equal.
     */
    const vu32 useful = v_keep(v_less_i32(zero, variance), v_max_i32(covariance, zero));
    vf64 residual[2];

    UNROLL
    for (int h = 0; h < 2; h++) {
        const vf64 k = v_to_f64(useful, h);
        channel->reference_variance[h] = v_to_f64(reference_variance, h);
        channel->gain[h] = k / (channel->reference_variance[h] + VIF_EPSILON);
        residual[h] = v_to_f64(variance, h) - channel->gain[h] * k;
    }
    channel->noise = v_max_i32(v_from_f64(residual[0], residual[1]), zero) + VIF_NOISE;
}

ALWAYS_INLINE vu32 limited_signal(const Channel *channel, double gain_limit)
{
    vf64 signal[2];

    UNROLL
    for (int h = 0; h < 2; h++) {
        const vf64 gain = v_min_f64(channel->gain[h], gain_limit - (vf64){ 0 });
        signal[h] = gain * gain * channel->reference_variance[h];
    }
    return v_from_f64(signal[0], signal[1]);
}

/* In steps, since one long chain from the division to the logarithm would leave the core idle. */
static void distorted_info(int32_t *reference_variance, int32_t *variance, int32_t *covariance,
                           int count, const double *gain_limits, int gain_count, int64_t *sums)
{
    vu32 noise_logs = { 0 }, total_logs[VIF_MAX_GAINS];
    Channel channels[BATCH];

    v_store(reference_variance + count, v_splat(0));
    v_store(variance + count, v_splat(0));
    for (int g = 0; g < gain_count; g++)
        total_logs[g] = v_splat(0);

    for (int begin = 0; begin < count; begin += BATCH * LANES) {
        const int vectors = MIN((count - begin + LANES - 1) / LANES, BATCH);

        for (int b = 0, i = begin; b < vectors; b++, i += LANES)
            fit_channel(&channels[b], v_load(reference_variance + i), v_load(variance + i),
                        v_load(covariance + i));
        for (int b = 0; b < vectors; b++)
            noise_logs += fixed_log2(channels[b].noise);
        for (int g = 0; g < gain_count; g++) {
            vu32 totals[BATCH], logs = total_logs[g];
            for (int b = 0; b < vectors; b++)
                totals[b] = channels[b].noise + limited_signal(&channels[b], gain_limits[g]);
            for (int b = 0; b < vectors; b++)
                logs += fixed_log2(totals[b]);
            total_logs[g] = logs;
        }
    }
    for (int g = 0; g < gain_count; g++)
        sums[g] += (int64_t)v_sum_u32(total_logs[g] - noise_logs);
}

static void lost_info(int32_t *out, const int32_t *reference_variance, const int32_t *variance,
                      const int32_t *covariance, int count, double gain_limit)
{
    const vu32 noise_log = fixed_log2(v_splat(VIF_NOISE));

    for (int i = 0; i < count; i += LANES) {
        const vu32 own = v_load(reference_variance + i);
        Channel channel;

        fit_channel(&channel, own, v_load(variance + i), v_load(covariance + i));
        const vu32 kept = fixed_log2(channel.noise + limited_signal(&channel, gain_limit)) -
                          fixed_log2(channel.noise);
        v_store(out + i, fixed_log2(own + VIF_NOISE) - noise_log - kept);
    }
}

#endif
