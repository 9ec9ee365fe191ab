/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of simd.h for AVX2 and FMA, with or without AVX-VNNI. */
#ifndef FOVEA_SIMD_AVX2_H
#define FOVEA_SIMD_AVX2_H

#include <immintrin.h>

#define X86(name) _mm256_##name
typedef __m256i xint;
#include "simd/portable.h"
#include "simd/x86.h"

ALWAYS_INLINE vu32 v_widen_bytes(const uint8_t *source)
{
    return (vu32)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)source));
}

ALWAYS_INLINE vu32 v_widen_words(const void *source)
{
    return (vu32)_mm256_cvtepi16_epi32(_mm_loadu_si128(source));
}

ALWAYS_INLINE xint load_quads(const char *source, ptrdiff_t step)
{
    return _mm256_loadu2_m128i((const __m128i *)(source + step), (const __m128i *)source);
}

ALWAYS_INLINE vu32 v_permute(vu32 a, vu32 index)
{
    return (vu32)_mm256_permutevar8x32_epi32((xint)a, (xint)index);
}

ALWAYS_INLINE vu32 v_previous_lanes(vu32 before, vu32 a)
{
    return (vu32)_mm256_alignr_epi8((xint)a, _mm256_permute2x128_si256((xint)before, (xint)a, 0x21),
                                    12);
}

ALWAYS_INLINE vu32 v_next_lanes(vu32 a, vu32 after)
{
    return (vu32)_mm256_alignr_epi8(_mm256_permute2x128_si256((xint)a, (xint)after, 0x21), (xint)a,
                                    4);
}

ALWAYS_INLINE vu32 v_even_words(vu32 a, vu32 b)
{
    const xint packed = _mm256_packus_epi32((xint)(a & UINT16_MAX), (xint)(b & UINT16_MAX));
    return (vu32)_mm256_permute4x64_epi64(packed, 0xd8);
}

ALWAYS_INLINE vu32 v_odd_words(vu32 a, vu32 b)
{
    const xint packed = _mm256_packus_epi32((xint)(a >> 16), (xint)(b >> 16));
    return (vu32)_mm256_permute4x64_epi64(packed, 0xd8);
}

ALWAYS_INLINE vu32 v_pack_saturate_i16(vu32 a, vu32 b)
{
    return (vu32)_mm256_permute4x64_epi64(_mm256_packs_epi32((xint)a, (xint)b), 0xd8);
}

ALWAYS_INLINE void v_store_words(void *target, vu32 a)
{
    _mm_storeu_si128(target, _mm_packs_epi32(_mm256_castsi256_si128((xint)a),
                                             _mm256_extracti128_si256((xint)a, 1)));
}

typedef struct vpicks {
    int first, fifth;
    vu32 bytes;
} vpicks;

ALWAYS_INLINE vpicks v_picks(const int32_t *positions)
{
    const vu32 all = v_load(positions), offsets = all - (vu32)_mm256_shuffle_epi32((xint)all, 0);
    return (vpicks){ positions[0], positions[4], offsets * 0x02020202 + 0x03020100 };
}

ALWAYS_INLINE vu32 v_pick_pairs(const int16_t *row, vpicks picks)
{
    const xint words = _mm256_loadu2_m128i((const __m128i *)(row + picks.fifth),
                                           (const __m128i *)(row + picks.first));
    return (vu32)_mm256_shuffle_epi8(words, (xint)picks.bytes);
}

ALWAYS_INLINE vu32 v_low_halves(vu32 a, vu32 b)
{
    return (vu32)_mm256_blend_epi16((xint)a, (xint)(b << 16), 0xaa);
}

ALWAYS_INLINE vu32 v_high_halves(vu32 a, vu32 b)
{
    return (vu32)_mm256_blend_epi16((xint)(a >> 16), (xint)b, 0xaa);
}

ALWAYS_INLINE vu32 v_blend_halves(vu32 a, vu32 b)
{
    return (vu32)_mm256_blend_epi16((xint)a, (xint)b, 0xaa);
}

ALWAYS_INLINE vu32 v_even_lanes(vu32 a, vu32 b)
{
    return (vu32)_mm256_permute4x64_epi64((xint)_mm256_shuffle_ps((vf32)a, (vf32)b, 0x88), 0xd8);
}

ALWAYS_INLINE vu32 v_odd_lanes(vu32 a, vu32 b)
{
    return (vu32)_mm256_permute4x64_epi64((xint)_mm256_shuffle_ps((vf32)a, (vf32)b, 0xdd), 0xd8);
}

ALWAYS_INLINE vdot v_dot_add(vdot dot, vu32 a, vu32 b)
{
#ifdef SIMD_avxvnni
    return (vu32)_mm256_dpwssd_avx_epi32((xint)dot, (xint)a, (xint)b);
#else
    dot += (vu32)_mm256_madd_epi16((xint)a, (xint)b);
    /* Keeps the sum in order: compilers would do all the multiplies first and spill them. */
    __asm__("" : "+x"(dot));
    return dot;
#endif
}

ALWAYS_INLINE vu32 v_join_low(vu64 first, vu64 second)
{
    return (vu32)_mm256_blend_epi32((xint)first, (xint)(second << 32), 0xaa);
}

ALWAYS_INLINE vu32 v_join_high(vu64 first, vu64 second)
{
    return (vu32)_mm256_blend_epi32((xint)(first >> 32), (xint)second, 0xaa);
}

ALWAYS_INLINE vf64 v_to_f64(vu32 a, int which)
{
    return _mm256_cvtepi32_pd(which ? _mm256_extracti128_si256((xint)a, 1)
                                    : _mm256_castsi256_si128((xint)a));
}

ALWAYS_INLINE vu32 v_from_f64(vf64 first, vf64 second)
{
    return (vu32)_mm256_set_m128i(_mm256_cvttpd_epi32(second), _mm256_cvttpd_epi32(first));
}

ALWAYS_INLINE vf32 v_lookup8(const float *table, vu32 index)
{
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (xint)index);
}

ALWAYS_INLINE unsigned v_mask_bits(vmask mask)
{
    return _mm256_movemask_ps((vf32)mask);
}

ALWAYS_INLINE int v_any_bits(vu32 a, uint32_t bits)
{
    return !_mm256_testz_si256((xint)a, (xint)v_splat(bits));
}

ALWAYS_INLINE vu32 v_compress(vmask mask, vu32 a)
{
    static const uint32_t orders[256] = { LANE_ORDERS_64(0), LANE_ORDERS_64(64),
                                          LANE_ORDERS_64(128), LANE_ORDERS_64(192) };
    return v_permute(a, v_splat(orders[v_mask_bits(mask)]) >> (v_lane_index() * 4));
}

#endif
