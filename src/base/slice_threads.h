/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Threads that share out one job and all finish it. The caller is one of them. */
#ifndef FOVEA_BASE_SLICE_THREADS_H
#define FOVEA_BASE_SLICE_THREADS_H

#include <stdatomic.h>

#include "base/workers.h"

/* Does items `begin` to `end`. No two calls at once have the same `thread`. */
typedef void (*SliceFunction)(void *opaque, int thread, int begin, int end);

/* It must not move. */
typedef struct SliceThreads {
    Workers *workers;
    int threads;
    atomic_int awake_workers; /* workers that are looking for shares, or have been woken to */
    atomic_int unclaimed, unfinished; /* shares of the run in hand */
    SliceFunction work;
    void *opaque;
    int count, slice_count;
} SliceThreads;

/* Returns 0 if the threads cannot be made. */
int fovea_slice_threads_start(SliceThreads *slices, int threads);
void fovea_slice_threads_run(SliceThreads *slices, SliceFunction work, void *opaque, int count);
void fovea_slice_threads_stop(SliceThreads *slices);

#endif
