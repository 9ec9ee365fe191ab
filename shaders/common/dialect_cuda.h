/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The dialect for CUDA. It needs no CUDA toolkit: clang makes PTX from its own built-ins. The
 * tests' stand-in driver compiles the same text as C, with a cuda_builtins.h of its own.
 */
#ifndef FOVEA_SHADERS_COMMON_DIALECT_CUDA_H
#define FOVEA_SHADERS_COMMON_DIALECT_CUDA_H

#include <cuda_builtins.h>

#include "shaders/common/dialect_c.h"

#define ALWAYS_INLINE static inline DEVICE __attribute__((always_inline))
#define RARE          static DEVICE __attribute__((noinline, unused))
#define TABLE         static DEVICE const __attribute__((unused))

#define BUFFER_BARRIER() BARRIER()

#define atomic_add_u32(address, i, value) cuda_atomic_add((uint32_t *)(address) + (i), value)
#define shared_add(place, value)          cuda_atomic_add(&(place), value)
#define atomic_max_u32(address, i, value) cuda_atomic_max((uint32_t *)(address) + (i), value)
#define shared_max(place, value)          cuda_atomic_max(&(place), value)

ENUM(WARP = 32);

ALWAYS_INLINE uint64_t subgroup_sum(uint64_t value)
{
    UNROLL
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        const uint32_t low = cuda_exchange(U32(value), distance);
        value += U64(cuda_exchange(U32(value >> 32), distance)) << 32 | low;
    }
    return value;
}

#define IS_SUBGROUP_LEADER (THREAD % WARP == 0)

#define fma(a, b, c)      __builtin_fmaf(a, b, c)
#define sqrt(x)           __builtin_sqrtf(x)
#define count_bits(x)     __builtin_popcount(x)
#define floor_log2_u32(x) (31 - __builtin_clz(x))

ALWAYS_INLINE uint32_t float_bits(float value)
{
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(bits));
    return bits;
}

ALWAYS_INLINE float float_of_bits(uint32_t bits)
{
    float value = 0;
    __builtin_memcpy(&value, &bits, sizeof(bits));
    return value;
}

/* ---- For kernel.h ---- */

#define args  (*k.arguments)
#define group group_memory

#define DECLARE_CONTEXT                                                                            \
    static SHARED_SPACE Shared group_memory;                                                       \
    STRUCT(Context)                                                                                \
    {                                                                                              \
        const ARGS *arguments;                                                                     \
    }

#define DEFINE_ENTRY(start)                                                                        \
    ENTRY(const ARGS arguments)                                                                    \
    {                                                                                              \
        const Context k = { &arguments };                                                          \
        start(k);                                                                                  \
    }

#endif
