/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Applies a window to signed 16-bit samples held in pairs: each lane has two neighbours. For
 * vertical filtering they come from two interleaved rows; for horizontal filtering they are
 * adjacent.
 */
#ifndef FOVEA_IMAGE_WINDOW_SIMD_H
#define FOVEA_IMAGE_WINDOW_SIMD_H

#include "image/window.h"
#include "simd/simd.h"

enum {
    WINDOW_MAX_PAIRS = 4, /* outputs of one call, in pairs */
    WINDOW_HALF = 1 << (WINDOW_BITS - 1),
};

/* How many pairs the window reaches on each side. */
ALWAYS_INLINE int window_reach(const Window *window)
{
    return (window->radius + 1) / 2;
}

/*
 * Sums of the window centred on each sample of `count` pairs, modulo 2^32. The inputs are fed one
 * by one, so that making an input overlaps the multiplies of the one before and needs few
 * registers. All but the vectors must be constants. The compiler drops sums that are not used.
 */
typedef struct WindowSums {
    vdot dots[2 * WINDOW_MAX_PAIRS];
} WindowSums;

/* If the centre tap exceeds INT16_MAX, all taps are halved. They are even in that case. */
ALWAYS_INLINE int window_halving(const Window *window)
{
    return window->taps[0] > INT16_MAX;
}

ALWAYS_INLINE void window_begin(WindowSums *sums, const Window *window, int count, uint32_t start)
{
    UNROLL
    for (int i = 0; i < 2 * count; i++)
        sums->dots[i] = v_dot_start(v_splat(start >> window_halving(window)));
}

/* `index` is 0 for the pair that holds the first two outputs. */
ALWAYS_INLINE void window_feed(WindowSums *sums, const Window *window, int count, int index,
                               vu32 pair)
{
    UNROLL
    for (int i = 0; i < 2 * count; i++) {
        const int first = window_tap(window, 2 * index - i) >> window_halving(window);
        const int second = window_tap(window, 2 * index + 1 - i) >> window_halving(window);
        if (first || second)
            sums->dots[i] = v_dot_add(sums->dots[i], pair, v_splat_pair(first, second));
    }
}

ALWAYS_INLINE void window_end(const WindowSums *sums, const Window *window, int count, vu32 *out)
{
    UNROLL
    for (int i = 0; i < 2 * count; i++)
        out[i] = v_dot_end(sums->dots[i]) << window_halving(window);
}

/* The index of each pair that the outputs depend on. */
#define FOR_WINDOW_PAIRS(index, window, count)                                                     \
    UNROLL                                                                                         \
    for (int(index) = -window_reach(window); (index) < (count) + window_reach(window); (index)++)

/* Runs all three steps on inputs that are already loaded. */
ALWAYS_INLINE void window_filter(const Window *window, const vu32 *pairs, int count, uint32_t start,
                                 vu32 *out)
{
    WindowSums sums;

    window_begin(&sums, window, count, start);
    FOR_WINDOW_PAIRS (i, window, count)
        window_feed(&sums, window, count, i, pairs[i]);
    window_end(&sums, window, count, out);
}

#endif
