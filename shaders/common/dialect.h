/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The language of the kernels: the subset of C that CUDA, OpenCL C and GLSL share, plus these
 * names, which each API's header defines:
 *
 *   the names of shaders/common/kernel_c.h, and the types uint32_t, int64_t and uint64_t
 *   ALWAYS_INLINE, RARE          function prefixes; RARE keeps a function out of the hot path
 *   UNROLL, ROLLED               loop prefixes
 *   OPAQUE_U32(x), OPAQUE_U64(x) stop the compiler from rearranging the arithmetic across a
 * variable THREAD, GROUP_X, GROUP_Y     the thread's index in its workgroup, and the workgroup's
 * index BARRIER()                    synchronises the workgroup and its shared memory; all of its
 *                                threads must reach it
 *   BUFFER_BARRIER()             the same, and also orders the workgroup's accesses to buffers
 *   load_T(address, i), store_T  element i of an array of u8, u16, u32, u64 or f32
 *   atomic_add_u32, shared_add   on a buffer and on shared memory; both return the old value
 *   atomic_max_u32, shared_max   likewise, but without a result
 *   subgroup_sum(value)          the sum over a subgroup; all threads of the workgroup must call it
 *   IS_SUBGROUP_LEADER           true for one thread of each subgroup
 *   fast_reciprocal(x)           1 / x of a normal float, to within 3 ulp
 *   fma, sqrt, exp2, log2, float_bits, float_of_bits, floor_log2_u32, count_bits
 *
 * There is no double, and only the float operations +, - and * round identically on all devices.
 */
#ifndef FOVEA_SHADERS_COMMON_DIALECT_H
#define FOVEA_SHADERS_COMMON_DIALECT_H

#define IN_KERNEL 1

#if defined(FOR_vulkan)
#include "shaders/common/dialect_glsl.h"
#elif defined(FOR_opencl)
#include "shaders/common/dialect_opencl.h"
#else
#include "shaders/common/dialect_cuda.h"
#endif

#define Buffer GpuAddress

/* As in base/util.h. */
#define MIN(a, b)          ((a) < (b) ? (a) : (b))
#define MAX(a, b)          ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, top) MIN(MAX(x, low), top)

ALWAYS_INLINE int64_t round_shift(int64_t x, int shift)
{
    return (x + ((I64(1) << shift) >> 1)) >> shift;
}

ALWAYS_INLINE uint64_t round_shift_unsigned(uint64_t x, int shift)
{
    return (x + ((U64(1) << shift) >> 1)) >> shift;
}

ALWAYS_INLINE int ceil_shift(int x, int shift)
{
    return (x + (1 << shift) - 1) >> shift;
}

ALWAYS_INLINE int floor_log2(uint64_t x)
{
    return U32(x >> 32) != 0U ? 32 + floor_log2_u32(U32(x >> 32)) : floor_log2_u32(U32(x));
}

#endif
