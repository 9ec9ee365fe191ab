/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of simd.h for AVX-512 F, BW, DQ and VL, with or without VNNI. */
#ifndef FOVEA_SIMD_AVX512_H
#define FOVEA_SIMD_AVX512_H

#include <immintrin.h>

#define X86(name) _mm512_##name
typedef __m512i xint;
#include "simd/x86.h"

ALWAYS_INLINE vu32 v_widen_bytes(const uint8_t *source)
{
    return (vu32)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)source));
}

ALWAYS_INLINE vu32 v_widen_words(const void *source)
{
    return (vu32)_mm512_cvtepi16_epi32(_mm256_loadu_si256(source));
}

ALWAYS_INLINE xint load_quads(const char *source, ptrdiff_t step)
{
    xint all = _mm512_castsi128_si512(_mm_loadu_si128((const __m128i *)source));

    all = _mm512_inserti32x4(all, _mm_loadu_si128((const __m128i *)(source + step)), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const __m128i *)(source + 2 * step)), 2);
    return _mm512_inserti32x4(all, _mm_loadu_si128((const __m128i *)(source + 3 * step)), 3);
}

/* A load that crosses cache lines costs two, and a filter's taps share these aligned ones. */
ALWAYS_INLINE vu32 v_load_shifted(const void *source, int count)
{
    const xint first = (xint)v_load(source), second = (xint)v_load((const char *)source + 64);

    return (vu32)(count ? _mm512_permutex2var_epi32(first, (xint)(v_lane_index() + count), second)
                        : first);
}

ALWAYS_INLINE vu32 v_permute(vu32 a, vu32 index)
{
    return (vu32)_mm512_permutexvar_epi32((xint)index, (xint)a);
}

ALWAYS_INLINE vu32 v_previous_lanes(vu32 before, vu32 a)
{
    return (vu32)_mm512_alignr_epi32((xint)a, (xint)before, LANES - 1);
}

ALWAYS_INLINE vu32 v_next_lanes(vu32 a, vu32 after)
{
    return (vu32)_mm512_alignr_epi32((xint)after, (xint)a, 1);
}

ALWAYS_INLINE vu32 v_even_words(vu32 a, vu32 b)
{
    const vu32 even = v_lane_index() * 0x00040004 + 0x00020000;
    return (vu32)_mm512_permutex2var_epi16((xint)a, (xint)even, (xint)b);
}

ALWAYS_INLINE vu32 v_odd_words(vu32 a, vu32 b)
{
    const vu32 odd = v_lane_index() * 0x00040004 + 0x00030001;
    return (vu32)_mm512_permutex2var_epi16((xint)a, (xint)odd, (xint)b);
}

ALWAYS_INLINE vu32 v_pack_saturate_i16(vu32 a, vu32 b)
{
    return (vu32)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                          _mm512_packs_epi32((xint)a, (xint)b));
}

ALWAYS_INLINE void v_store_words(void *target, vu32 a)
{
    _mm256_storeu_si256(target, _mm512_cvtsepi32_epi16((xint)a));
}

typedef struct vpicks {
    int first;
    vu32 words;
} vpicks;

ALWAYS_INLINE vpicks v_picks(const int32_t *positions)
{
    const vu32 offsets = v_load(positions) - positions[0];
    return (vpicks){ positions[0], (offsets | offsets << 16) + 0x10000 };
}

ALWAYS_INLINE vu32 v_pick_pairs(const int16_t *row, vpicks picks)
{
    return (vu32)_mm512_permutexvar_epi16((xint)picks.words, (xint)v_load(row + picks.first));
}

/* Replaces the chosen bytes of `keep` by those of the other half of each lane of `a`. */
ALWAYS_INLINE vu32 blend_swapped_halves(vu32 keep, __mmask64 bytes, vu32 a)
{
    const xint swap = _mm512_set4_epi32(0x0d0c0f0e, 0x09080b0a, 0x05040706, 0x01000302);
    return (vu32)_mm512_mask_shuffle_epi8((xint)keep, bytes, (xint)a, swap);
}

ALWAYS_INLINE vu32 v_low_halves(vu32 a, vu32 b)
{
    return blend_swapped_halves(a, 0xcccccccccccccccc, b);
}

ALWAYS_INLINE vu32 v_high_halves(vu32 a, vu32 b)
{
    return blend_swapped_halves(b, 0x3333333333333333, a);
}

ALWAYS_INLINE vu32 v_blend_halves(vu32 a, vu32 b)
{
    return (vu32)_mm512_mask_blend_epi16(0xaaaaaaaa, (xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_even_lanes(vu32 a, vu32 b)
{
    return (vu32)_mm512_permutex2var_epi32((xint)a, (xint)(v_lane_index() * 2), (xint)b);
}

ALWAYS_INLINE vu32 v_odd_lanes(vu32 a, vu32 b)
{
    return (vu32)_mm512_permutex2var_epi32((xint)a, (xint)(v_lane_index() * 2 + 1), (xint)b);
}

ALWAYS_INLINE vdot v_dot_add(vdot dot, vu32 a, vu32 b)
{
#ifdef SIMD_avx512bw
    dot += (vu32)_mm512_madd_epi16((xint)a, (xint)b);
    __asm__("" : "+v"(dot)); /* keeps the sum in order, as in avx2.h */
    return dot;
#else
    return (vu32)_mm512_dpwssd_epi32((xint)dot, (xint)a, (xint)b);
#endif
}

ALWAYS_INLINE vu32 v_join_low(vu64 first, vu64 second)
{
    return (vu32)_mm512_mask_shuffle_epi32((xint)first, 0xaaaa, (xint)second, _MM_PERM_CCAA);
}

ALWAYS_INLINE vu32 v_join_high(vu64 first, vu64 second)
{
    return (vu32)_mm512_mask_shuffle_epi32((xint)second, 0x5555, (xint)first, _MM_PERM_DDBB);
}

ALWAYS_INLINE vf64 v_to_f64(vu32 a, int which)
{
    return _mm512_cvtepi32_pd(which ? _mm512_extracti64x4_epi64((xint)a, 1)
                                    : _mm512_castsi512_si256((xint)a));
}

ALWAYS_INLINE vu32 v_from_f64(vf64 first, vf64 second)
{
    return (vu32)_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvttpd_epi32(first)),
                                    _mm512_cvttpd_epi32(second), 1);
}

ALWAYS_INLINE vf32 v_lookup8(const float *table, vu32 index)
{
    return _mm512_permutexvar_ps((xint)index, _mm512_broadcast_f32x8(_mm256_loadu_ps(table)));
}

ALWAYS_INLINE vf32 v_top16_to_f32(vu32 a)
{
    return _mm512_cvt_roundepi32_ps((xint)a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

typedef __mmask16 vmask;

ALWAYS_INLINE vmask v_less_i32(vu32 a, vu32 b)
{
    return _mm512_cmplt_epi32_mask((xint)a, (xint)b);
}

ALWAYS_INLINE vmask v_equal(vu32 a, vu32 b)
{
    return _mm512_cmpeq_epi32_mask((xint)a, (xint)b);
}

ALWAYS_INLINE vmask v_less_f32(vf32 a, vf32 b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

ALWAYS_INLINE vu32 v_select(vmask mask, vu32 yes, vu32 no)
{
    return (vu32)_mm512_mask_blend_epi32(mask, (xint)no, (xint)yes);
}

ALWAYS_INLINE unsigned v_mask_bits(vmask mask)
{
    return mask;
}

ALWAYS_INLINE int v_any_bits(vu32 a, uint32_t bits)
{
    return _mm512_test_epi32_mask((xint)a, (xint)v_splat(bits)) != 0;
}

/* Merging, not zeroing: on Zen the zeroing form waits for its destination register. */
ALWAYS_INLINE vu32 v_compress(vmask mask, vu32 a)
{
    return (vu32)_mm512_mask_compress_epi32((xint)a, mask, (xint)a);
}

#endif
