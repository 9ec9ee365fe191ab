/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of infer_dsp.h. The compiler vectorises those that do not use simd/lanes.h. */
#include <math.h>

#include "infer/infer_dsp.h"
#include "simd/powers.h"

static void add_row(float *sums, const int16_t *row, float weight, int is_first, int width)
{
    for (int x = 0; x < width; x += LANES)
        l_store(sums + x, l_scale_add(l_to_f32(l_load_words(row + x)), weight,
                                      is_first ? l_splat(0) : l_load(sums + x)));
}

static void resize_row(float *out, const float *in, const Taps *given)
{
    const Taps taps = *given;

    for (int x = 0; x < taps.size; x += LANES) {
        lf32 sum = l_splat(0);

        for (int t = 0, at = x; t < taps.count; t++, at += taps.pitch)
            sum = l_fma(l_gather_f32(in, l_load_i32(taps.indices + at)), l_load(taps.weights + at),
                        sum);
        l_store(out + x, sum);
    }
}

ALWAYS_INLINE lf32 srgb_curve(lf32 light)
{
    const float knee = 0.0031308F;

    return l_select(l_less(light, l_splat(knee)), light * 12.92F,
                    l_linear(l_pow(l_at_least(light, knee), 1 / 2.4F), 1.055F, -0.055F));
}

static void to_rgb(float *const *rows, const ColorTransform *transform, int width)
{
    const ColorTransform t = *transform;

    for (int x = 0; x < width; x += LANES) {
        const lf32 in[3] = { l_load(rows[0] + x), l_load(rows[1] + x), l_load(rows[2] + x) };

        UNROLL
        for (int i = 0; i < 3; i++) {
            const lf32 unit =
                l_min(l_at_least(l_mix(in, t.weights[i], t.offsets[i]), 0), l_splat(1));

            l_store(rows[i] + x,
                    l_linear(t.is_linear ? srgb_curve(unit) : unit, t.gains[i], t.biases[i]));
        }
    }
}

static void blend_rows(float *out, const float *a, const float *b, float weight, int width)
{
    for (int x = 0; x < width; x += LANES)
        l_store(out + x, l_scale_add(l_load(b + x), weight, l_load(a + x) * (1 - weight)));
}

static void sigmoid(float *values, int count)
{
    const float limit = 30; /* the result is within 1e-13 of its own limit there */

    for (int i = 0; i < count; i += LANES) {
        const lf32 logit = l_min(l_at_least(l_load(values + i), -limit), l_splat(limit));

        l_store(values + i, 1.0F / (1.0F + l_exp2_product(logit, (float)-M_LOG2E)));
    }
}

static void keep_best(float *restrict best, float *restrict labels, const float *restrict scores,
                      float label, int count)
{
    int i = 0;

    for (; i + LANES <= count; i += LANES) {
        const lmask is_better = l_less(l_load(best + i), l_load(scores + i));

        l_store(labels + i, l_select(is_better, l_splat(label), l_load(labels + i)));
        l_store(best + i, l_select(is_better, l_load(scores + i), l_load(best + i)));
    }
    for (; i < count; i++) {
        labels[i] = best[i] < scores[i] ? label : labels[i];
        best[i] = best[i] < scores[i] ? scores[i] : best[i];
    }
}

ALWAYS_INLINE lf32 known_if_above(lf32 value, lf32 measure, float threshold)
{
    return l_select(l_less(l_splat(threshold), measure), value, l_splat(NAN));
}

static void finish_depth(float *values, const float *weights, const DepthTransform *transform,
                         int width)
{
    const DepthTransform t = *transform;

    for (int x = 0; x < width; x += LANES) {
        const lf32 sum = l_load(values + x), weight = l_load(weights + x);
        const lf32 value = t.gain * (t.inverts ? weight / sum : sum / weight);

        l_store(values + x, known_if_above(known_if_above(value, sum, t.floor), weight, 0.5F));
    }
}

static void finish_normals(float *const *rows, const float *weights, int width)
{
    for (int x = 0; x < width; x += LANES) {
        const lf32 n[3] = { l_load(rows[0] + x), l_load(rows[1] + x), l_load(rows[2] + x) };
        const lf32 length = l_sqrt(l_fma(n[0], n[0], l_fma(n[1], n[1], n[2] * n[2])));

        UNROLL
        for (int i = 0; i < 3; i++)
            l_store(rows[i] + x, known_if_above(known_if_above(n[i] / length, length, 0),
                                                l_load(weights + x), 0.5F));
    }
}

static void add_ramp(float *values, float gain, float first, float step, int width)
{
    static const float lanes[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

    for (int x = 0; x < width; x += LANES)
        l_store(values + x, l_scale_add(l_load(values + x), gain,
                                        l_linear(l_load(lanes) + (float)x, step, first)));
}

static void drop_uncertain(float *values, const float *certainties, float threshold, int width)
{
    for (int x = 0; x < width; x += LANES)
        l_store(values + x, known_if_above(l_load(values + x), l_load(certainties + x), threshold));
}

static void store_mask(uint8_t *restrict out, const float *restrict values, float threshold,
                       int width)
{
    for (int x = 0; x < width; x++)
        out[x] = values[x] > threshold ? UINT8_MAX : 0;
}

ALWAYS_INLINE int lower_alpha(int alpha, float value, float peak)
{
    const int sample = (int)(value * peak + 0.5F); // NOLINT(bugprone-incorrect-roundings): positive

    return MIN(alpha, sample);
}

static void store_alpha_8bit(uint8_t *restrict out, const float *restrict values, int width)
{
    for (int x = 0; x < width; x++)
        out[x] = (uint8_t)lower_alpha(out[x], values[x], UINT8_MAX);
}

static void store_alpha_16bit(uint16_t *restrict out, const float *restrict values, float peak,
                              int width)
{
    for (int x = 0; x < width; x++)
        out[x] = (uint16_t)lower_alpha(out[x], values[x], peak);
}

/* Returns 0 for NaN, and -1 for an overflow. */
ALWAYS_INLINE li32 scaled_sample(lf32 value, float scale)
{
    const lf32 raised = l_linear(value, scale, 0.5F), overflow = l_splat(-1);
    const lf32 in_range = l_select(l_less(raised, l_splat(65536)), l_at_least(raised, 1), overflow);

    return l_to_i32(l_select(l_less(l_splat(0), raised), in_range,
                             l_select(l_less(raised, l_splat(1)), overflow, l_splat(0))));
}

static int store_scaled(uint16_t *restrict out, const float *values, float scale, int width)
{
    int32_t samples[16 * INFER_SLACK];
    int overflows = 0;

    for (int first = 0; first < width; first += COUNT_OF(samples)) {
        const int count = MIN(width - first, COUNT_OF(samples));

        for (int i = 0; i < count; i += LANES)
            l_store_i32(samples + i, scaled_sample(l_load(values + first + i), scale));
        for (int i = 0; i < count; i++) {
            overflows += samples[i] < 0;
            out[first + i] = (uint16_t)MAX(samples[i], 0);
        }
    }
    return overflows;
}

const InferDsp SIMD_NAME(fovea_infer_dsp) = {
    add_row,           resize_row,     to_rgb,   blend_rows,     sigmoid,    keep_best,
    finish_depth,      finish_normals, add_ramp, drop_uncertain, store_mask, store_alpha_8bit,
    store_alpha_16bit, store_scaled,
};
