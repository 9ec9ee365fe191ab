/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by AVX2 and AVX-512. X86(name) and xint stand for the current vector width. */
#ifndef FOVEA_SIMD_X86_H
#define FOVEA_SIMD_X86_H

ALWAYS_INLINE vu32 v_mulhi_u16(vu32 a, vu32 b)
{
    return (vu32)X86(mulhi_epu16)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_round_shift_i16(vu32 a, int shift)
{
    return (vu32)X86(mulhrs_epi16)((xint)a, X86(set1_epi16)((int16_t)(1 << (15 - shift))));
}

ALWAYS_INLINE vu32 v_mul_round_i16(vu32 a, vu32 b)
{
    return (vu32)X86(mulhrs_epi16)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_mulhi_i16(vu32 a, vu32 b)
{
    return (vu32)X86(mulhi_epi16)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_min_i16(vu32 a, vu32 b)
{
    return (vu32)X86(min_epi16)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_max_i16(vu32 a, vu32 b)
{
    return (vu32)X86(max_epi16)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_abs_i16(vu32 a)
{
    return (vu32)X86(abs_epi16)((xint)a);
}

ALWAYS_INLINE vu32 v_min_u16(vu32 a, vu32 b)
{
    return (vu32)X86(min_epu16)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_sub_saturate_i16(vu32 a, vu32 b)
{
    return (vu32)X86(subs_epi16)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_min_i32(vu32 a, vu32 b)
{
    return (vu32)X86(min_epi32)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_max_i32(vu32 a, vu32 b)
{
    return (vu32)X86(max_epi32)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_min_u32(vu32 a, vu32 b)
{
    return (vu32)X86(min_epu32)((xint)a, (xint)b);
}

ALWAYS_INLINE vu32 v_abs_i32(vu32 a)
{
    return (vu32)X86(abs_epi32)((xint)a);
}

ALWAYS_INLINE vf64 v_min_f64(vf64 a, vf64 b)
{
    return X86(min_pd)(a, b);
}

ALWAYS_INLINE vf32 v_min_f32(vf32 a, vf32 b)
{
    return X86(min_ps)(a, b);
}

ALWAYS_INLINE vf32 v_max_f32(vf32 a, vf32 b)
{
    return X86(max_ps)(a, b);
}

ALWAYS_INLINE vf32 v_sqrt_f32(vf32 a)
{
    return X86(sqrt_ps)(a);
}

ALWAYS_INLINE vf32 v_fma_f32(vf32 a, vf32 b, vf32 c)
{
    return X86(fmadd_ps)(a, b, c);
}

ALWAYS_INLINE vu32 v_round_f32(vf32 a)
{
    return (vu32)X86(cvtps_epi32)(a);
}

ALWAYS_INLINE vu32 v_zip_words(vu32 a, vu32 b, int which)
{
    return (vu32)(which ? X86(unpackhi_epi16)((xint)a, (xint)b)
                        : X86(unpacklo_epi16)((xint)a, (xint)b));
}

ALWAYS_INLINE vu32 v_pack_zipped(vu32 first, vu32 second)
{
    return (vu32)X86(packs_epi32)((xint)first, (xint)second);
}

/* The k-th 128 bits come from `step` * k bytes past `source`. */
ALWAYS_INLINE xint load_quads(const char *source, ptrdiff_t step);

ALWAYS_INLINE void v_load_spread(vu32 *out, const void *source, ptrdiff_t step)
{
    xint in[4];

    UNROLL
    for (int i = 0; i < 4; i++)
        in[i] = load_quads((const char *)source + i * step, 4 * step);
    const xint low[2] = { X86(unpacklo_epi32)(in[0], in[1]), X86(unpacklo_epi32)(in[2], in[3]) };
    const xint high[2] = { X86(unpackhi_epi32)(in[0], in[1]), X86(unpackhi_epi32)(in[2], in[3]) };
    out[0] = (vu32)X86(unpacklo_epi64)(low[0], low[1]);
    out[1] = (vu32)X86(unpackhi_epi64)(low[0], low[1]);
    out[2] = (vu32)X86(unpacklo_epi64)(high[0], high[1]);
    out[3] = (vu32)X86(unpackhi_epi64)(high[0], high[1]);
}

ALWAYS_INLINE vu32 v_load_bytes_apart(const uint8_t *source, int step)
{
    return (vu32)X86(shuffle_epi8)(load_quads((const char *)source, 4 * step),
                                   (xint)(v_lane_index() % 4 * step));
}

ALWAYS_INLINE void v_max_16_words(void *out, const void *a, const void *b)
{
    _mm256_storeu_si256(out, _mm256_max_epu16(_mm256_loadu_si256(a), _mm256_loadu_si256(b)));
}

typedef vu32 vdot;

ALWAYS_INLINE vdot v_dot_start(vu32 sum)
{
    return sum;
}

ALWAYS_INLINE vu32 v_dot_end(vdot dot)
{
    return dot;
}

/* The low lane of each 64 bits; the multiplies ignore the other. */
typedef vu64 vpart;

ALWAYS_INLINE vpart v_part(vu32 a, int which)
{
    return which ? (vu64)X86(shuffle_epi32)((xint)a, 0xf5) : (vu64)a;
}

ALWAYS_INLINE vpart v_part_of_low(vu64 wide)
{
    return wide;
}

ALWAYS_INLINE vu64 v_part_mul_u(vpart a, vpart b)
{
    return (vu64)X86(mul_epu32)((xint)a, (xint)b);
}

ALWAYS_INLINE vu64 v_part_mul_i(vpart a, vpart b)
{
    return (vu64)X86(mul_epi32)((xint)a, (xint)b);
}

#endif
