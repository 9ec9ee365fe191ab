/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Vectors for the *_simd.c files, each of which is compiled once for every instruction set.
 *
 * The compiler's vector types give the operators. The header of each instruction set adds what
 * operators do badly, under these names. A lane is 32 bits, and its two halves are 16-bit words.
 *
 *   v_widen_bytes(p)               2 * LANES bytes, one in each word
 *   v_widen_words(p)               LANES signed words, one in each lane
 *   v_load_spread(out, p, step)    lane i of out[0] to out[3] is the 16 bytes at p + step * i
 *   v_load_bytes_apart(p, step)    the low byte of lane i is p[step * i], for a step of 3 or 4
 *   v_load_shifted(p, count)       v_load(p + count): p is aligned, count a constant below 16
 *   v_previous_lanes(before, a)    each lane's left neighbour; v_next_lanes(a, after), its right
 *   v_permute(a, index)            a[index], lane by lane
 *   v_low_halves(a, b)             each lane holds a's low half below b's low half
 *   v_high_halves(a, b)            the same for the high halves
 *   v_blend_halves(a, b)           each lane holds a's low half and b's high half
 *   v_even_words, v_odd_words      every second word of a, then of b
 *   v_pack_saturate_i16(a, b)      the signed lanes of a, then of b, clamped to words
 *   v_store_words(p, a)            LANES signed lanes, clamped to words
 *   v_zip_words(a, b, 0 or 1)      pairs of a's and b's words, in the order cheapest to make
 *   v_pack_zipped(first, second)   clamps a lane for each such pair to a word, back in order
 *   v_even_lanes, v_odd_lanes      every second lane of a, then of b
 *   v_max_16_words(out, a, b)      from memory to memory, whatever the vector width
 *   v_round_shift_i16(a, shift)    to nearest, with ties upward and no overflow
 *   v_mul_round_i16(a, b)          a * b / 2^15, to nearest with ties upward
 *   v_mulhi_i16, v_min_i16, v_max_i16, v_abs_i16
 *   v_mulhi_u16, v_min_u16, v_sub_saturate_i16, v_min_i32, v_max_i32, v_min_u32, v_abs_i32
 *
 *   vdot                           a running sum of products of signed words, two for each lane:
 *   v_dot_start(sum), v_dot_add(dot, a, b), v_dot_end(dot)
 *
 *   vpicks                         LANES positions in a row, each 0 to 2 past the one before:
 *   v_picks(positions), v_pick_pairs(row, picks) (each lane has the word there, and the next)
 *
 *   vpart                          half of a vector's lanes, whichever are cheapest to widen:
 *   v_part(a, 0 or 1), v_part_mul_u, v_part_mul_i (to 64 bits), v_part_of_low(wide),
 *   v_join_low(wide0, wide1), v_join_high(wide0, wide1)
 *
 *   v_to_f64(a, 0 or 1), v_from_f64(first, second) (toward zero), v_min_f64
 *   v_min_f32, v_max_f32, v_sqrt_f32, v_fma_f32, v_lookup8(table, index modulo 8)
 *   v_round_f32(a)                 to the nearest integer, with ties to even
 *   v_top16_to_f32(a)              a float whose 16 leading bits are a's, not rounded up
 *
 *   vmask                          one truth value for each lane:
 *       v_less_i32, v_less_f32, v_equal, v_select(mask, yes, no), v_mask_bits(mask)
 *   v_any_bits(a, bits)            whether any lane has any of these bits set
 *   v_compress(mask, a)            the selected lanes first; the rest are undefined
 */
#ifndef FOVEA_SIMD_SIMD_H
#define FOVEA_SIMD_SIMD_H

#include <string.h>

#include "base/util.h"

#if defined(SIMD_avx512)
#define VECTOR_BYTES    64
#define SIMD_NAME(name) name##_avx512
#define SIMD_HEADER     "simd/avx512.h"
#elif defined(SIMD_avx512bw)
#define VECTOR_BYTES    64
#define SIMD_NAME(name) name##_avx512bw
#define SIMD_HEADER     "simd/avx512.h"
#elif defined(SIMD_avxvnni)
#define VECTOR_BYTES    32
#define SIMD_NAME(name) name##_avxvnni
#define SIMD_HEADER     "simd/avx2.h"
#elif defined(SIMD_avx2)
#define VECTOR_BYTES    32
#define SIMD_NAME(name) name##_avx2
#define SIMD_HEADER     "simd/avx2.h"
#else
#define VECTOR_BYTES    16
#define SIMD_NAME(name) name##_neon
#define SIMD_HEADER     "simd/neon.h"
#endif

/* Whether v_dot_add() is a single instruction. */
#if defined(SIMD_avx512) || defined(SIMD_avxvnni)
#define DOT_IS_FUSED 1
#else
#define DOT_IS_FUSED 0
#endif

enum {
    LANES = VECTOR_BYTES / 4,
    WORDS = VECTOR_BYTES / 2,
};

typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));

ALWAYS_INLINE vu32 v_load(const void *source)
{
    vu32 a;
    memcpy(&a, source, sizeof(a));
    return a;
}

ALWAYS_INLINE void v_store(void *target, vu32 a)
{
    memcpy(target, &a, sizeof(a));
}

ALWAYS_INLINE vu32 v_splat(uint32_t value)
{
    return (vu32){ 0 } + value;
}

ALWAYS_INLINE vf32 v_splat_f32(float value)
{
    return value - (vf32){ 0 };
}

/* Two words in every lane. */
ALWAYS_INLINE vu32 v_splat_pair(int low, int high)
{
    return v_splat((uint32_t)(uint16_t)high << 16 | (uint16_t)low);
}

/* Turns signed words into unsigned ones that are 32768 higher, and back. */
ALWAYS_INLINE vu32 v_flip_words(vu32 a)
{
    return a ^ 0x80008000;
}

/*
 * Lanes are unsigned, so that sums wrap without undefined behaviour. An operation that reads them
 * as signed says so in its name.
 */
ALWAYS_INLINE vu32 v_shift_right_i32(vu32 a, int shift)
{
    return (vu32)((vi32)a >> shift);
}

ALWAYS_INLINE vf32 v_i32_to_f32(vu32 a)
{
    return __builtin_convertvector((vi32)a, vf32);
}

ALWAYS_INLINE vu32 v_f32_to_i32(vf32 a)
{
    return (vu32) __builtin_convertvector(a, vi32);
}

ALWAYS_INLINE vu32 v_lane_index(void)
{
    static const uint32_t index[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    return v_load(index);
}

ALWAYS_INLINE uint64_t v_sum_u64(vu64 a)
{
    uint64_t sum = 0;
    for (int i = 0; i < LANES / 2; i++)
        sum += a[i];
    return sum;
}

ALWAYS_INLINE uint64_t v_sum_u32(vu32 a)
{
    return v_sum_u64(((vu64)a & UINT32_MAX) + ((vu64)a >> 32));
}

#include SIMD_HEADER

/* Hides a constant from the compiler, which then has to keep it in a register or on the stack. */
ALWAYS_INLINE vu32 v_opaque(vu32 a)
{
#ifdef __aarch64__
    __asm__("" : "+w"(a));
#else
    __asm__("" : "+v"(a));
#endif
    return a;
}

/* The first `count` lanes, which may be none or all. */
ALWAYS_INLINE vmask v_first_lanes(int count)
{
    return v_less_i32(v_lane_index(), v_splat(count));
}

ALWAYS_INLINE vu32 v_keep(vmask mask, vu32 a)
{
    return v_select(mask, a, v_splat(0));
}

ALWAYS_INLINE int v_mask_count(vmask mask)
{
    return __builtin_popcount(v_mask_bits(mask));
}

/* The low 32 bits of (a * b + bias) >> shift, for unsigned lanes and 0 < shift <= 32. */
ALWAYS_INLINE vu32 v_mul_shift_u32(vu32 a, vu32 b, uint64_t bias, int shift)
{
    const vu64 first = v_part_mul_u(v_part(a, 0), v_part(b, 0)) + bias;
    const vu64 second = v_part_mul_u(v_part(a, 1), v_part(b, 1)) + bias;
    return shift == 32 ? v_join_high(first, second) : v_join_low(first >> shift, second >> shift);
}

/* a * b / 2^shift, rounded to nearest with ties upward, for signed lanes and 0 < shift < 32. */
ALWAYS_INLINE vu32 v_mul_round_i32(vu32 a, vu32 b, int shift)
{
    const uint64_t half = UINT64_C(1) << (shift - 1);
    const vu64 first = v_part_mul_i(v_part(a, 0), v_part(b, 0)) + half;
    const vu64 second = v_part_mul_i(v_part(a, 1), v_part(b, 1)) + half;
    return v_join_low(first >> shift, second >> shift);
}

#endif
