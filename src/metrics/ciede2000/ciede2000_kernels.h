/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernels of ciede2000_dsp.h, written with simd/lanes.h. One pixel is a chain of some hundred
 * dependent steps. Each kernel is therefore several short loops, whose iterations the processor can
 * overlap.
 */
#include "metrics/ciede2000/ciede2000_dsp.h"
#include "shaders/quality/ciede2000_math.h"

static void to_lab(LabRow *lab, const int16_t *const *rows, int log2_chroma_width, int x, int count)
{
    float *const planes[3] = { lab->lightness, lab->a, lab->b };

    for (int i = 0; i < count; i += LANES) {
        const lf32 yuv[3] = { l_to_f32(l_load_words(rows[0] + x + i)),
                              l_to_f32(l_load_repeated(rows[1], x + i, log2_chroma_width)),
                              l_to_f32(l_load_repeated(rows[2], x + i, log2_chroma_width)) };
        UNROLL
        for (int c = 0; c < 3; c++)
            l_store(planes[c] + i, linear_rgb_of(yuv, c));
    }
    for (int i = 0; i < count; i += LANES) {
        const lf32 rgb[3] = { l_load(planes[0] + i), l_load(planes[1] + i), l_load(planes[2] + i) };
        const Lab color = lab_of(rgb);

        l_store(lab->lightness + i, color.lightness);
        l_store(lab->a + i, color.a);
        l_store(lab->b + i, color.b);
        l_store(lab->chroma + i, color.chroma);
    }
}

ALWAYS_INLINE Lab lab_at(const LabRow *row, int i)
{
    return (Lab){ l_load(row->lightness + i), l_load(row->a + i), l_load(row->b + i),
                  l_load(row->chroma + i) };
}

static void add_difference(float *columns, const LabRow *reference, const LabRow *distorted,
                           int count)
{
    lf32 scratch[CIEDE_COLUMNS / LANES];
    ColorPair pairs[CIEDE_COLUMNS / LANES];

    for (int i = 0, v = 0; i < count; i += LANES, v++)
        scratch[v] = stretch_of(lab_at(reference, i), lab_at(distorted, i));
    for (int i = 0, v = 0; i < count; i += LANES, v++)
        pairs[v] =
            color_pair_of((const Lab[]){ lab_at(reference, i), lab_at(distorted, i) }, scratch[v]);
    for (int i = 0, v = 0; i < count; i += LANES, v++)
        scratch[v] = squared_color_difference(pairs[v]);
    for (int i = 0, v = 0; i < count; i += LANES, v++)
        l_add_to(columns + i, delta_e(lab_at(reference, i), lab_at(distorted, i), scratch[v]));
}

const CiedeDsp SIMD_NAME(fovea_ciede2000_dsp) = { to_lab, add_difference };
