/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Splits a range of items into slices and runs them in parallel, also on the calling thread. */
#ifndef FOVEA_BASE_SLICE_THREADS_H
#define FOVEA_BASE_SLICE_THREADS_H

#include <stdatomic.h>

#include "base/workers.h"

/* Processes the items in [begin, end). Concurrent calls never have the same `thread`. */
typedef void (*SliceFunction)(void *opaque, int thread, int begin, int end);

/* Do not copy or move it after fovea_slice_threads_start(). */
typedef struct SliceThreads {
    Workers *workers;
    int threads;
    atomic_int awake_workers;         /* workers that are spinning, or have been woken */
    atomic_int unclaimed, unfinished; /* slices of the current run */
    SliceFunction work;
    void *opaque;
    int count, slice_count;
} SliceThreads;

/* Returns 0 if the threads cannot be created. */
int fovea_slice_threads_start(SliceThreads *slices, int threads);

/* Processes `count` items, and returns when all are done. */
void fovea_slice_threads_run(SliceThreads *slices, SliceFunction work, void *opaque, int count);
void fovea_slice_threads_stop(SliceThreads *slices);

#endif
