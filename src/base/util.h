/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small helpers for the whole core. */
#ifndef FOVEA_BASE_UTIL_H
#define FOVEA_BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>

#define MIN(a, b)          ((a) < (b) ? (a) : (b))
#define MAX(a, b)          ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, top) MIN(MAX(x, low), top)
#define COUNT_OF(array)    ((int)(sizeof(array) / sizeof((array)[0])))
#define ALIGN_DOWN(x, n)   ((x) & ~((n)-1))
#define ALIGN_UP(x, n)     ALIGN_DOWN((x) + (n)-1, n)

#define ALWAYS_INLINE            static inline __attribute__((always_inline))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Marks a short loop over registers, whose indices must become constants. */
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

/* The size of a cache line, and of the widest vector. */
enum {
    FOVEA_ALIGNMENT = 64
};

/* Prefetches a cache line into L2. The address may lie outside the object. */
ALWAYS_INLINE void prefetch(const void *base, ptrdiff_t bytes)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): as a pointer, the sum could be undefined
    __builtin_prefetch((const void *)((uintptr_t)base + bytes), 0, 2);
}

/* Divides by 2^shift and rounds to nearest, ties upward. */
static inline int64_t round_shift(int64_t x, int shift)
{
    return (x + ((INT64_C(1) << shift) >> 1)) >> shift;
}

static inline uint64_t round_shift_unsigned(uint64_t x, int shift)
{
    return (x + ((UINT64_C(1) << shift) >> 1)) >> shift;
}

/* Divides by 2^shift and rounds up. */
static inline int ceil_shift(int x, int shift)
{
    return (x + (1 << shift) - 1) >> shift;
}

static inline int floor_log2(uint64_t x)
{
    return 63 - __builtin_clzll(x);
}

static inline int ceil_log2(uint64_t x)
{
    return x > 1 ? floor_log2(x - 1) + 1 : 0;
}

#endif
