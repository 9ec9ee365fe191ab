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

/* Each two neighbouring taps as a pair. */
typedef struct WindowTaps {
    vu32 pairs[2 * WINDOW_MAX_RADIUS + 2];
} WindowTaps;

ALWAYS_INLINE vu32 window_tap_pair(const Window *window, int offset)
{
    return v_splat_pair(window_tap(window, offset) >> window_halving(window),
                        window_tap(window, offset + 1) >> window_halving(window));
}

/* Call this before a loop. gcc would otherwise build each constant again in every iteration. */
ALWAYS_INLINE void window_load_taps(WindowTaps *taps, const Window *window)
{
    UNROLL
    for (int i = 0; i < 2 * window->radius + 2; i++)
        taps->pairs[i] = v_opaque(window_tap_pair(window, i - window->radius - 1));
}

/* `index` is 0 for the pair that holds the first two outputs. `taps` may be NULL. */
ALWAYS_INLINE void window_feed_with(WindowSums *sums, const Window *window, const WindowTaps *taps,
                                    int count, int index, vu32 pair)
{
    UNROLL
    for (int i = 0; i < 2 * count; i++) {
        const int offset = 2 * index - i;

        if (offset + 1 >= -window->radius && offset <= window->radius)
            sums->dots[i] = v_dot_add(sums->dots[i], pair,
                                      taps ? taps->pairs[offset + window->radius + 1]
                                           : window_tap_pair(window, offset));
    }
}

ALWAYS_INLINE void window_feed(WindowSums *sums, const Window *window, int count, int index,
                               vu32 pair)
{
    window_feed_with(sums, window, NULL, count, index, pair);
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

/*
 * The same for 15-bit samples, in little more than half of the multiplies: the two samples that
 * share a tap are added first. `out` holds the starts of the sums, and the taps are multiplied by
 * `gain`. The radius must be even.
 */
ALWAYS_INLINE void window_fold(const Window *window, int gain, const vu32 *pairs, int count,
                               vu32 *out)
{
    UNROLL
    for (int i = 0; i < 2 * count; i++) {
        const int odd = i & 1, step = odd ? 1 : -1, centre = gain * window->taps[0];
        vdot dot = v_dot_add(v_dot_start(out[i]), pairs[i / 2],
                             odd ? v_splat_pair(0, centre) : v_splat_pair(centre, 0));

        UNROLL
        for (int k = 1; k <= window->radius / 2; k++) {
            /* The mirror image of a pair straddles two pairs. */
            const int mirror = i / 2 - step * k - !odd;
            const vu32 folded = (vu32)((vu16)pairs[i / 2 + step * k] +
                                       (vu16)v_blend_halves(pairs[mirror + 1], pairs[mirror]));
            const int near = gain * window->taps[2 * k - 1], far = gain * window->taps[2 * k];

            dot = v_dot_add(dot, folded, odd ? v_splat_pair(near, far) : v_splat_pair(far, near));
        }
        out[i] = v_dot_end(dot);
    }
}

#endif
