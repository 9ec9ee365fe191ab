/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A back end measures frames into the plan's sums. All that follows is common to back ends. */
#ifndef FOVEA_QUALITY_BACKEND_H
#define FOVEA_QUALITY_BACKEND_H

#include "quality/checker.h"
#include "quality/plan.h"
#include "quality/selection.h"

/* What is timed: reading the pictures, scoring, checking, then each of the plan's metrics. */
enum {
    STAGE_READ,
    STAGE_SCORE,
    STAGE_CHECKS,
    STAGE_METRICS,
    STAGE_COUNT = STAGE_METRICS + METRIC_COUNT,
};

/* A frame's place in the queue. */
typedef struct Job {
    FoveaPicture *pictures; /* the reference, each rendition, then room for their originals */
    Work work;
    int64_t number;
    uint64_t present; /* a bit for each rendition */
    double time;
    void *opaque;
    char *sums;     /* zeros when the job is submitted */
    FoveaMap *maps; /* for each rendition; NULL unless the plan draws them */
    FrameCheck
        *checks; /* for each picture; NULL without checks. Even WORK_NONE has the reference's */
    int64_t stage_ns[STAGE_COUNT];
} Job;

static inline uint64_t scored_renditions(const Job *job)
{
    return job->work == WORK_SCORE ? job->present : 0;
}

/* A ring. The plan's reach of jobs before one that is being measured are still in it. */
typedef struct JobQueue {
    Job *jobs;
    int size;
} JobQueue;

static inline Job *job_at(const JobQueue *queue, int64_t frame)
{
    return &queue->jobs[frame % queue->size];
}

typedef struct Backend Backend;

struct Backend {
    /* Starts on the next frame; the first is frame 0. */
    int (*submit)(Backend *backend);
    /* 1 if the sums of this frame and all before it are complete, 0 if not, or an error. Can wait.
     */
    int (*reached)(Backend *backend, int64_t frame, int wait);
    /* After this nothing reads a picture. The arena frees the memory. */
    void (*stop)(Backend *backend);
    const char *device; /* a GPU's name */
};

int fovea_cpu_backend_open(Backend **backend, const Plan *plan, const JobQueue *queue,
                           const FoveaQualityParams *params, Arena *arena, const Log *log);

/* How many of the host's threads a plan needs beside a GPU. */
int fovea_gpu_backend_threads(const Plan *plan, int allowed);

/* One is being recorded, one uploaded and one scored; and each thread has one. */
static inline int gpu_frames_in_flight(int threads)
{
    return 3 + (threads > 1 ? threads : 0);
}

/* It can fail and yet give a back end, which must then be stopped. */
int fovea_gpu_backend_open(Backend **backend, const Plan *plan, const JobQueue *queue,
                           const FoveaQualityParams *params, Arena *arena, const Log *log);

#endif
