/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels of float_adm_dsp.h, written with simd/lanes.h. The wavelet and the test of direction
 * round as libvmaf's do, because that test switches between very different results.
 */
#include "metrics/float_adm/float_adm_dsp.h"
#include "simd/lanes.h"

/* The four-tap Daubechies pair. */
ALWAYS_INLINE void wavelet(float *low, float *high, const lf32 *in)
{
    const float a = 0.482962913144690F, b = 0.836516303737469F;
    const float c = 0.224143868041857F, d = -0.129409522550921F;

    l_store(low, in[0] * a + in[1] * b + in[2] * c + in[3] * d);
    l_store(high, in[0] * d - in[1] * c + in[2] * b - in[3] * a);
}

static void vertical(float *low, float *high, const float *const *rows, AdmRange range)
{
    const float *first = rows[0], *second = rows[1], *third = rows[2], *fourth = rows[3];

    for (int x = ALIGN_DOWN(range.begin, LANES); x < range.end; x += LANES)
        wavelet(low + x, high + x,
                (const lf32[]){ l_load(first + x), l_load(second + x), l_load(third + x),
                                l_load(fourth + x) });
}

static void horizontal(float *low, float *high, const float *row, AdmRange range)
{
    for (int x = ALIGN_DOWN(range.begin, LANES); x < range.end; x += LANES) {
        lf32 in[ADM_TAPS];

        l_load_pairs(in, row + 2 * x - 1);
        l_load_pairs(in + 2, row + 2 * x + 1);
        wavelet(low + x, high + x, in);
    }
}

/* The gain limit where both details point the same way within a degree, and 1 elsewhere. */
ALWAYS_INLINE lf32 allowed_gain(const lf32 *o, const lf32 *t, float gain_limit)
{
    const lf32 dot = o[ADM_H] * t[ADM_H] + o[ADM_V] * t[ADM_V];
    const lf32 bound = (float)ADM_COS2_LIMIT * (o[ADM_H] * o[ADM_H] + o[ADM_V] * o[ADM_V]) *
                       (t[ADM_H] * t[ADM_H] + t[ADM_V] * t[ADM_V]);

    return l_select(l_less(dot, l_splat(0)), l_splat(1),
                    l_select(l_less(dot * dot, bound), l_splat(1), l_splat(gain_limit)));
}

static void decouple(const FloatPart *parts, const FloatDetail *reference,
                     const FloatDetail *distorted, const FloatAdmWeights *weights, AdmRange range)
{
    for (int x = ALIGN_DOWN(range.begin, LANES); x < range.end; x += LANES) {
        lf32 o[ADM_BANDS], t[ADM_BANDS], totals[ADM_PARTS] = { l_splat(0), l_splat(0) };

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            o[b] = l_load(reference->band[b] + x);
            t[b] = l_load(distorted->band[b] + x);
        }
        const lf32 gain = allowed_gain(o, t, weights->gain_limit);

        UNROLL
        for (int b = 0; b < ADM_BANDS; b++) {
            /* The distorted detail restores the reference as far as it has the same sign. */
            const lf32 limit = l_at_least(l_times_sign(o[b], t[b]), 0) * gain;
            const lf32 restored = l_min(l_abs(t[b]), limit);
            const lf32 magnitudes[ADM_PARTS] = { restored, l_abs(t[b]) - restored };

            UNROLL
            for (int part = 0; part < ADM_PARTS; part++) {
                l_store(parts[part].signal.band[b] + x, magnitudes[part] * weights->band[b]);
                totals[part] += magnitudes[part] * weights->band[b];
            }
        }
        UNROLL
        for (int part = 0; part < ADM_PARTS; part++)
            l_store(parts[part].total + x, totals[part]);
    }
}

static void mask(const FloatDetail *excess, const FloatDetail *signal, const float *const *masker,
                 AdmRange range)
{
    for (int x = ALIGN_DOWN(range.begin, LANES); x < range.end; x += LANES) {
        lf32 sum = l_load(masker[1] + x); /* the centre counts twice */

        UNROLL
        for (int y = 0; y < 3; y++)
            sum += l_load(masker[y] + x - 1) + l_load(masker[y] + x) + l_load(masker[y] + x + 1);
        UNROLL
        for (int b = 0; b < ADM_BANDS; b++)
            l_store(excess->band[b] + x,
                    l_at_least(l_load(signal->band[b] + x) - sum * (1.0F / 30), 0));
    }
}

const FloatAdmDsp SIMD_NAME(fovea_float_adm_dsp) = { vertical, horizontal, decouple, mask };
