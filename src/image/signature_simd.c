/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/signature_dsp.h"
#include "simd/simd.h"

/* 1 in each of the first `count` words, and 0 in the rest. */
ALWAYS_INLINE vu32 first_words(int count)
{
    static const int16_t ones[64] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                                      1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 };
    return v_load(ones + COUNT_OF(ones) / 2 - MIN(count, WORDS));
}

/* Lane i of the result is the sum of all lanes of vectors[i]. Overwrites them. */
ALWAYS_INLINE vu32 sum_each(vu32 *vectors)
{
    UNROLL
    for (int count = LANES / 2; count; count /= 2) {
        UNROLL
        for (int i = 0; i < count; i++)
            vectors[i] = v_even_lanes(vectors[2 * i], vectors[2 * i + 1]) +
                         v_odd_lanes(vectors[2 * i], vectors[2 * i + 1]);
    }
    return vectors[0];
}

static void sum_cells(int32_t *sums, const int16_t *upper, const int16_t *lower, int width)
{
    for (int first = 0; first < SIGNATURE_COLUMNS; first += LANES) {
        vu32 cells[LANES];

        for (int i = 0; i < LANES; i++) {
            const int end = signature_edge(first + i + 1, width);
            vdot sum = v_dot_start(v_splat(0));

            for (int x = signature_edge(first + i, width); x < end; x += WORDS) {
                const vu32 inside = first_words(end - x);
                sum =
                    v_dot_add(v_dot_add(sum, v_load(upper + x), inside), v_load(lower + x), inside);
            }
            cells[i] = v_dot_end(sum);
        }
        v_store(sums + first, sum_each(cells));
    }
}

/* A difference has ten bits, so a lane can sum the squares of the longest row. */
static uint64_t energy(const int16_t *a, const int16_t *b, int count)
{
    vdot sum = v_dot_start(v_splat(0));

    for (int x = 0; x < count; x += WORDS) {
        const vi16 difference = ((vi16)v_load(a + x) >> SIGNATURE_DROPPED_BITS) -
                                ((vi16)v_load(b + x) >> SIGNATURE_DROPPED_BITS);
        sum = v_dot_add(sum, (vu32)difference, (vu32)(difference * (vi16)first_words(count - x)));
    }
    return v_sum_u32(v_dot_end(sum));
}

static int32_t dot(const int16_t *a, const int16_t *b, int count)
{
    vdot even = v_dot_start(v_splat(0)), odd = even;

    for (int i = 0; i < count; i += 2 * WORDS) {
        even = v_dot_add(even, v_load(a + i), v_load(b + i));
        odd = v_dot_add(odd, v_load(a + i + WORDS), v_load(b + i + WORDS));
    }
    return (int32_t)(uint32_t)v_sum_u32(v_dot_end(even) + v_dot_end(odd));
}

const SignatureDsp SIMD_NAME(fovea_signature_dsp) = { sum_cells, energy, dot };
