/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar versions of the operations of lanes.h, which define their meaning. */
#ifndef FOVEA_SIMD_LANES_SCALAR_H
#define FOVEA_SIMD_LANES_SCALAR_H

#include <math.h>
#include <string.h>

#include "base/util.h"

#define SIMD_NAME(name) name##_c

enum {
    LANES = 1
};

typedef float lf32;
typedef int32_t li32;
typedef int lmask;

ALWAYS_INLINE lf32 l_fma(lf32 a, lf32 b, lf32 c)
{
    return fmaf(a, b, c);
}

ALWAYS_INLINE lf32 l_min(lf32 a, lf32 b)
{
    return MIN(a, b);
}

ALWAYS_INLINE lf32 l_max(lf32 a, lf32 b)
{
    return MAX(a, b);
}

ALWAYS_INLINE lf32 l_sqrt(lf32 a)
{
    return sqrtf(a);
}

ALWAYS_INLINE lmask l_less(lf32 a, lf32 b)
{
    return a < b;
}

ALWAYS_INLINE lf32 l_select(lmask mask, lf32 yes, lf32 no)
{
    return mask ? yes : no;
}

ALWAYS_INLINE lf32 l_to_f32(li32 a)
{
    return (float)a;
}

/* Toward zero. */
ALWAYS_INLINE li32 l_to_i32(lf32 a)
{
    return (int32_t)a;
}

ALWAYS_INLINE li32 l_shift_left(li32 a, int shift)
{
    return (int32_t)((uint32_t)a << shift);
}

ALWAYS_INLINE li32 l_load_words(const int16_t *source)
{
    return *source;
}

/* Loads words[index] into the low half of each lane, and the next word into the high half. */
ALWAYS_INLINE li32 l_gather(const uint16_t *words, li32 index)
{
    return (int32_t)(words[index] | (uint32_t)words[index + 1] << 16);
}

ALWAYS_INLINE lf32 l_gather_f32(const float *table, li32 index)
{
    return table[index];
}

/* A table of 16 floats. Of the vector builds only AVX-512 has it, in a register. */
#define HAVE_LANE_TABLES 1
typedef const float *ltable;

ALWAYS_INLINE ltable l_table(const float *entries)
{
    return entries;
}

ALWAYS_INLINE lf32 l_lookup16(ltable table, li32 index)
{
    return table[index & 15];
}

/* On Zen 4 this cannot run beside a fused multiply-add, and l_lookup16() can. */
ALWAYS_INLINE lf32 l_lookup32(ltable low, ltable high, li32 index)
{
    return l_lookup16(index & 16 ? high : low, index);
}

ALWAYS_INLINE int l_any(lmask mask)
{
    return mask;
}

/* Rounds to nearest with ties to even, and clamps to a word. `a` must be within 32 bits. */
ALWAYS_INLINE void l_store_words(int16_t *target, lf32 a)
{
    const long rounded = lrintf(a);
    *target = (int16_t)CLAMP(rounded, INT16_MIN, INT16_MAX);
}

/* Stores the selected lanes contiguously and returns their count. May write LANES values. */
ALWAYS_INLINE int l_store_chosen(void *target, lmask mask, li32 a)
{
    memcpy(target, &a, sizeof(a));
    return mask;
}

/* Column x of a row that is subsampled by 2^log2. */
ALWAYS_INLINE li32 l_load_repeated(const int16_t *row, int x, int log2)
{
    return row[x >> log2];
}

/* `source` is aligned to a vector, and `count` is a constant below 16. */
ALWAYS_INLINE lf32 l_load_shifted(const float *source, int count)
{
    return source[count];
}

/* Lane i takes source[2 * i] and source[2 * i + 1]. */
ALWAYS_INLINE void l_load_pairs(lf32 *out, const float *source)
{
    memcpy(out, source, 2 * sizeof(*out));
}

/* Lane i takes the 16 bytes that start `step` * i bytes past `source`. */
ALWAYS_INLINE void l_load_spread(li32 *out, const void *source, ptrdiff_t step)
{
    (void)step;
    memcpy(out, source, 4 * sizeof(*out));
}

/* The same bytes as eight words. */
ALWAYS_INLINE void l_load_spread_words(li32 *out, const int16_t *source, ptrdiff_t step)
{
    (void)step;
    for (int i = 0; i < 8; i++)
        out[i] = source[i];
}

#endif
