/*
 * Each thread measures whole frames. It walks down a frame once, a band of rows at a time, and all
 * metrics take each band while it is still in the cache.
 */
#include "base/profile.h"
#include "base/workers.h"
#include "quality/backend.h"

typedef struct Thread {
    RowRing *rings; /* the reference, each rendition, then the earlier references */
    void *workers[METRIC_COUNT];
} Thread;

typedef struct CpuBackend {
    Backend backend;
    const Plan *plan;
    const JobQueue *queue;
    const RowsDsp *dsp;
    int picture_count, profile;
    Thread *threads;
    Workers *workers;
} CpuBackend;

static void measure_frame(void *opaque, int thread_index, int64_t number)
{
    const CpuBackend *cpu = opaque;
    const Plan *plan = cpu->plan;
    const Thread *thread = &cpu->threads[thread_index];
    const int height = thread->rings->height, earlier_count = (int)MIN(plan->reach, number);
    Job *job = job_at(cpu->queue, number);
    MetricFrame frame = { .pictures = thread->rings };
    Stopwatch watch = stopwatch_start(cpu->profile);

    for (int i = 0; i < earlier_count; i++)
        frame.earlier[i] = &thread->rings[cpu->picture_count + i];

    for (int begin = 0; begin < height; begin += ROW_BAND) {
        const int end = MIN(begin + ROW_BAND, height);

        for (int p = 0; p < cpu->picture_count; p++)
            fovea_ring_read_luma(&frame.pictures[p], cpu->dsp, &job->pictures[p], begin, end);
        for (int i = 0; i < earlier_count; i++)
            fovea_ring_read_luma(frame.earlier[i], cpu->dsp,
                                 job_at(cpu->queue, number - 1 - i)->pictures, begin, end);
        job->stage_ns[STAGE_READ] += stopwatch_lap(&watch);

        for (int m = 0; m < plan->metric_count; m++) {
            frame.sums = job->sums + plan->metrics[m].sums_offset;
            plan->metrics[m].metric->measure(thread->workers[m], &frame, begin, end);
            job->stage_ns[STAGE_METRICS + m] += stopwatch_lap(&watch);
        }
    }
}

static void submit(Backend *backend)
{
    fovea_workers_submit(((CpuBackend *)backend)->workers);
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
    const int ring_count = 1 + params->renditions + plan->reach;

    thread->rings = ARENA_NEW(arena, RowRing, ring_count);
    for (int i = 0; i < ring_count && !arena->failed; i++)
        fovea_ring_init(&thread->rings[i], arena, params->width, params->height);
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
        .backend = { "cpu", submit, reached, stop },
        .plan = plan,
        .queue = queue,
        .dsp = DSP_FOR_LEVEL(fovea_rows_dsp, params->cpu),
        .picture_count = 1 + params->renditions,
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
