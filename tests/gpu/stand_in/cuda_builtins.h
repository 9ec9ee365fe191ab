/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What shaders/common/dialect_cuda.h needs of the compiler, for kernels that run as C on the
 * stand-in.
 */
#ifndef FOVEA_TESTS_CUDA_BUILTINS_H
#define FOVEA_TESTS_CUDA_BUILTINS_H

#include <stdbool.h>

#include "threads.h"

#define DEVICE
#define SHARED_SPACE
#define GLOBAL
#define UNROLL
#define ROLLED
#define OPAQUE_U32(x)
#define OPAQUE_U64(x)

/* Shared memory starts with garbage in it. */
#define ENTRY                                                                                      \
    static void entry(ARGS arguments);                                                             \
    void KERNEL(const void *given)                                                                 \
    {                                                                                              \
        if (stand_in_thread.opens_group)                                                           \
            __builtin_memset(&group_memory, STAND_IN_POISON, sizeof(group_memory));                \
        entry(*(const ARGS *)given);                                                               \
    }                                                                                              \
    static void entry

#define THREAD    stand_in_thread.index
#define GROUP_X   stand_in_thread.group_x
#define GROUP_Y   stand_in_thread.group_y
#define BARRIER() stand_in_barrier()

#define cuda_atomic_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define cuda_atomic_max(place, value) (*(place) = *(place) > (value) ? *(place) : (value))
#define cuda_exchange(value, bits)    stand_in_exchange(value, bits)

#define fast_reciprocal(x) (1.0F / (x))
#define exp2(x)            __builtin_exp2f(x)
#define log2(x)            __builtin_log2f(x)

#endif
