/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conversion to ICtCp, written with lanes.h. A tile takes two passes, each with one curve. */
#include "image/ictcp_curves.h"

#define USES_CURVES (HAVE_LOOKUP32 && LANES > 1)

typedef lf32 LightTile[ICTCP_TILE / LANES][PLANES];

/* Replaces signals by light. Returns whether the polynomials could do it. */
ALWAYS_INLINE int linearise(lf32 rgb[PLANES], const IctcpColors *colors)
{
#if HAVE_LOOKUP32
    const lf32 limit = l_splat(SIGNAL_ROUNDER + EOTF_CURVE_LIMIT - 1.0F / SIGNAL_STEPS);

    if (USES_CURVES &&
        __builtin_expect(!l_any(l_less(limit, l_max(l_max(rgb[0], rgb[1]), rgb[2]))), 1)) {
        UNROLL
        for (int c = 0; c < PLANES; c++)
            rgb[c] = eotf_curve(colors->eotf_terms, rgb[c]);
        return 1;
    }
#endif
    UNROLL
    for (int c = 0; c < PLANES; c++)
        rgb[c] = l_gather_f32(colors->tables.eotf, eotf_index(rgb[c]));
    return 0;
}

/* Returns whether all the light is within the polynomials' range. */
ALWAYS_INLINE int to_light(lf32 (*restrict tile)[PLANES], const int16_t *const *in, int x,
                           int vectors, const IctcpColors *restrict colors)
{
    int is_in_range = 1;

    for (int v = 0; v < vectors; v++) {
        lf32 samples[PLANES], rgb[PLANES];

        UNROLL
        for (int c = 0; c < PLANES; c++)
            samples[c] = l_to_f32(l_load_words(in[c] + x + v * LANES));
        rounded_signals(rgb, samples, colors->tables.matrices);
        is_in_range &= linearise(rgb, colors);
        UNROLL
        for (int c = 0; c < PLANES; c++)
            tile[v][c] = rgb[c];
    }
    return is_in_range;
}

ALWAYS_INLINE void apply_hlg_gain(LightTile tile, int vectors)
{
    for (int v = 0; v < vectors; v++) {
        const lf32 gain = hlg_gain(tile[v]);

        UNROLL
        for (int c = 0; c < PLANES; c++)
            tile[v][c] *= gain;
    }
}

ALWAYS_INLINE lf32 inverse_pq(lf32 light, const IctcpColors *colors, int is_in_range)
{
#if HAVE_LOOKUP32
    if (is_in_range)
        return inverse_pq_curve(colors->inverse_pq_terms, light);
#endif
    (void)is_in_range;
    return l_gather_f32(colors->tables.inverse_pq, pq_index(light));
}

ALWAYS_INLINE void to_ictcp(int16_t *const *out, LightTile tile, int x, int vectors,
                            const IctcpColors *restrict colors, int is_in_range, int is_hlg)
{
    for (int v = 0; v < vectors; v++) {
        lf32 lms[PLANES], ictcp[PLANES];

        UNROLL
        for (int c = 0; c < PLANES; c++) {
            const lf32 light = l_mix(tile[v], colors->tables.matrices.to_lms[c], LIGHT_FLOOR);

            lms[c] = inverse_pq(light, colors, is_in_range);
            if (is_hlg)
                lms[c] = unround_pq(lms[c], light);
        }
        ictcp_of(ictcp, lms);
        UNROLL
        for (int c = 0; c < PLANES; c++)
            l_store_words(out[c] + x + v * LANES, ictcp[c]);
    }
}

static void convert(int16_t *const *out_rows, const int16_t *const *in_rows,
                    const IctcpColors *colors, int width, Prefetcher *prefetcher)
{
    int16_t *const out[PLANES] = { out_rows[0], out_rows[1], out_rows[2] };
    const int16_t *const in[PLANES] = { in_rows[0], in_rows[1], in_rows[2] };
    LightTile tile;

    for (int x = 0; x < width; x += ICTCP_TILE) {
        const int vectors = (MIN(width - x, ICTCP_TILE) + LANES - 1) / LANES;
        const int is_in_range = to_light(tile, in, x, vectors, colors);

        prefetch_step(prefetcher);
        if (colors->is_hlg) {
            apply_hlg_gain(tile, vectors);
            to_ictcp(out, tile, x, vectors, colors, is_in_range, 1);
        } else if (is_in_range) {
            to_ictcp(out, tile, x, vectors, colors, 1, 0);
        } else {
            to_ictcp(out, tile, x, vectors, colors, 0, 0);
        }
    }
}

const IctcpDsp SIMD_NAME(fovea_ictcp_dsp) = { convert };
