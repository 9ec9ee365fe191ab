/* The dialect for OpenCL C 1.2. It has no subgroups, so each thread is a team of its own. */
#ifndef FOVEA_SHADERS_DIALECT_OPENCL_H
#define FOVEA_SHADERS_DIALECT_OPENCL_H

_Pragma("OPENCL FP_CONTRACT OFF")

#define GLOBAL __global

#include "shaders/dialect_c.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define RARE          static
#define TABLE         __constant
#define UNROLL        _Pragma("unroll")
#define ROLLED        _Pragma("unroll 1")

#define THREAD    I32(get_local_id(0))
#define GROUP_X   I32(get_group_id(0))
#define GROUP_Y   I32(get_group_id(1))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

#define atomic_add_u32(address, i, value) atomic_add(&ELEMENT(uint32_t, address, i), value)
#define shared_add(place, value)          atomic_add(&(place), value)

#define team_sum(value) (value)
#define LEADS_TEAM      true

#define float_bits(value)   as_uint(value)
#define float_of_bits(bits) as_float(bits)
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

/* A struct cannot bring buffers in. Its addresses come as offsets, and the buffers beside it. */
#define DEFINE_ENTRY(start)                                                                        \
    __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void entry(                      \
        const ARGS given, __global char *buffer0, __global char *buffer1, __global char *buffer2,  \
        __global char *buffer3, __global char *buffer4, __global char *buffer5)                    \
    {                                                                                              \
        __local Shared memory;                                                                     \
        union {                                                                                    \
            ARGS arguments;                                                                        \
            GpuAddress addresses[6];                                                               \
        } both;                                                                                    \
                                                                                                   \
        both.arguments = given;                                                                    \
        if (BUFFERS > 0)                                                                           \
            both.addresses[0] += (GpuAddress)buffer0;                                              \
        if (BUFFERS > 1)                                                                           \
            both.addresses[1] += (GpuAddress)buffer1;                                              \
        if (BUFFERS > 2)                                                                           \
            both.addresses[2] += (GpuAddress)buffer2;                                              \
        if (BUFFERS > 3)                                                                           \
            both.addresses[3] += (GpuAddress)buffer3;                                              \
        if (BUFFERS > 4)                                                                           \
            both.addresses[4] += (GpuAddress)buffer4;                                              \
        if (BUFFERS > 5)                                                                           \
            both.addresses[5] += (GpuAddress)buffer5;                                              \
        const Context k = { &both.arguments, &memory };                                            \
        start(k);                                                                                  \
    }

#endif
