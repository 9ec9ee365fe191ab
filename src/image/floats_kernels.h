/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of floats_dsp.h, written with simd/lanes.h. */
#include "image/floats_dsp.h"
#include "simd/lanes.h"

enum {
    CHAINS = 4 /* independent sums, to hide the latency of each */
};

/* Adds symmetric inputs first, which halves the multiplies. Small taps are summed first. */
ALWAYS_INLINE lf32 filter(const lf32 *first, const lf32 *taps, int radius)
{
    lf32 sum = (first[0] + first[2 * radius]) * taps[radius];

    UNROLL
    for (int i = 1; i < radius; i++)
        sum = l_fma(first[i] + first[2 * radius - i], taps[radius - i], sum);
    return l_fma(first[radius], taps[0], sum);
}

ALWAYS_INLINE lf32 load_term(BlurTerm term, const float *a_row, const float *b_row)
{
    const lf32 a = l_load(a_row);

    if (term == BLUR_A)
        return a;
    const lf32 b = l_load(b_row);
    if (term == BLUR_A_TIMES_B)
        return a * b;
    return term == BLUR_SUM_OF_SQUARES ? l_fma(a, a, b * b) : (a - b) * (a - b);
}

ALWAYS_INLINE void blur_vertical(BlurTile *tile, BlurTerm term, const float *const *a,
                                 const float *const *b, int x, int count, const lf32 *taps,
                                 int radius)
{
    for (int i = 0; i < count + 2 * radius; i += LANES) {
        lf32 column[BLUR_MAX_INPUT_ROWS];

        UNROLL
        for (int y = 0; y < BLUR_ROWS + 2 * radius; y++) {
            column[y] = load_term(term, a[y] + x + i, b[y] + x + i);
            if (y >= 2 * radius)
                l_store(tile->rows[y - 2 * radius] + i,
                        filter(column + y - 2 * radius, taps, radius));
        }
    }
}

/* Works in place: an output overwrites only inputs that are no longer needed. */
ALWAYS_INLINE void blur_horizontal(BlurTile *tile, int count, const lf32 *taps, int radius)
{
    for (int y = 0; y < BLUR_ROWS; y++) {
        for (int i = 0; i < count; i += LANES) {
            lf32 row[2 * BLUR_MAX_RADIUS + 1];

            UNROLL
            for (int k = 0; k <= 2 * radius; k++)
                row[k] = l_load_shifted(tile->rows[y] + i, k);
            l_store(tile->rows[y] + i, filter(row, taps, radius));
        }
    }
}

ALWAYS_INLINE void blur_with_radius(BlurTile *tile, BlurTerm term, const float *const *a,
                                    const float *const *b, int x, int count,
                                    const BlurWindow *window, int radius)
{
    lf32 taps[BLUR_MAX_RADIUS + 1];

    UNROLL
    for (int i = 0; i <= radius; i++)
        taps[i] = l_splat(window->taps[i]);
    if (term == BLUR_A)
        blur_vertical(tile, BLUR_A, a, a, x, count, taps, radius);
    else if (term == BLUR_A_TIMES_B)
        blur_vertical(tile, BLUR_A_TIMES_B, a, b, x, count, taps, radius);
    else if (term == BLUR_SUM_OF_SQUARES)
        blur_vertical(tile, BLUR_SUM_OF_SQUARES, a, b, x, count, taps, radius);
    else
        blur_vertical(tile, BLUR_SQUARED_DIFFERENCE, a, b, x, count, taps, radius);
    blur_horizontal(tile, count, taps, radius);
}

static void blur(BlurTile *tile, BlurTerm term, const float *const *a, const float *const *b, int x,
                 int count, const BlurWindow *window)
{
    if (window->radius == 4)
        blur_with_radius(tile, term, a, b, x, count, window, 4);
    else
        blur_with_radius(tile, term, a, b, x, count, window, 5);
}

static void add_rows(float *sums, const int16_t *const *rows, const float *weights, int count,
                     int width, int is_first)
{
    for (int x = 0; x < width; x += CHAINS * LANES) {
        lf32 sum[CHAINS];

        UNROLL
        for (int i = 0; i < CHAINS; i++)
            sum[i] = is_first ? l_splat(0) : l_load(sums + x + i * LANES);
        for (int y = 0; y < count; y++) {
            UNROLL
            for (int i = 0; i < CHAINS; i++)
                sum[i] = l_scale_add(l_to_f32(l_load_words(rows[y] + x + i * LANES)), weights[y],
                                     sum[i]);
        }
        UNROLL
        for (int i = 0; i < CHAINS; i++)
            l_store(sums + x + i * LANES, sum[i]);
    }
}

static void convert(float *out, const int16_t *row, int width)
{
    for (int x = 0; x < width; x += LANES)
        l_store(out + x, l_to_f32(l_load_words(row + x)) * (1.0F / 256));
}

/* One vector of each of BLUR_ROWS rows. The rows hide the latency of each other's additions. */
ALWAYS_INLINE void convolve_column(float *out, ptrdiff_t out_stride, const float *in,
                                   ptrdiff_t in_stride, ptrdiff_t tap_step,
                                   const Convolution *filter)
{
    lf32 sums[BLUR_ROWS];

    UNROLL
    for (int y = 0; y < BLUR_ROWS; y++)
        sums[y] = l_load(in + y * in_stride) * filter->taps[0];
    for (int k = 1; k <= 2 * filter->radius; k++) {
        UNROLL
        for (int y = 0; y < BLUR_ROWS; y++)
            sums[y] += l_load(in + y * in_stride + k * tap_step) * filter->taps[k];
    }
    UNROLL
    for (int y = 0; y < BLUR_ROWS; y++)
        l_store(out + y * out_stride, sums[y]);
}

static void convolve(float *out, ptrdiff_t stride, BlurTerm term, const float *const *a,
                     const float *const *b, int x, int count, const Convolution *filter)
{
    enum {
        STRIDE = ALIGN_UP(BLUR_COLUMNS + 2 * CONVOLUTION_MAX_RADIUS, 16) + 16
    };
    _Alignas(FOVEA_ALIGNMENT) float column[CONVOLUTION_MAX_INPUT_ROWS * LANES];
    _Alignas(FOVEA_ALIGNMENT) float vertical[BLUR_ROWS * STRIDE];
    const int margins = 2 * filter->radius;

    for (int i = 0; i < ALIGN_UP(count, LANES) + margins; i += LANES) {
        for (int y = 0; y < BLUR_ROWS + margins; y++)
            l_store(column + y * LANES,
                    term == BLUR_A ? l_load(a[y] + x + i)
                                   : load_term(BLUR_A_TIMES_B, a[y] + x + i, b[y] + x + i));
        convolve_column(vertical + i, STRIDE, column, LANES, LANES, filter);
    }
    for (int i = 0; i < count; i += LANES)
        convolve_column(out + i, stride, vertical + i, STRIDE, 1, filter);
}

static void weigh_rows(float *out, const float *const *rows, const float *weights, int count,
                       int width)
{
    for (int x = 0; x < width; x += CHAINS * LANES) {
        lf32 sum[CHAINS];

        UNROLL
        for (int i = 0; i < CHAINS; i++)
            sum[i] = l_load(rows[0] + x + i * LANES) * weights[0];
        for (int y = 1; y < count; y++) {
            UNROLL
            for (int i = 0; i < CHAINS; i++)
                sum[i] += l_load(rows[y] + x + i * LANES) * weights[y];
        }
        UNROLL
        for (int i = 0; i < CHAINS; i++)
            l_store(out + x + i * LANES, sum[i]);
    }
}

static void distance(float *out, const float *a, const float *b, int width)
{
    for (int x = 0; x < width; x += LANES)
        l_store(out + x, l_abs(l_load(a + x) - l_load(b + x)));
}

static void deinterleave(float *even, float *odd, const float *row, int count)
{
    for (int x = 0; x < count; x += LANES) {
        lf32 pair[2];

        l_load_pairs(pair, row + 2 * x);
        l_store(even + x, pair[0]);
        l_store(odd + x, pair[1]);
    }
}

const FloatsDsp SIMD_NAME(fovea_floats_dsp) = {
    blur, add_rows, convert, convolve, weigh_rows, distance, deinterleave,
};
