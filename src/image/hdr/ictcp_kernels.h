/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The conversion to ICtCp, written with lanes.h. A pixel's steps are one long chain, which would
 * stall the core, so a tile takes them in several short passes.
 */
#include "image/hdr/ictcp_curves.h"

#define USES_CURVES (HAVE_LANE_TABLES && LANES > 1)

/* The three components of each vector of pixels. */
typedef lf32 Tile[ICTCP_TILE / LANES * PLANES];

/* What a tile's values need. */
typedef enum Method {
    BRIGHT_CURVE,
    BOTH_CURVES,
    WHOLE_TABLE,
} Method;

ALWAYS_INLINE lf32 least_of(const lf32 *values, lf32 least)
{
    return l_min(least, l_min(l_min(values[0], values[1]), values[2]));
}

ALWAYS_INLINE Method to_signals(lf32 *restrict tile, const int16_t *const *in, int x, int count,
                                const IctcpColors *restrict colors)
{
    static const float limit = SIGNAL_ROUNDER + EOTF_CURVE_LIMIT - 1.0F / SIGNAL_STEPS;
    const lf32 dark = l_splat(SIGNAL_ROUNDER + DARK_SIGNAL);
    lf32 least = dark, largest = dark;

    for (int i = 0; i < count; i += PLANES, x += LANES) {
        lf32 samples[PLANES];

        UNROLL
        for (int c = 0; c < PLANES; c++)
            samples[c] = l_to_f32(l_load_words(in[c] + x));
        rounded_signals(tile + i, samples, colors->tables.matrices);
        largest = l_max(largest, l_max(l_max(tile[i], tile[i + 1]), tile[i + 2]));
        least = least_of(tile + i, least);
    }
    if (!USES_CURVES || l_any(l_less(l_splat(limit), largest)))
        return WHOLE_TABLE;
    return l_any(l_less(least, dark)) ? BOTH_CURVES : BRIGHT_CURVE;
}

#if HAVE_LANE_TABLES
typedef void (*CurveFunction)(lf32 *values, int count, const Curve *curve, const Curve *second);

ALWAYS_INLINE void apply_curves(lf32 *out, const lf32 *in, int count, CurveFunction function,
                                const Curve *curve, const Curve *second)
{
    for (int i = 0; i < count; i += CURVE_MAX_VALUES) {
        UNROLL
        for (int v = 0; v < CURVE_MAX_VALUES; v++)
            out[i + v] = in[i + v];
        function(out + i, CURVE_MAX_VALUES, curve, second);
    }
}

ALWAYS_INLINE void apply_method(lf32 *out, const lf32 *in, int count, CurveFunction function,
                                const CurveTerms *terms, Method method)
{
    const Curve bright = load_curve(terms[1]);

    if (method == BRIGHT_CURVE) {
        apply_curves(out, in, count, function, &bright, NULL);
    } else {
        const Curve dark = load_curve(terms[0]);

        apply_curves(out, in, count, function, &dark, &bright);
    }
}
#endif

ALWAYS_INLINE void to_light(Tile tile, int count, const IctcpColors *colors, Method method)
{
#if HAVE_LANE_TABLES
    if (method != WHOLE_TABLE)
        apply_method(tile, tile, count, eotf_curve, colors->eotf_terms, method);
#endif
    for (int i = 0; i < count && method == WHOLE_TABLE; i++)
        tile[i] = l_gather_f32(colors->tables.eotf, eotf_index(tile[i]));
}

ALWAYS_INLINE void apply_hlg_gain(Tile tile, int count)
{
    for (int i = 0; i < count; i += PLANES) {
        const lf32 gain = hlg_gain(tile + i);

        UNROLL
        for (int c = 0; c < PLANES; c++)
            tile[i + c] *= gain;
    }
}

/* Returns the curves that the light needs, provided that the signals needed no table. */
ALWAYS_INLINE Method to_lms(lf32 *restrict tile, int count, const IctcpColors *restrict colors)
{
    lf32 least = l_splat(DARK_LIGHT);

    for (int i = 0; i < count; i += PLANES) {
        const lf32 rgb[PLANES] = { tile[i], tile[i + 1], tile[i + 2] };

        UNROLL
        for (int c = 0; c < PLANES; c++)
            tile[i + c] = l_mix(rgb, colors->tables.matrices.to_lms[c], LIGHT_FLOOR);
        least = least_of(tile + i, least);
    }
    return l_any(l_less(least, l_splat(DARK_LIGHT))) ? BOTH_CURVES : BRIGHT_CURVE;
}

ALWAYS_INLINE void to_pq(Tile out, const Tile light, int count, const IctcpColors *colors,
                         Method method)
{
#if HAVE_LANE_TABLES
    if (method != WHOLE_TABLE)
        apply_method(out, light, count, inverse_pq_curve, colors->inverse_pq_terms, method);
#endif
    for (int i = 0; i < count && method == WHOLE_TABLE; i++)
        out[i] = l_gather_f32(colors->tables.inverse_pq, pq_index(light[i]));
}

ALWAYS_INLINE void store_ictcp(int16_t *const *out, const Tile tile, int x, int count)
{
    for (int i = 0; i < count; i += PLANES, x += LANES) {
        lf32 ictcp[PLANES];

        ictcp_of(ictcp, tile + i);
        UNROLL
        for (int c = 0; c < PLANES; c++)
            l_store_words(out[c] + x, ictcp[c]);
    }
}

static void convert(int16_t *const *out_rows, const int16_t *const *in_rows,
                    const IctcpColors *colors, int width, Prefetcher *prefetcher)
{
    int16_t *const out[PLANES] = { out_rows[0], out_rows[1], out_rows[2] };
    const int16_t *const in[PLANES] = { in_rows[0], in_rows[1], in_rows[2] };
    Tile light, pq;

    for (int x = 0; x < width; x += ICTCP_TILE) {
        const int count = ALIGN_UP(MIN(width - x, ICTCP_TILE), 2 * LANES) / LANES * PLANES;
        const Method method = to_signals(light, in, x, count, colors);

        to_light(light, count, colors, method);
        prefetch_step(prefetcher);
        if (colors->is_hlg)
            apply_hlg_gain(light, count);
        const Method curves = to_lms(light, count, colors);

        to_pq(pq, light, count, colors, method == WHOLE_TABLE ? WHOLE_TABLE : curves);
        prefetch_step(prefetcher);
        for (int i = 0; i < count && colors->is_hlg; i++)
            pq[i] = unround_pq(pq[i], light[i]);
        store_ictcp(out, pq, x, count);
    }
}

const IctcpDsp SIMD_NAME(fovea_ictcp_dsp) = { convert };
