/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Threads that run numbered jobs. Jobs start in order, and may end in any. */
#ifndef FOVEA_BASE_WORKERS_H
#define FOVEA_BASE_WORKERS_H

#include <stdint.h>

typedef struct Workers Workers;
typedef void (*WorkerJob)(void *opaque, int worker, int64_t job);

/* With one worker no thread is made, and submitting runs the job. NULL on failure. */
Workers *fovea_workers_start(int count, WorkerJob run, void *opaque);

/* Adds the next job; the first is job 0. The caller bounds how many are outstanding. */
void fovea_workers_submit(Workers *pool);

/* Whether this job and all before it have ended; if `wait` is set, blocks until they have. */
int fovea_workers_reached(Workers *pool, int64_t job, int wait);

/* Waits for running jobs and drops the others. */
void fovea_workers_stop(Workers **workers);

#endif
