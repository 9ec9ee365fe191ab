/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ADM's kernels in plain C: the definition that the vector code must match bit for bit. */
#include "metrics/adm/adm_dsp.h"

#include <stdlib.h>

static int32_t wavelet(int is_high, int64_t a, int64_t b, int64_t c, int64_t d, int shift)
{
    const int *taps = adm_wavelet[is_high];
    return (int32_t)round_shift(taps[0] * a + taps[1] * b + taps[2] * c + taps[3] * d, shift);
}

#define VERTICAL(is_high, rows, x, shift)                                                          \
    wavelet(is_high, (rows)[0][x], (rows)[1][x], (rows)[2][x], (rows)[3][x], shift)
#define HORIZONTAL(is_high, at, shift) wavelet(is_high, (at)[-1], (at)[0], (at)[1], (at)[2], shift)

static void picture_vertical(int16_t *low, int16_t *high, const int16_t *const *rows,
                             AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        low[x] = (int16_t)VERTICAL(0, rows, x, ADM_PICTURE_SHIFT);
        high[x] = (int16_t)VERTICAL(1, rows, x, ADM_PICTURE_SHIFT);
    }
}

static void picture_horizontal(int32_t *approx, const AdmDetail *detail, const int16_t *low,
                               const int16_t *high, AdmRange range)
{
    for (ptrdiff_t x = range.begin; x < range.end; x++) {
        approx[x] = HORIZONTAL(0, low + 2 * x, ADM_PICTURE_SHIFT);
        detail->band[ADM_V][x] = HORIZONTAL(1, low + 2 * x, ADM_PICTURE_SHIFT);
        detail->band[ADM_H][x] = HORIZONTAL(0, high + 2 * x, ADM_PICTURE_SHIFT);
        detail->band[ADM_D][x] = HORIZONTAL(1, high + 2 * x, ADM_PICTURE_SHIFT);
    }
}

static void band_vertical(int32_t *low, int32_t *high, const int32_t *const *rows, int shift,
                          AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        low[x] = VERTICAL(0, rows, x, shift);
        high[x] = VERTICAL(1, rows, x, shift);
    }
}

static void band_horizontal(int32_t *approx, const AdmDetail *detail, const int32_t *low,
                            const int32_t *high, int shift, AdmRange range)
{
    for (ptrdiff_t x = range.begin; x < range.end; x++) {
        approx[x] = HORIZONTAL(0, low + 2 * x, shift);
        detail->band[ADM_V][x] = HORIZONTAL(1, low + 2 * x, shift);
        detail->band[ADM_H][x] = HORIZONTAL(0, high + 2 * x, shift);
        detail->band[ADM_D][x] = HORIZONTAL(1, high + 2 * x, shift);
    }
}

/* An aligned change is one of contrast, and counts as restored up to the gain limit. */
static int64_t apply_gain_limit(int32_t restored, int32_t distorted, double gain_limit)
{
    const double amplified = restored * gain_limit;

    if (restored == 0)
        return 0;
    return (int64_t)(restored > 0 ? MIN(amplified, distorted) : MAX(amplified, distorted));
}

static void match(const AdmMatch *m, const AdmDetail *reference, int with_gain, AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        const int aligned = adm_is_aligned(reference, &m->distorted, x);

        for (int b = 0; b < ADM_BANDS; b++) {
            const int32_t distorted = m->distorted.band[b][x];
            const int32_t restored = adm_restore(reference->band[b][x], distorted);

            m->restored.band[b][x] =
                aligned ? (int32_t)apply_gain_limit(restored, distorted, 1) : restored;
        }
        if (with_gain)
            m->aligned[x] = -aligned;
    }
}

static void weigh_part(const AdmWeighted *out, const AdmMatch *m, const AdmWeights *w, int part,
                       AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        int64_t thirtieths = 0, fifteenths = 0;

        for (int b = 0; b < ADM_BANDS; b++) {
            const int32_t distorted = m->distorted.band[b][x], plain = m->restored.band[b][x];
            const int64_t restored = w->gain_limit > 1 && m->aligned[x]
                                         ? apply_gain_limit(plain, distorted, w->gain_limit)
                                         : plain;
            const int32_t pieces[ADM_PARTS] = { (int32_t)restored, distorted - (int32_t)restored };
            const AdmShares shares =
                adm_weigh(w->scale == 0, b, w->factor[b], pieces[part], pieces[1 - part]);

            thirtieths += shares.thirtieth;
            fifteenths += shares.fifteenth;
            out->signal.band[b][x] = shares.magnitude;
        }
        out->spread[x] = (int32_t)thirtieths;
        out->centre[x] = (int32_t)(fifteenths - thirtieths);
    }
}

static void weigh(const AdmWeighted *out, const AdmMatch *m, const AdmWeights *w, AdmRange range)
{
    for (int part = 0; part < w->parts; part++)
        weigh_part(&out[part], m, w, part, range);
}

static void masked_energy(uint64_t *sums, const AdmWeighted *const *rows, int scale,
                          const AdmCube *cubes, AdmRange range)
{
    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = 0;
    for (int x = range.begin; x < range.end; x++) {
        int64_t threshold = rows[1]->centre[x];

        for (int y = 0; y < 3; y++)
            for (int i = -1; i <= 1; i++)
                threshold += rows[y]->spread[x + i];
        for (int b = 0; b < ADM_BANDS; b++)
            sums[b] += adm_cube(adm_excess(scale == 0, b, rows[1]->signal.band[b][x], threshold),
                                cubes[b]);
    }
}

static void energy(uint64_t *sums, const AdmDetail *detail, const AdmCube *cube, AdmRange range)
{
    for (int b = 0; b < ADM_BANDS; b++) {
        sums[b] = 0;
        for (int x = range.begin; x < range.end; x++)
            sums[b] += adm_cube(abs(detail->band[b][x]), *cube);
    }
}

const AdmDsp fovea_adm_dsp_c = {
    picture_vertical,
    picture_horizontal,
    band_vertical,
    band_horizontal,
    match,
    weigh,
    masked_energy,
    energy,
};
