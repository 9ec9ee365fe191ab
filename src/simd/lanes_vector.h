/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of lanes.h on a vector. lanes_scalar.h defines them. */
#ifndef FOVEA_SIMD_LANES_VECTOR_H
#define FOVEA_SIMD_LANES_VECTOR_H

#include "simd/simd.h"

typedef vf32 lf32;
typedef vi32 li32;
typedef vmask lmask;

#define l_fma  v_fma_f32
#define l_min  v_min_f32
#define l_max  v_max_f32
#define l_sqrt v_sqrt_f32
#define l_less v_less_f32

ALWAYS_INLINE lf32 l_select(lmask mask, lf32 yes, lf32 no)
{
    return (lf32)v_select(mask, (vu32)yes, (vu32)no);
}

ALWAYS_INLINE lf32 l_to_f32(li32 a)
{
    return v_i32_to_f32((vu32)a);
}

ALWAYS_INLINE li32 l_to_i32(lf32 a)
{
    return (li32)v_f32_to_i32(a);
}

ALWAYS_INLINE li32 l_shift_left(li32 a, int shift)
{
    return (li32)((vu32)a << shift);
}

ALWAYS_INLINE li32 l_load_words(const int16_t *source)
{
    return (li32)v_widen_words(source);
}

ALWAYS_INLINE li32 l_gather(const uint16_t *words, li32 index)
{
#if VECTOR_BYTES == 64
    return (li32)_mm512_i32gather_epi32((__m512i)index, words, sizeof(*words));
#elif VECTOR_BYTES == 32
    return (li32)_mm256_i32gather_epi32((const int *)words, (__m256i)index, sizeof(*words));
#else
    int32_t pairs[LANES];

    UNROLL
    for (int i = 0; i < LANES; i++)
        memcpy(&pairs[i], words + index[i], sizeof(*pairs));
    return (li32)v_load(pairs);
#endif
}

ALWAYS_INLINE lf32 l_gather_f32(const float *table, li32 index)
{
#if VECTOR_BYTES == 64
    return _mm512_i32gather_ps((__m512i)index, table, sizeof(*table));
#elif VECTOR_BYTES == 32
    return _mm256_i32gather_ps(table, (__m256i)index, sizeof(*table));
#else
    return (lf32){ table[index[0]], table[index[1]], table[index[2]], table[index[3]] };
#endif
}

#define HAVE_LANE_TABLES (VECTOR_BYTES == 64)
#if HAVE_LANE_TABLES
typedef vu32 ltable;

ALWAYS_INLINE ltable l_table(const float *entries)
{
    return v_opaque(v_load(entries));
}

ALWAYS_INLINE lf32 l_lookup16(ltable table, li32 index)
{
    return (lf32)v_permute(table, (vu32)index);
}

ALWAYS_INLINE lf32 l_lookup32(ltable low, ltable high, li32 index)
{
    return _mm512_permutex2var_ps((lf32)low, (__m512i)index, (lf32)high);
}
#endif

ALWAYS_INLINE int l_any(lmask mask)
{
    return v_mask_bits(mask) != 0;
}

ALWAYS_INLINE void l_store_words(int16_t *target, lf32 a)
{
    v_store_words(target, v_round_f32(a));
}

ALWAYS_INLINE int l_store_chosen(void *target, lmask mask, li32 a)
{
    v_store(target, v_compress(mask, (vu32)a));
    return v_mask_count(mask);
}

ALWAYS_INLINE li32 l_load_repeated(const int16_t *row, int x, int log2)
{
    return (li32)v_permute(v_widen_words(row + (x >> log2)), v_lane_index() >> log2);
}

ALWAYS_INLINE lf32 l_load_shifted(const float *source, int count)
{
    return (lf32)v_load_shifted(source, count);
}

ALWAYS_INLINE void l_load_pairs(lf32 *out, const float *source)
{
    const vu32 first = v_load(source), second = v_load(source + LANES);

    out[0] = (lf32)v_even_lanes(first, second);
    out[1] = (lf32)v_odd_lanes(first, second);
}

ALWAYS_INLINE void l_load_spread(li32 *out, const void *source, ptrdiff_t step)
{
    vu32 lanes[4];

    v_load_spread(lanes, source, step);
    UNROLL
    for (int i = 0; i < 4; i++)
        out[i] = (li32)lanes[i];
}

ALWAYS_INLINE void l_load_spread_words(li32 *out, const int16_t *source, ptrdiff_t step)
{
    li32 pairs[4];

    l_load_spread(pairs, source, step);
    UNROLL
    for (int i = 0; i < 4; i++) {
        out[2 * i] = l_shift_left(pairs[i], 16) >> 16;
        out[2 * i + 1] = pairs[i] >> 16;
    }
}

#endif
