/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FOVEA_DEPTH_STEREO_FLOOD_FILL_H
#define FOVEA_DEPTH_STEREO_FLOOD_FILL_H

#include "depth/stereo/stereo.h"

/*
 * Lists in `region` the unvisited cells that are 4-connected to `first`, and marks them as visited.
 * `joins` decides on each step, and must reject the padding between rows. Returns their count.
 */
static inline int flood_fill(int *region, uint8_t *visited, const StereoShape *s, int first,
                             int (*joins)(const void *opaque, int from, int to), const void *opaque)
{
    int count = 1;

    region[0] = first;
    visited[first] = 1;
    for (int next = 0; next < count; next++) {
        const int at = region[next], around[] = { at - 1, at + 1, at - s->pitch, at + s->pitch };

        for (int i = 0; i < COUNT_OF(around); i++) {
            const int other = around[i];

            if (other < 0 || other >= s->rows * s->pitch || visited[other] ||
                !joins(opaque, at, other))
                continue;
            visited[other] = 1;
            region[count++] = other;
        }
    }
    return count;
}

#endif
