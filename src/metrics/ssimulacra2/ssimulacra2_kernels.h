/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of ssimulacra2_dsp.h, written with simd/lanes.h. */
#include "metrics/ssimulacra2/ssimulacra2_dsp.h"
#include "shaders/quality/ssimulacra2_math.h"

ALWAYS_INLINE void load_pixels(lf32 *pixels, float *const *rows, int x)
{
    UNROLL
    for (int c = 0; c < PLANES; c++)
        pixels[c] = l_load(rows[c] + x);
}

static void to_light(float *const *rgb, const int16_t *const *rows,
                     const LightConversion *conversion, int width)
{
    const LightConversion c = *conversion;

    for (int x = 0; x < width; x += LANES) {
        const lf32 in[PLANES] = { l_to_f32(l_load_words(rows[0] + x)),
                                  l_to_f32(l_load_repeated(rows[1], x, c.log2_chroma_width)),
                                  l_to_f32(l_load_repeated(rows[2], x, c.log2_chroma_width)) };
        UNROLL
        for (int i = 0; i < PLANES; i++)
            l_store(rgb[i] + x, apply_transfer(l_mix(in, c.to_rgb[i], c.offset[i]), c.curve));
    }
    for (int x = 0; c.has_other_primaries && x < width; x += LANES) {
        lf32 in[PLANES];

        load_pixels(in, rgb, x);
        UNROLL
        for (int i = 0; i < PLANES; i++)
            l_store(rgb[i] + x, l_mix(in, c.to_bt709[i], 0));
    }
}

static void to_xyb(float *const *xyb, float *const *rgb, int width)
{
    for (int x = 0; x < width; x += LANES) {
        lf32 light[PLANES], opponents[PLANES];

        load_pixels(light, rgb, x);
        xyb_of(opponents, light);
        UNROLL
        for (int i = 0; i < PLANES; i++)
            l_store(xyb[i] + x, opponents[i]);
    }
}

static void halve(float *out, const float *upper, const float *lower, int count)
{
    for (int x = 0; x < count; x += LANES) {
        lf32 above[2], below[2];

        l_load_pairs(above, upper + 2 * x);
        l_load_pairs(below, lower + 2 * x);
        l_store(out + x, ((above[0] + above[1]) + (below[0] + below[1])) * 0.25F);
    }
}

ALWAYS_INLINE void add_norms(float *const *columns, int map, int x, Norms norms)
{
    l_add_to(columns[map] + x, norms.first);
    l_add_to(columns[MAPS + map] + x, norms.fourth);
}

static void add_structure(float *const *columns, const SsimulacraMoments *m, int x, int count,
                          int begin, int end)
{
    for (int i = 0; i < count; i += LANES) {
        Norms norms = { l_splat(0), l_splat(0) };

        for (int row = begin; row < end; row++)
            norms = add_error(norms, structure_error(l_load(m->x.rows[row] + i),
                                                     l_load(m->y.rows[row] + i),
                                                     l_load(m->sum_of_squares.rows[row] + i),
                                                     l_load(m->squared_difference.rows[row] + i)));
        add_norms(columns, MAP_STRUCTURE, x + i, norms);
    }
}

static void add_edges(float *const *columns, const SsimulacraMoments *m,
                      const float *const *reference, const float *const *distorted, int x,
                      int count, int begin, int end)
{
    for (int i = 0; i < count; i += LANES) {
        Norms added = { l_splat(0), l_splat(0) }, lost = added;

        for (int row = begin; row < end; row++) {
            const lf32 gain =
                edge_gain(l_load(reference[row] + x + i) - l_load(m->x.rows[row] + i),
                          l_load(distorted[row] + x + i) - l_load(m->y.rows[row] + i));

            added = add_error(added, gain);
            lost = add_error(lost, -gain);
        }
        add_norms(columns, MAP_ADDED, x + i, added);
        add_norms(columns, MAP_LOST, x + i, lost);
    }
}

const SsimulacraDsp SIMD_NAME(fovea_ssimulacra2_dsp) = {
    to_light, to_xyb, halve, add_structure, add_edges,
};
