/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Fetches the next band of the source pictures from memory while the metrics compute. They call
 * prefetch_step() between kernels, since a burst of more than a few lines would stall the core.
 */
#ifndef FOVEA_IMAGE_PREFETCH_H
#define FOVEA_IMAGE_PREFETCH_H

#include "base/util.h"

typedef struct PrefetchRow {
    const char *data;
    int size;
} PrefetchRow;

typedef struct Prefetcher {
    PrefetchRow *rows;
    int count, next;
    int offset;     /* within the next row */
    int step_bytes; /* chosen so that the steps of one band cover the rows */
    int steps;      /* so far in this band */
} Prefetcher;

static inline void prefetch_step(Prefetcher *p)
{
    p->steps++;
    for (int left = p->step_bytes; left > 0 && p->next < p->count;) {
        const PrefetchRow row = p->rows[p->next];
        const int end = MIN(p->offset + left, row.size);

        for (int at = p->offset; at < end; at += FOVEA_ALIGNMENT)
            prefetch(row.data, at);
        left -= end - p->offset;
        p->offset = end < row.size ? end : 0;
        p->next += end == row.size;
    }
}

#endif
