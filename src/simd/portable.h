/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by AVX2 and NEON, which have no mask registers and no per-instruction rounding modes. */
#ifndef FOVEA_SIMD_PORTABLE_H
#define FOVEA_SIMD_PORTABLE_H

/* With the 17th bit cleared, rounding cannot carry into the first 16. */
ALWAYS_INLINE vf32 v_top16_to_f32(vu32 a)
{
    return v_i32_to_f32(a & ~(a >> 16));
}

ALWAYS_INLINE vu32 v_load_shifted(const void *source, int count)
{
    return v_load((const uint32_t *)source + count);
}

typedef vi32 vmask;

ALWAYS_INLINE vmask v_equal(vu32 a, vu32 b)
{
    return a == b;
}

ALWAYS_INLINE vmask v_less_i32(vu32 a, vu32 b)
{
    return (vi32)a < (vi32)b;
}

ALWAYS_INLINE vmask v_less_f32(vf32 a, vf32 b)
{
    return a < b;
}

ALWAYS_INLINE vu32 v_select(vmask mask, vu32 yes, vu32 no)
{
    return (yes & (vu32)mask) | (no & ~(vu32)mask);
}

/* For v_compress(): the indices of the lanes set in an 8-bit mask, four bits each, lowest first. */
#define LANE_PLACED(mask, n)                                                                       \
    (((mask) >> (n)&1U) * (n) << 4 * __builtin_popcount((mask) & ((1 << (n)) - 1)))
#define LANE_ORDER(m)                                                                              \
    (LANE_PLACED(m, 1) | LANE_PLACED(m, 2) | LANE_PLACED(m, 3) | LANE_PLACED(m, 4) |               \
     LANE_PLACED(m, 5) | LANE_PLACED(m, 6) | LANE_PLACED(m, 7))

#define LANE_ORDERS_4(m)                                                                           \
    LANE_ORDER(m), LANE_ORDER((m) + 1), LANE_ORDER((m) + 2), LANE_ORDER((m) + 3)
#define LANE_ORDERS_16(m)                                                                          \
    LANE_ORDERS_4(m), LANE_ORDERS_4((m) + 4), LANE_ORDERS_4((m) + 8), LANE_ORDERS_4((m) + 12)
#define LANE_ORDERS_64(m)                                                                          \
    LANE_ORDERS_16(m), LANE_ORDERS_16((m) + 16), LANE_ORDERS_16((m) + 32), LANE_ORDERS_16((m) + 48)

#endif
