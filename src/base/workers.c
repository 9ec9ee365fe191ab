/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/workers.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/util.h"

#define NO_JOB INT64_MAX

typedef struct Worker {
    Workers *pool;
    pthread_t thread;
    int64_t job;
} Worker;

struct Workers {
    WorkerJob run;
    void *opaque;
    pthread_mutex_t lock;
    pthread_cond_t job_added, job_ended;
    int64_t submitted, started;
    int stopping;
    int thread_count;
    Worker threads[];
};

static void *work(void *arg)
{
    Worker *self = arg;
    Workers *pool = self->pool;

    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (pool->started == pool->submitted) {
            pthread_cond_wait(&pool->job_added, &pool->lock);
            continue;
        }
        self->job = pool->started++;
        pthread_mutex_unlock(&pool->lock);
        pool->run(pool->opaque, (int)(self - pool->threads), self->job);
        pthread_mutex_lock(&pool->lock);
        self->job = NO_JOB;
        pthread_cond_signal(&pool->job_ended);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

Workers *fovea_workers_start(int count, WorkerJob run, void *opaque)
{
    Workers *pool = calloc(1, sizeof(*pool) + count * sizeof(Worker));

    if (!pool)
        return NULL;
    *pool = (Workers){
        .run = run,
        .opaque = opaque,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .job_added = PTHREAD_COND_INITIALIZER,
        .job_ended = PTHREAD_COND_INITIALIZER,
    };
    for (; count > 1 && pool->thread_count < count; pool->thread_count++) {
        Worker *worker = &pool->threads[pool->thread_count];
        *worker = (Worker){ .pool = pool, .job = NO_JOB };
        if (pthread_create(&worker->thread, NULL, work, worker)) {
            fovea_workers_stop(&pool);
            break;
        }
    }
    return pool;
}

void fovea_workers_submit(Workers *pool)
{
    if (!pool->thread_count)
        pool->run(pool->opaque, 0, pool->started++);
    pthread_mutex_lock(&pool->lock);
    pool->submitted++;
    pthread_cond_signal(&pool->job_added);
    pthread_mutex_unlock(&pool->lock);
}

static int64_t first_unfinished(const Workers *pool)
{
    int64_t first = pool->started;

    for (int i = 0; i < pool->thread_count; i++)
        first = MIN(first, pool->threads[i].job);
    return first;
}

int fovea_workers_reached(Workers *pool, int64_t job, int wait)
{
    pthread_mutex_lock(&pool->lock);
    while (wait && first_unfinished(pool) <= job)
        pthread_cond_wait(&pool->job_ended, &pool->lock);
    const int reached = first_unfinished(pool) > job;
    pthread_mutex_unlock(&pool->lock);
    return reached;
}

void fovea_workers_stop(Workers **workers)
{
    Workers *pool = *workers;

    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = 1;
    pthread_cond_broadcast(&pool->job_added);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i].thread, NULL);
    pthread_cond_destroy(&pool->job_added);
    pthread_cond_destroy(&pool->job_ended);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
    *workers = NULL;
}
