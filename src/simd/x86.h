/* What AVX2 and AVX-512 spell alike. X86(name) and xint are those of the width in hand. */
#ifndef FOVEA_SIMD_X86_H
#define FOVEA_SIMD_X86_H

ALWAYS_INLINE vu32 v_mulhi_u16(vu32 a, vu32 b)
{
    return (vu32)X86(mulhi_epu16)((xint)a, (xint)b);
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

ALWAYS_INLINE vf32 v_fma_f32(vf32 a, vf32 b, vf32 c)
{
    return X86(fmadd_ps)(a, b, c);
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
