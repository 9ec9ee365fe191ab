/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of simd.h for 64-bit Arm. */
#ifndef FOVEA_SIMD_NEON_H
#define FOVEA_SIMD_NEON_H

#include <arm_neon.h>

#include "simd/portable.h"

ALWAYS_INLINE vu32 v_widen_bytes(const uint8_t *source)
{
    return (vu32)vmovl_u8(vld1_u8(source));
}

ALWAYS_INLINE vu32 v_widen_words(const void *source)
{
    return (vu32)vmovl_s16(vld1_s16(source));
}

ALWAYS_INLINE void v_load_spread(vu32 *out, const void *source, ptrdiff_t step)
{
    uint32x4_t in[4];

    UNROLL
    for (int i = 0; i < 4; i++)
        in[i] = (uint32x4_t)v_load((const char *)source + i * step);
    const uint32x4x2_t even = vzipq_u32(in[0], in[2]), odd = vzipq_u32(in[1], in[3]);
    UNROLL
    for (int i = 0; i < 2; i++) {
        out[2 * i] = (vu32)vzip1q_u32(even.val[i], odd.val[i]);
        out[2 * i + 1] = (vu32)vzip2q_u32(even.val[i], odd.val[i]);
    }
}

ALWAYS_INLINE vu32 v_load_bytes_apart(const uint8_t *source, int step)
{
    return (vu32)vqtbl1q_u8(vld1q_u8(source), (uint8x16_t)(v_lane_index() * step));
}

ALWAYS_INLINE vu32 v_previous_lanes(vu32 before, vu32 a)
{
    return (vu32)vextq_u32((uint32x4_t)before, (uint32x4_t)a, LANES - 1);
}

ALWAYS_INLINE vu32 v_next_lanes(vu32 a, vu32 after)
{
    return (vu32)vextq_u32((uint32x4_t)a, (uint32x4_t)after, 1);
}

ALWAYS_INLINE vu32 v_even_words(vu32 a, vu32 b)
{
    return (vu32)vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b);
}

ALWAYS_INLINE vu32 v_pack_saturate_i16(vu32 a, vu32 b)
{
    return (vu32)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
}

ALWAYS_INLINE void v_store_words(void *target, vu32 a)
{
    vst1_s16(target, vqmovn_s32((int32x4_t)a));
}

ALWAYS_INLINE vu32 v_zip_words(vu32 a, vu32 b, int which)
{
    return (vu32)(which ? vzip2q_u16((uint16x8_t)a, (uint16x8_t)b)
                        : vzip1q_u16((uint16x8_t)a, (uint16x8_t)b));
}

#define v_pack_zipped v_pack_saturate_i16

typedef struct vpicks {
    int first;
    vu32 bytes;
} vpicks;

ALWAYS_INLINE vpicks v_picks(const int32_t *positions)
{
    return (vpicks){ positions[0], (v_load(positions) - positions[0]) * 0x02020202 + 0x03020100 };
}

ALWAYS_INLINE vu32 v_pick_pairs(const int16_t *row, vpicks picks)
{
    return (vu32)vqtbl1q_u8((uint8x16_t)v_load(row + picks.first), (uint8x16_t)picks.bytes);
}

ALWAYS_INLINE vu32 v_round_f32(vf32 a)
{
    return (vu32)vcvtnq_s32_f32(a);
}

ALWAYS_INLINE vu32 v_low_halves(vu32 a, vu32 b)
{
    return (vu32)vtrn1q_u16((uint16x8_t)a, (uint16x8_t)b);
}

ALWAYS_INLINE vu32 v_high_halves(vu32 a, vu32 b)
{
    return (vu32)vtrn2q_u16((uint16x8_t)a, (uint16x8_t)b);
}

ALWAYS_INLINE vu32 v_blend_halves(vu32 a, vu32 b)
{
    return (vu32)vbslq_u32(vdupq_n_u32(UINT16_MAX), (uint32x4_t)a, (uint32x4_t)b);
}

ALWAYS_INLINE vu32 v_even_lanes(vu32 a, vu32 b)
{
    return (vu32)vuzp1q_u32((uint32x4_t)a, (uint32x4_t)b);
}

ALWAYS_INLINE vu32 v_odd_lanes(vu32 a, vu32 b)
{
    return (vu32)vuzp2q_u32((uint32x4_t)a, (uint32x4_t)b);
}

ALWAYS_INLINE vu32 v_odd_words(vu32 a, vu32 b)
{
    return (vu32)vuzp2q_s16((int16x8_t)a, (int16x8_t)b);
}

ALWAYS_INLINE vu32 v_mul_round_i16(vu32 a, vu32 b)
{
    return (vu32)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b);
}

ALWAYS_INLINE vu32 v_min_i16(vu32 a, vu32 b)
{
    return (vu32)vminq_s16((int16x8_t)a, (int16x8_t)b);
}

ALWAYS_INLINE vu32 v_max_i16(vu32 a, vu32 b)
{
    return (vu32)vmaxq_s16((int16x8_t)a, (int16x8_t)b);
}

ALWAYS_INLINE vu32 v_mulhi_i16(vu32 a, vu32 b)
{
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return v_odd_words((vu32)vmull_s16(vget_low_s16(x), vget_low_s16(y)),
                       (vu32)vmull_high_s16(x, y));
}

ALWAYS_INLINE vu32 v_abs_i16(vu32 a)
{
    return (vu32)vabsq_s16((int16x8_t)a);
}

ALWAYS_INLINE vu32 v_min_u16(vu32 a, vu32 b)
{
    return (vu32)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
}

ALWAYS_INLINE vu32 v_round_shift_i16(vu32 a, int shift)
{
    return (vu32)vrshlq_s16((int16x8_t)a, vdupq_n_s16((int16_t)-shift));
}

ALWAYS_INLINE vu32 v_sub_saturate_i16(vu32 a, vu32 b)
{
    return (vu32)vqsubq_s16((int16x8_t)a, (int16x8_t)b);
}

ALWAYS_INLINE vu32 v_min_i32(vu32 a, vu32 b)
{
    return (vu32)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

ALWAYS_INLINE vu32 v_max_i32(vu32 a, vu32 b)
{
    return (vu32)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

ALWAYS_INLINE vu32 v_min_u32(vu32 a, vu32 b)
{
    return (vu32)vminq_u32((uint32x4_t)a, (uint32x4_t)b);
}

ALWAYS_INLINE vu32 v_abs_i32(vu32 a)
{
    return (vu32)vabsq_s32((int32x4_t)a);
}

ALWAYS_INLINE vu32 v_mulhi_u16(vu32 a, vu32 b)
{
    const uint16x8_t x = (uint16x8_t)a, y = (uint16x8_t)b;
    return (vu32)vuzp2q_u16((uint16x8_t)vmull_u16(vget_low_u16(x), vget_low_u16(y)),
                            (uint16x8_t)vmull_high_u16(x, y));
}

ALWAYS_INLINE void v_max_16_words(void *out, const uint16_t *a, const uint16_t *b)
{
    UNROLL
    for (int i = 0; i < 16; i += WORDS)
        v_store((uint16_t *)out + i, (vu32)vmaxq_u16(vld1q_u16(a + i), vld1q_u16(b + i)));
}

/* One sum for each word. Neighbours are added only once, at the end. */
typedef struct vdot {
    int32x4_t first, second;
} vdot;

ALWAYS_INLINE vdot v_dot_start(vu32 sum)
{
    return (vdot){ (int32x4_t)vmovl_u32(vget_low_u32((uint32x4_t)sum)),
                   (int32x4_t)vmovl_high_u32((uint32x4_t)sum) };
}

ALWAYS_INLINE vdot v_dot_add(vdot dot, vu32 a, vu32 b)
{
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (vdot){ vmlal_s16(dot.first, vget_low_s16(x), vget_low_s16(y)),
                   vmlal_high_s16(dot.second, x, y) };
}

ALWAYS_INLINE vu32 v_dot_end(vdot dot)
{
    return (vu32)vpaddq_s32(dot.first, dot.second);
}

typedef uint32x2_t vpart;

ALWAYS_INLINE vpart v_part(vu32 a, int which)
{
    return which ? vget_high_u32((uint32x4_t)a) : vget_low_u32((uint32x4_t)a);
}

ALWAYS_INLINE vpart v_part_of_low(vu64 wide)
{
    return vmovn_u64((uint64x2_t)wide);
}

ALWAYS_INLINE vu64 v_part_mul_u(vpart a, vpart b)
{
    return (vu64)vmull_u32(a, b);
}

ALWAYS_INLINE vu64 v_part_mul_i(vpart a, vpart b)
{
    return (vu64)vmull_s32((int32x2_t)a, (int32x2_t)b);
}

ALWAYS_INLINE vu32 v_join_low(vu64 first, vu64 second)
{
    return v_even_lanes((vu32)first, (vu32)second);
}

ALWAYS_INLINE vu32 v_join_high(vu64 first, vu64 second)
{
    return v_odd_lanes((vu32)first, (vu32)second);
}

ALWAYS_INLINE vf64 v_to_f64(vu32 a, int which)
{
    return (vf64)vcvtq_f64_s64(vmovl_s32((int32x2_t)v_part(a, which)));
}

ALWAYS_INLINE vu32 v_from_f64(vf64 first, vf64 second)
{
    return v_join_low((vu64)vcvtq_s64_f64((float64x2_t)first),
                      (vu64)vcvtq_s64_f64((float64x2_t)second));
}

ALWAYS_INLINE vf64 v_min_f64(vf64 a, vf64 b)
{
    return (vf64)vminq_f64((float64x2_t)a, (float64x2_t)b);
}

ALWAYS_INLINE vf32 v_min_f32(vf32 a, vf32 b)
{
    return (vf32)vminq_f32((float32x4_t)a, (float32x4_t)b);
}

ALWAYS_INLINE vf32 v_max_f32(vf32 a, vf32 b)
{
    return (vf32)vmaxq_f32((float32x4_t)a, (float32x4_t)b);
}

ALWAYS_INLINE vf32 v_sqrt_f32(vf32 a)
{
    return (vf32)vsqrtq_f32((float32x4_t)a);
}

ALWAYS_INLINE vf32 v_fma_f32(vf32 a, vf32 b, vf32 c)
{
    return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

/* Lane numbers, modulo 8, as the byte numbers that a table look-up takes. */
ALWAYS_INLINE uint8x16_t lane_bytes(vu32 index)
{
    return (uint8x16_t)((index & 7) * 0x04040404 + 0x03020100);
}

ALWAYS_INLINE vu32 v_permute(vu32 a, vu32 index)
{
    return (vu32)vqtbl1q_u8((uint8x16_t)a, lane_bytes(index));
}

ALWAYS_INLINE vf32 v_lookup8(const float *table, vu32 index)
{
    const uint8x16x2_t bytes = { { (uint8x16_t)v_load(table), (uint8x16_t)v_load(table + 4) } };
    return (vf32)vqtbl2q_u8(bytes, lane_bytes(index));
}

ALWAYS_INLINE unsigned v_mask_bits(vmask mask)
{
    return vaddvq_u32((uint32x4_t)((vu32)mask & (vu32){ 1, 2, 4, 8 }));
}

ALWAYS_INLINE int v_any_bits(vu32 a, uint32_t bits)
{
    return vmaxvq_u32((uint32x4_t)(a & bits)) != 0;
}

ALWAYS_INLINE vu32 v_compress(vmask mask, vu32 a)
{
    static const uint32_t orders[16] = { LANE_ORDERS_16(0) };
    return v_permute(a, v_splat(orders[v_mask_bits(mask)]) >> (v_lane_index() * 4));
}

#endif
