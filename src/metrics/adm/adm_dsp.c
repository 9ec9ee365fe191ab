/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ADM's kernels in plain C: the definition that the vector code must match bit for bit. */
#include "metrics/adm/adm_dsp.h"

#include <stdlib.h>

static int32_t wavelet(int is_high, int64_t a, int64_t b, int64_t c, int64_t d, int shift)
{
    const int *taps = adm_wavelet[is_high];
    return (int32_t)round_shift(taps[0] * a + taps[1] * b + taps[2] * c + taps[3] * d, shift);
}

#define FILTER_COLUMN(is_high, rows, x, shift)                                                     \
    wavelet(is_high, (rows)[0][x], (rows)[1][x], (rows)[2][x], (rows)[3][x], shift)
#define FILTER_AROUND(is_high, at, shift)                                                          \
    wavelet(is_high, (at)[-1], (at)[0], (at)[1], (at)[2], shift)

static void picture_vertical(int16_t *low, int16_t *high, const int16_t *const *rows,
                             AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        low[x] = (int16_t)FILTER_COLUMN(0, rows, x, ADM_PICTURE_SHIFT);
        if (high)
            high[x] = (int16_t)FILTER_COLUMN(1, rows, x, ADM_PICTURE_SHIFT);
    }
}

static void picture_horizontal(int16_t *approx, const AdmDetail16 *detail, const int16_t *low,
                               const int16_t *high, AdmRange range)
{
    for (ptrdiff_t x = range.begin; x < range.end; x++) {
        approx[x] = (int16_t)FILTER_AROUND(0, low + 2 * x, ADM_PICTURE_SHIFT);
        if (!high)
            continue;
        detail->band[ADM_V][x] = (int16_t)FILTER_AROUND(1, low + 2 * x, ADM_PICTURE_SHIFT);
        detail->band[ADM_H][x] = (int16_t)FILTER_AROUND(0, high + 2 * x, ADM_PICTURE_SHIFT);
        detail->band[ADM_D][x] = (int16_t)FILTER_AROUND(1, high + 2 * x, ADM_PICTURE_SHIFT);
    }
}

static int64_t load_split(AdmSplit row, int x)
{
    return row.high[x] * INT64_C(65536) + row.low[x];
}

static void store_split(AdmSplit row, int x, int32_t value)
{
    row.low[x] = (int16_t)value;
    row.high[x] = (int16_t)round_shift(value, 16);
}

static void band_vertical(const AdmSplit *filtered, const AdmSplit *rows, int shift, AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        int64_t in[ADM_TAPS];

        for (int i = 0; i < ADM_TAPS; i++)
            in[i] = shift ? load_split(rows[i], x) : rows[i].low[x];
        for (int is_high = 0; is_high < 2; is_high++)
            store_split(filtered[is_high], x, FILTER_AROUND(is_high, in + 1, shift));
    }
}

static void band_horizontal(const AdmSplit *approx, const AdmDetail *detail,
                            const AdmSplit *filtered, int shift, AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        int64_t low[ADM_TAPS], high[ADM_TAPS];

        for (int i = 0; i < ADM_TAPS; i++) {
            low[i] = load_split(filtered[0], 2 * x - 1 + i);
            high[i] = load_split(filtered[1], 2 * x - 1 + i);
        }
        store_split(*approx, x, FILTER_AROUND(0, low + 1, shift));
        detail->band[ADM_V][x] = FILTER_AROUND(1, low + 1, shift);
        detail->band[ADM_H][x] = FILTER_AROUND(0, high + 1, shift);
        detail->band[ADM_D][x] = FILTER_AROUND(1, high + 1, shift);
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

static void match(const AdmMatch *m, const AdmDetail *reference, AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        const int aligned = ADM_IS_ALIGNED_AT(reference, &m->distorted, x);

        for (int b = 0; b < ADM_BANDS; b++) {
            const int32_t distorted = m->distorted.band[b][x];
            const int32_t restored = adm_restore(reference->band[b][x], distorted);

            m->restored.band[b][x] =
                aligned ? (int32_t)apply_gain_limit(restored, distorted, 1) : restored;
        }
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
            const AdmShares shares = adm_weigh(0, b, w->factor[b], pieces[part], pieces[1 - part]);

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

/* The masking threshold from a 3x3 neighbourhood, in rows of either sample size. */
#define SPREAD_AROUND(row, x)                                                                      \
    ((int64_t)(row)->spread[(x)-1] + (row)->spread[x] + (row)->spread[(x) + 1])
#define THRESHOLD_AT(rows, x)                                                                      \
    ((rows)[1]->centre[x] + SPREAD_AROUND((rows)[0], x) + SPREAD_AROUND((rows)[1], x) +            \
     SPREAD_AROUND((rows)[2], x))

static void masked_energy(uint64_t *sums, const AdmWeighted *const *rows, const AdmCube *cubes,
                          AdmRange range)
{
    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = 0;
    for (int x = range.begin; x < range.end; x++) {
        const int64_t threshold = THRESHOLD_AT(rows, x);

        for (int b = 0; b < ADM_BANDS; b++)
            sums[b] += adm_cube(adm_excess(0, b, rows[1]->signal.band[b][x], threshold), cubes[b]);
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

/* ---- Scale 0 ---- */

static void weigh16(const AdmWeighted16 *out, const AdmDetail16 *reference,
                    const AdmDetail16 *distorted, const AdmWeights *w, AdmRange range)
{
    for (int x = range.begin; x < range.end; x++) {
        const int aligned = ADM_IS_ALIGNED_AT(reference, distorted, x);
        int thirtieths[ADM_PARTS] = { 0 }, fifteenths[ADM_PARTS] = { 0 };

        for (int b = 0; b < ADM_BANDS; b++) {
            const int own = distorted->band[b][x], plain = adm_restore(reference->band[b][x], own);
            const int restored = aligned ? (int)apply_gain_limit(plain, own, w->gain_limit) : plain;
            const int pieces[ADM_PARTS] = { restored, own - restored };

            for (int part = 0; part < MIN(w->parts, ADM_PARTS); part++) {
                const AdmShares shares = adm_weigh(1, b, w->factor[b], 0, pieces[1 - part]);

                thirtieths[part] += shares.thirtieth;
                fifteenths[part] += shares.fifteenth;
                out[part].signal.band[b][x] = (int16_t)abs(pieces[part]);
            }
        }
        for (int part = 0; part < MIN(w->parts, ADM_PARTS); part++) {
            out[part].spread[x] = (uint16_t)thirtieths[part];
            out[part].centre[x] = (uint16_t)(fifteenths[part] - thirtieths[part]);
        }
    }
}

static void masked_energy16(uint64_t *sums, const AdmWeighted16 *const *rows,
                            const int32_t *factors, const AdmCube *cubes, AdmRange range)
{
    for (int b = 0; b < ADM_BANDS; b++)
        sums[b] = 0;
    for (int x = range.begin; x < range.end; x++) {
        const int64_t threshold = THRESHOLD_AT(rows, x);

        for (int b = 0; b < ADM_BANDS; b++)
            sums[b] += adm_cube(
                adm_excess(1, b, rows[1]->signal.band[b][x] * factors[b], threshold), cubes[b]);
    }
}

static void energy16(uint64_t *sums, const AdmDetail16 *detail, AdmRange range)
{
    for (int b = 0; b < ADM_BANDS; b++) {
        sums[b] = 0;
        for (int x = range.begin; x < range.end; x++)
            sums[b] += adm_cube(abs(detail->band[b][x]), (AdmCube){ 0 });
    }
}

const AdmDsp fovea_adm_dsp_c = ADM_DSP_TABLE;
