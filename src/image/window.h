/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A symmetric blur window whose integer taps add up to 2^WINDOW_BITS. */
#ifndef FOVEA_IMAGE_WINDOW_H
#define FOVEA_IMAGE_WINDOW_H

#include "base/util.h"

enum {
    WINDOW_BITS = 16,
    WINDOW_MAX_RADIUS = 8,
};

typedef struct Window {
    int radius;
    int taps[WINDOW_MAX_RADIUS + 1]; /* from the centre outward */
} Window;

ALWAYS_INLINE int window_tap(const Window *window, int offset)
{
    const int distance = offset < 0 ? -offset : offset;
    return distance <= window->radius ? window->taps[distance] : 0;
}

#endif
