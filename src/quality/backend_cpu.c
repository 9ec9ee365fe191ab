/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each thread measures whole frames. It walks down a frame once, a band of rows at a time, and all
 * metrics take each band while it is still in the cache.
 */
#include "base/profile.h"
#include "base/workers.h"
#include "quality/backend.h"

typedef struct Thread {
    FrameReader reader;
    SignatureContext signature_context;
    void *workers[METRIC_COUNT];
} Thread;

typedef struct CpuBackend {
    Backend backend;
    const Plan *plan;
    const JobQueue *queue;
    int profile;
    Thread *threads;
    Workers *workers;
} CpuBackend;

static void measure_metrics(const CpuBackend *cpu, Thread *thread, int64_t number)
{
    const Plan *plan = cpu->plan;
    Job *job = job_at(cpu->queue, number);
    const int height = job->pictures->height;
    const FoveaPicture *earlier[METRIC_MAX_REACH] = { NULL };
    Stopwatch watch = stopwatch_start(cpu->profile);

    for (int i = 0; i < plan->reach && i < number; i++)
        earlier[i] = job_at(cpu->queue, number - 1 - i)->pictures;
    const FrameRows *frame =
        fovea_reader_start(&thread->reader, job->pictures, earlier, job->work == WORK_CONTEXT);
    thread->reader.rows.maps = job->maps;

    for (int begin = 0; begin < height; begin += ROW_BAND) {
        const int end = MIN(begin + ROW_BAND, height);

        fovea_reader_read(&thread->reader, begin, end);
        job->stage_ns[STAGE_READ] += stopwatch_lap(&watch);

        for (int m = 0; m < plan->metric_count; m++) {
            if (job->work == WORK_CONTEXT && !plan->metrics[m].setup.reach)
                continue;
            plan->metrics[m].metric->measure(thread->workers[m], frame, begin, end,
                                             job->sums + plan->metrics[m].sums_offset);
            job->stage_ns[STAGE_METRICS + m] += stopwatch_lap(&watch);
        }
    }
}

static void measure_frame(void *opaque, int thread_index, int64_t number)
{
    const CpuBackend *cpu = opaque;
    Thread *thread = &cpu->threads[thread_index];
    Job *job = job_at(cpu->queue, number);

    if (job->work != WORK_NONE)
        measure_metrics(cpu, thread, number);
    if (job->checks) {
        Stopwatch watch = stopwatch_start(cpu->profile);

        fovea_check_frame(job->checks, &thread->signature_context, job->pictures,
                          scored_renditions(job));
        job->stage_ns[STAGE_CHECKS] += stopwatch_lap(&watch);
    }
}

static int submit(Backend *backend)
{
    fovea_workers_submit(((CpuBackend *)backend)->workers);
    return FOVEA_OK;
}

static int reached(Backend *backend, int64_t frame, int wait)
{
    return fovea_workers_reached(((CpuBackend *)backend)->workers, frame, wait);
}

static void stop(Backend *backend)
{
    fovea_workers_stop(&((CpuBackend *)backend)->workers);
}

static void init_thread(Thread *thread, const Plan *plan, const FoveaQualityParams *params,
                        Arena *arena)
{
    fovea_reader_init(&thread->reader, arena, params, plan->rings, plan->reach);
    if (params->with_checks)
        fovea_signature_context_init(&thread->signature_context, params->width, params->cpu, arena);
    for (int m = 0; m < plan->metric_count; m++)
        thread->workers[m] = plan->metrics[m].metric->new_worker(&plan->metrics[m].setup, arena);
}

int fovea_cpu_backend_open(Backend **backend, const Plan *plan, const JobQueue *queue,
                           const FoveaQualityParams *params, Arena *arena, const Log *log)
{
    CpuBackend *cpu = ARENA_NEW(arena, CpuBackend, 1);

    if (!cpu)
        return FAIL_MEMORY(log);
    *cpu = (CpuBackend){
        .backend = { submit, reached, stop, NULL },
        .plan = plan,
        .queue = queue,
        .profile = params->profile,
        .threads = ARENA_NEW(arena, Thread, params->threads),
    };
    for (int t = 0; t < params->threads && !arena->failed; t++)
        init_thread(&cpu->threads[t], plan, params, arena);
    if (arena->failed)
        return FAIL_MEMORY(log);

    cpu->workers = fovea_workers_start(params->threads, measure_frame, cpu);
    if (!cpu->workers)
        return FAIL(log, FOVEA_ERROR_MEMORY, "Cannot start %d threads", params->threads);
    *backend = &cpu->backend;
    return FOVEA_OK;
}
