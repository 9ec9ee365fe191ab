/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Vectors of unsigned bytes, and the few operations on words that go with them.
 *
 *   b_min, b_max, b_add and b_sub (both saturate), b_mean (rounds up)
 *   b_previous(before, a), b_next(a, after)   each byte's neighbour to the left, or to the right
 *   b_lookup(table, index)                    of 16 bytes, which b_table() has loaded
 *   b_reduce_min(a)                           the smallest byte, broadcast
 *   b_first_equal(a, b)                       the index of the first equal byte, or VECTOR_BYTES
 *   w_min, w_max                              of signed 16-bit integers
 */
#ifndef FOVEA_SIMD_BYTES_H
#define FOVEA_SIMD_BYTES_H

#include "simd/simd.h"

typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));

#ifdef SIMD_neon

#define BYTES_OP(name, arm, x86)                                                                   \
    ALWAYS_INLINE vu8 name(vu8 a, vu8 b)                                                           \
    {                                                                                              \
        return (vu8)arm##q_u8((uint8x16_t)a, (uint8x16_t)b);                                       \
    }
#define WORDS_OP(name, op)                                                                         \
    ALWAYS_INLINE vi16 name(vi16 a, vi16 b)                                                        \
    {                                                                                              \
        return (vi16)v##op##q_s16((int16x8_t)a, (int16x8_t)b);                                     \
    }

ALWAYS_INLINE vu8 b_previous(vu8 before, vu8 a)
{
    return (vu8)vextq_u8((uint8x16_t)before, (uint8x16_t)a, 15);
}

ALWAYS_INLINE vu8 b_next(vu8 a, vu8 after)
{
    return (vu8)vextq_u8((uint8x16_t)a, (uint8x16_t)after, 1);
}

ALWAYS_INLINE vu8 b_table(const uint8_t *table)
{
    return (vu8)vld1q_u8(table);
}

ALWAYS_INLINE vu8 b_reduce_min(vu8 a)
{
    return (vu8)vdupq_n_u8(vminvq_u8((uint8x16_t)a));
}

ALWAYS_INLINE int b_first_equal(vu8 a, vu8 b)
{
    const uint64_t nibbles = vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)(a == b), 4), 0);
    return nibbles ? __builtin_ctzll(nibbles) / 4 : VECTOR_BYTES;
}

#else

#define BYTES_OP(name, arm, x86)                                                                   \
    ALWAYS_INLINE vu8 name(vu8 a, vu8 b)                                                           \
    {                                                                                              \
        return (vu8)X86(x86)((xint)a, (xint)b);                                                    \
    }
#define WORDS_OP(name, op)                                                                         \
    ALWAYS_INLINE vi16 name(vi16 a, vi16 b)                                                        \
    {                                                                                              \
        return (vi16)X86(op##_epi16)((xint)a, (xint)b);                                            \
    }

/* Byte shifts work only within 128-bit lanes, so those lanes are shifted first. */
#if VECTOR_BYTES == 64
#define PREVIOUS_QUADS(before, a) _mm512_alignr_epi64((xint)(a), (xint)(before), 6)
#define NEXT_QUADS(a, after)      _mm512_alignr_epi64((xint)(after), (xint)(a), 2)
#define EQUAL_BITS(a, b)          _mm512_cmpeq_epi8_mask((xint)(a), (xint)(b))
#define MIN_OF_HALVES(a)                                                                           \
    _mm256_min_epu8(_mm512_castsi512_si256((xint)(a)), _mm512_extracti64x4_epi64((xint)(a), 1))
#define EVERY_QUAD _mm512_broadcast_i32x4
#else
#define PREVIOUS_QUADS(before, a) _mm256_permute2x128_si256((xint)(before), (xint)(a), 0x21)
#define NEXT_QUADS                PREVIOUS_QUADS
#define EQUAL_BITS(a, b)          (uint32_t) _mm256_movemask_epi8((xint)((a) == (b)))
#define MIN_OF_HALVES(a)          (xint)(a)
#define EVERY_QUAD                _mm256_broadcastsi128_si256
#endif

ALWAYS_INLINE vu8 b_previous(vu8 before, vu8 a)
{
    return (vu8)X86(alignr_epi8)((xint)a, PREVIOUS_QUADS(before, a), 15);
}

ALWAYS_INLINE vu8 b_next(vu8 a, vu8 after)
{
    return (vu8)X86(alignr_epi8)(NEXT_QUADS(a, after), (xint)a, 1);
}

ALWAYS_INLINE vu8 b_table(const uint8_t *table)
{
    return (vu8)EVERY_QUAD(_mm_loadu_si128((const __m128i *)table));
}

ALWAYS_INLINE vu8 b_reduce_min(vu8 a)
{
    const __m256i half = MIN_OF_HALVES(a);
    const __m128i quad =
        _mm_min_epu8(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));

    return (vu8)X86(broadcastb_epi8)(_mm_minpos_epu16(_mm_min_epu8(quad, _mm_srli_epi16(quad, 8))));
}

ALWAYS_INLINE int b_first_equal(vu8 a, vu8 b)
{
    const uint64_t bits = EQUAL_BITS(a, b);
    return bits ? __builtin_ctzll(bits) : VECTOR_BYTES;
}

#endif

BYTES_OP(b_min, vmin, min_epu8)
BYTES_OP(b_max, vmax, max_epu8)
BYTES_OP(b_add, vqadd, adds_epu8)
BYTES_OP(b_sub, vqsub, subs_epu8)
BYTES_OP(b_mean, vrhadd, avg_epu8)
BYTES_OP(b_lookup, vqtbl1, shuffle_epi8)
WORDS_OP(w_min, min)
WORDS_OP(w_max, max)

ALWAYS_INLINE vu8 b_load(const uint8_t *source)
{
    return (vu8)v_load(source);
}

ALWAYS_INLINE void b_store(uint8_t *target, vu8 a)
{
    v_store(target, (vu32)a);
}

ALWAYS_INLINE vu8 b_splat(int value)
{
    return (vu8){ 0 } + (uint8_t)value;
}

ALWAYS_INLINE vu8 b_distance(vu8 a, vu8 b)
{
    return b_sub(a, b) | b_sub(b, a);
}

/* Returns all ones in bytes `begin` to `end`. The bounds may lie outside the vector. */
ALWAYS_INLINE vu8 b_places(int begin, int end)
{
    const vu8 places = (vu8)(v_lane_index() * 0x04040404 + 0x03020100);

    return (vu8)(places >= b_splat(CLAMP(begin, 0, VECTOR_BYTES))) &
           (vu8)(places < b_splat(CLAMP(end, 0, VECTOR_BYTES)));
}

#endif
