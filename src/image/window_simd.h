/*
 * Applies a window to signed words that are held in pairs: each lane has two neighbouring samples.
 * Down a column these come from two interleaved rows; along a row they are simply adjacent.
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
 * sums[i] = start + the window centred on sample i of pairs[0 .. count - 1], modulo 2^32.
 * The window and the count must be constants, and the compiler drops sums that are not used.
 *
 * One pair feeds both of its outputs: the odd one takes the same taps, moved by one place.
 */
ALWAYS_INLINE void window_filter(const Window *window, const vu32 *pairs, int count, uint32_t start,
                                 vu32 *sums)
{
    /* A centre tap too large for a signed word is halved, like all the others. They are even. */
    const int halved = window->taps[0] > INT16_MAX;
    vdot dots[2 * WINDOW_MAX_PAIRS];

    UNROLL
    for (int i = 0; i < 2 * count; i++)
        dots[i] = v_dot_start(v_splat(start >> halved));
    UNROLL
    for (int step = -WINDOW_MAX_RADIUS - 1; step <= WINDOW_MAX_RADIUS; step++) {
        const int odd = step & 1;
        const int first = window_tap(window, step), second = window_tap(window, step + 1);
        if (!first && !second)
            continue;
        const vu32 taps = v_splat_pair(first >> halved, second >> halved);
        UNROLL
        for (int i = 0; i < count; i++)
            dots[2 * i + odd] = v_dot_add(dots[2 * i + odd], pairs[i + (step + odd) / 2], taps);
    }
    UNROLL
    for (int i = 0; i < 2 * count; i++)
        sums[i] = v_dot_end(dots[i]) << halved;
}

#endif
