/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The dialect for OpenCL C 1.2. It has no subgroups, so each thread is a subgroup of one. */
#ifndef FOVEA_SHADERS_COMMON_DIALECT_OPENCL_H
#define FOVEA_SHADERS_COMMON_DIALECT_OPENCL_H

_Pragma("OPENCL FP_CONTRACT OFF")

#define GLOBAL __global

#include "shaders/common/dialect_c.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define RARE          static
#define TABLE         __constant
#define UNROLL        _Pragma("unroll")
#define ROLLED        _Pragma("unroll 1")

#define OPAQUE_U32(x)
#define OPAQUE_U64(x)

#define THREAD           I32(get_local_id(0))
#define GROUP_X          I32(get_group_id(0))
#define GROUP_Y          I32(get_group_id(1))
#define BARRIER()        barrier(CLK_LOCAL_MEM_FENCE)
#define BUFFER_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define atomic_add_u32(address, i, value) atomic_add(&ELEMENT(uint32_t, address, i), value)
#define shared_add(place, value)          atomic_add(&(place), value)
#define atomic_max_u32(address, i, value) atomic_max(&ELEMENT(uint32_t, address, i), value)
#define shared_max(place, value)          atomic_max(&(place), value)

#define subgroup_sum(value) (value)
#define IS_SUBGROUP_LEADER  true

#define fast_reciprocal(x)  (1.0F / (x))
#define float_bits(value)   as_uint(value)
#define float_of_bits(bits) as_float(bits)
#define count_bits(x)       I32(popcount(x))
#define floor_log2_u32(x)   (31 - I32(clz(U32(x))))

/* ---- For kernel.h ---- */

#define args  (*k.arguments)
#define group (*k.memory)

#define DECLARE_CONTEXT                                                                            \
    STRUCT(Context)                                                                                \
    {                                                                                              \
        const ARGS *arguments;                                                                     \
        __local Shared *memory;                                                                    \
    }

/*
 * A struct argument cannot hold buffers, so it holds offsets, and the buffers are passed
 * separately.
 */
#define BUFFER(i) __global char *buffer##i
#define RESOLVE(i)                                                                                 \
    if (BUFFERS > (i))                                                                             \
    both.addresses[i] += (GpuAddress)buffer##i

#define DEFINE_ENTRY(start)                                                                        \
    __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void KERNEL(                     \
        const ARGS given, BUFFER(0), BUFFER(1), BUFFER(2), BUFFER(3), BUFFER(4), BUFFER(5),        \
        BUFFER(6), BUFFER(7))                                                                      \
    {                                                                                              \
        __local Shared memory;                                                                     \
        union {                                                                                    \
            ARGS arguments;                                                                        \
            GpuAddress addresses[8];                                                               \
        } both;                                                                                    \
                                                                                                   \
        both.arguments = given;                                                                    \
        RESOLVE(0);                                                                                \
        RESOLVE(1);                                                                                \
        RESOLVE(2);                                                                                \
        RESOLVE(3);                                                                                \
        RESOLVE(4);                                                                                \
        RESOLVE(5);                                                                                \
        RESOLVE(6);                                                                                \
        RESOLVE(7);                                                                                \
        const Context k = { &both.arguments, &memory };                                            \
        start(k);                                                                                  \
    }

#endif
