/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A backend computes each metric's sums for a frame. Scoring the sums is common to all backends. */
#ifndef FOVEA_QUALITY_BACKEND_H
#define FOVEA_QUALITY_BACKEND_H

#include "quality/checker.h"
#include "quality/conversions.h"
#include "quality/plan.h"
#include "quality/selection.h"

/* The profiled stages, of which the last are one for each of the plan's metrics. */
enum {
    STAGE_READ,
    STAGE_CONVERT,
    STAGE_SCORE,
    STAGE_CHECKS,
    STAGE_METRICS,
    STAGE_COUNT = STAGE_METRICS + PLAN_MAX_METRICS,
};

/* One frame in the queue. */
typedef struct Job {
    FoveaPicture *pictures;      /* the reference, each rendition, then their originals */
    const FoveaScaler **scalers; /* for the reference and each rendition; mostly NULL */
    DecodedPicture *decoded;     /* for the same; NULL without PASS_ICTCP */
    Work work;
    int is_looked_back_at; /* a later frame may read its reference, even if its work is none */
    int64_t number;
    uint64_t present; /* a bit for each rendition */
    double time;
    void *opaque;
    char *sums;     /* zeros when the job is submitted */
    FoveaMap *maps; /* for each rendition; NULL unless the plan draws them */
    /* One for each picture, or NULL without checks. The reference's is set even for WORK_NONE. */
    FrameCheck *checks;
    int64_t stage_ns[STAGE_COUNT];
} Job;

static inline FramePictures pictures_of(const Job *job)
{
    return (FramePictures){ job->pictures, job->scalers };
}

static inline uint64_t scored_renditions(const Job *job)
{
    return job->work == WORK_SCORE ? job->present : 0;
}

/* Whether a picture is needed in ICtCp. Picture 0 is the reference. */
static inline int needs_conversion(const Job *job, int picture)
{
    if (picture)
        return (int)(scored_renditions(job) >> (picture - 1) & 1);
    return job->work != WORK_NONE || job->is_looked_back_at || job->checks;
}

/* A ring buffer. While a job is being measured, the Plan.reach jobs before it stay in the ring. */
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
    /*
     * Returns 1 if the sums of this frame and all earlier ones are complete, 0 if not, or an error.
     * With `wait`, blocks until they are.
     */
    int (*reached)(Backend *backend, int64_t frame, int wait);
    /* After this call no picture is read. The arena frees the memory. */
    void (*stop)(Backend *backend);
    const char *device; /* a GPU's name */
};

int fovea_cpu_backend_open(Backend **backend, const Plan *plan, const JobQueue *queue,
                           const FoveaQualityParams *params, Arena *arena, const Log *log);

/* Returns the first of a plan's metrics that runs only on the CPU, or NULL. */
const Metric *fovea_gpu_backend_lacks(const Plan *plan);

/* Returns the number of CPU threads that a plan needs with a GPU backend. */
int fovea_gpu_backend_threads(const Plan *plan, int allowed);

/* One frame is being recorded, one uploaded and one scored, plus one for each CPU thread. */
static inline int gpu_frames_in_flight(int threads)
{
    return 3 + (threads > 1 ? threads : 0);
}

/* Can set *backend even on failure. The caller must then stop it. */
int fovea_gpu_backend_open(Backend **backend, const Plan *plan, const JobQueue *queue,
                           const FoveaQualityParams *params, Arena *arena, const Log *log);

#endif
