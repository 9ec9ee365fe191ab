/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread pool for numbered jobs. Jobs start in order, and may finish in any order. */
#ifndef FOVEA_BASE_WORKERS_H
#define FOVEA_BASE_WORKERS_H

#include <stdint.h>

typedef struct Workers Workers;
typedef void (*WorkerJob)(void *opaque, int worker, int64_t job);

/* With one worker no thread is created, and submitting runs the job. Returns NULL on failure. */
Workers *fovea_workers_start(int count, WorkerJob run, void *opaque);

/* Adds the next job; the first is job 0. The caller bounds how many are outstanding. */
void fovea_workers_submit(Workers *pool);

/* Returns whether this job and all earlier ones are done. With `wait`, blocks until they are. */
int fovea_workers_reached(Workers *pool, int64_t job, int wait);

/* Waits for running jobs and drops the others. */
void fovea_workers_stop(Workers **workers);

#endif
