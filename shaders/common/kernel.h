/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The entry point of a kernel. Before including this file, a kernel defines:
 *
 *   ARGS     the struct of its arguments, which it reads as `args`
 *   SHARED   the members of `group`, the workgroup's shared memory (optional)
 *   SUMS     the number of 64-bit sums that it accumulates (optional)
 *
 * Afterwards it defines run(). Any function that uses `args` or `group` takes a `Context k`. The
 * build sets KERNEL, VARIANT, THREADS and BUFFERS from the kernel's row in table.h.
 *
 * All sums are of integers, so neither the order of the threads nor the device changes them.
 */
#ifndef FOVEA_SHADERS_COMMON_KERNEL_H
#define FOVEA_SHADERS_COMMON_KERNEL_H

#include "shaders/common/sums.h"

#ifndef SHARED
#define SHARED
#endif
#ifndef SUMS
#define SUMS 0
#endif

STRUCT(Shared)
{
    SHARED
    uint32_t halves[2 * SUMS + 1]; /* of each sum, the low one first */
};

DECLARE_CONTEXT;

/* Adds in two halves, since 64-bit atomics are an extension. */
ALWAYS_INLINE void atomic_add_u64(GpuAddress address, int i, uint64_t value)
{
    if (value == U64(0))
        return;
    const uint32_t before = atomic_add_u32(address, 2 * i, U32(value));
    const uint32_t high = U32((value + before) >> 32);
    if (high != 0U)
        atomic_add_u32(address, 2 * i + 1, high);
}

#if SUMS
/* All threads of the workgroup must call this and the next two. */
ALWAYS_INLINE void add_to_sum(Context k, int i, uint64_t term)
{
    const uint64_t value = subgroup_sum(term);

    if (IS_SUBGROUP_LEADER && value != U64(0)) {
        const uint32_t before = shared_add(group.halves[2 * i], U32(value));
        const uint32_t high = U32((value + before) >> 32);
        if (high != 0U)
            shared_add(group.halves[2 * i + 1], high);
    }
}

/* Uses two of the sums: see FloatSum. */
ALWAYS_INLINE void add_to_float_sum(Context k, int i, float term)
{
    const float scaled = term * F32(1 << FLOAT_SUM_COARSE_BITS);
    const int64_t coarse = I64(scaled);

    add_to_sum(k, 2 * i, U64(coarse));
    add_to_sum(k, 2 * i + 1, U64(I64((scaled - F32(coarse)) * F32(I64(1) << FLOAT_SUM_FINE_BITS))));
}

/* Adds the workgroup's sums to those in a buffer. */
ALWAYS_INLINE void flush_sums(Context k, GpuAddress sums)
{
    BARRIER();
    if (THREAD < SUMS)
        atomic_add_u64(sums, THREAD,
                       U64(group.halves[2 * THREAD + 1]) << 32 | U64(group.halves[2 * THREAD]));
}
#endif

ALWAYS_INLINE void run(Context k);

ALWAYS_INLINE void start(Context k)
{
#if SUMS
    if (THREAD < 2 * SUMS)
        group.halves[THREAD] = 0U;
    BARRIER();
#endif
    run(k);
}

DEFINE_ENTRY(start)

#endif
