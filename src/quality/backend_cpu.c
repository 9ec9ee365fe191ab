/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each thread measures whole frames. It walks down a frame once, a band of rows at a time, and all
 * metrics take each band while it is still in the cache.
 *
 * What has not changed since the previous frame is not measured. Those sums are filled in
 * afterwards, in the order of the frames, by the thread that pulls the scores.
 */
#include <string.h>

#include "base/profile.h"
#include "base/workers.h"
#include "quality/backend.h"
#include "quality/ictcp_frames.h"

typedef struct ThreadPass {
    FrameReader reader;
    Changes changes;
} ThreadPass;

typedef struct Thread {
    ThreadPass passes[PASSES];
    SignatureContext signature_context;
    void *workers[PLAN_MAX_METRICS];
} Thread;

/* What a job leaves for complete_sums(). */
typedef struct Measured {
    TileList tiles[PLAN_MAX_METRICS];
    unsigned metrics; /* a bit for each metric that ran; the others repeat the previous frame */
} Measured;

typedef struct CpuBackend {
    Backend backend;
    const Plan *plan;
    const JobQueue *queue;
    int profile;
    int may_skip, draws_maps;
    Thread *threads;
    Workers *workers;
    IctcpFrames *ictcp; /* NULL without that pass */
    Measured *measured; /* for each job of the queue */
    TileTable tables[PLAN_MAX_METRICS];
    int64_t completed; /* frames */
} CpuBackend;

_Static_assert(PLAN_MAX_METRICS <= 32, "a bit for each metric");

static FramePictures pictures_in(const CpuBackend *cpu, PassIndex pass, int64_t number)
{
    return pass == PASS_ICTCP ? fovea_ictcp_frames_at(cpu->ictcp, number)
                              : pictures_of(job_at(cpu->queue, number));
}

/* Returns how many of a frame's pictures can be compared with the previous frame's. */
static int comparable_pictures(const CpuBackend *cpu, PassIndex pass, int64_t number,
                               int picture_count)
{
    /* The caller keeps the previous frame's pixels only if a metric looks back. */
    if (!cpu->may_skip || !cpu->plan->passes[pass].reach || !number)
        return 0;
    const int has_sums = job_at(cpu->queue, number)->work == WORK_SCORE &&
                         job_at(cpu->queue, number - 1)->work == WORK_SCORE;

    return has_sums && !cpu->draws_maps && pass == PASS_PUSHED ? picture_count : 1;
}

/* Finds a frame's changes. Returns a bit for each metric of the pass that must run. */
static unsigned choose_metrics(const CpuBackend *cpu, PassIndex pass, Changes *changes,
                               int64_t number)
{
    const Plan *plan = cpu->plan;
    const int is_scored = job_at(cpu->queue, number)->work == WORK_SCORE;
    const int count = comparable_pictures(cpu, pass, number, changes->picture_count);
    const FramePictures frame = pictures_in(cpu, pass, number);
    const FramePictures previous = count ? pictures_in(cpu, pass, number - 1) : frame;
    const int luma_changed = fovea_changes_find(changes, frame, previous, count);
    int has_changed = luma_changed;
    unsigned metrics = 0;

    for (int p = 0; p < count && !has_changed; p++)
        has_changed = !fovea_same_apart_from_luma(&frame.pictures[p], &previous.pictures[p],
                                                  plan->passes[pass].reads);
    for (int m = 0; m < plan->metric_count; m++) {
        const MetricSetup *setup = &plan->metrics[m].setup;
        const int is_affected = setup->history || (setup->tiles.count ? luma_changed : has_changed);

        if (plan->metrics[m].pass == pass)
            metrics |= (unsigned)(setup->reach || (is_scored && is_affected)) << m;
    }
    return metrics;
}

static void measure_pass(const CpuBackend *cpu, Thread *thread, PassIndex pass, int64_t number)
{
    const Plan *plan = cpu->plan;
    Job *job = job_at(cpu->queue, number);
    Measured *measured = &cpu->measured[number % cpu->queue->size];
    FrameReader *reader = &thread->passes[pass].reader;
    const int height = plan->passes[pass].params.height;
    const FoveaPicture *earlier[METRIC_MAX_REACH] = { NULL };
    Stopwatch watch = stopwatch_start(cpu->profile);
    const unsigned metrics = choose_metrics(cpu, pass, &thread->passes[pass].changes, number);
    int references_only = 1;

    measured->metrics |= metrics;
    if (!metrics)
        return;
    for (int m = 0; m < plan->metric_count; m++)
        references_only &= plan->metrics[m].setup.reach || !(metrics >> m & 1);
    for (int i = 0; i < plan->passes[pass].reach && i < number; i++)
        earlier[i] = pictures_in(cpu, pass, number - 1 - i).pictures;
    const FrameRows *frame = fovea_reader_start(reader, earlier, references_only);
    reader->rows.maps = job->maps;
    reader->rows.changes = &thread->passes[pass].changes;

    for (int begin = 0; begin < height; begin += ROW_BAND) {
        const int end = MIN(begin + ROW_BAND, height);

        fovea_reader_read(reader, begin, end);
        job->stage_ns[STAGE_READ] += stopwatch_lap(&watch);

        for (int m = 0; m < plan->metric_count; m++) {
            const PlannedMetric *planned = &plan->metrics[m];

            if (!(metrics >> m & 1))
                continue;
            planned->metric->measure(thread->workers[m], frame, begin, end,
                                     planned->setup.tiles.count ? (void *)&measured->tiles[m]
                                                                : job->sums + planned->sums_offset);
            job->stage_ns[STAGE_METRICS + m] += stopwatch_lap(&watch);
        }
    }
}

static void measure_frame(void *opaque, int thread_index, int64_t number)
{
    const CpuBackend *cpu = opaque;
    Thread *thread = &cpu->threads[thread_index];
    Job *job = job_at(cpu->queue, number);
    Stopwatch watch = stopwatch_start(cpu->profile);

    cpu->measured[number % cpu->queue->size].metrics = 0;
    if (cpu->ictcp) {
        fovea_ictcp_frames_convert(cpu->ictcp, thread_index, job, number);
        job->stage_ns[STAGE_CONVERT] += stopwatch_lap(&watch);
    }
    for (int pass = 0; pass < PASSES; pass++) {
        if (!has_pass(cpu->plan, pass))
            continue;
        fovea_reader_set_pictures(&thread->passes[pass].reader, pictures_in(cpu, pass, number));
        if (job->work != WORK_NONE)
            measure_pass(cpu, thread, pass, number);
    }
    if (job->checks) {
        watch = stopwatch_start(cpu->profile);
        fovea_check_frame(job->checks, &thread->signature_context,
                          thread->passes[checked_pass(cpu->plan)].reader.rows.views,
                          scored_renditions(job));
        job->stage_ns[STAGE_CHECKS] += stopwatch_lap(&watch);
    }
}

static int submit(Backend *backend)
{
    fovea_workers_submit(((CpuBackend *)backend)->workers);
    return FOVEA_OK;
}

static void complete_sums(CpuBackend *cpu, int64_t number)
{
    const Job *job = job_at(cpu->queue, number);
    Measured *measured = &cpu->measured[number % cpu->queue->size];

    for (int m = 0; m < cpu->plan->metric_count && job->work == WORK_SCORE; m++) {
        const PlannedMetric *planned = &cpu->plan->metrics[m];
        char *sums = job->sums + planned->sums_offset;

        if (planned->setup.tiles.count) {
            fovea_tile_table_update(&cpu->tables[m], &measured->tiles[m]);
            memcpy(sums, cpu->tables[m].totals, planned->setup.sums_size);
        } else if (!(measured->metrics >> m & 1)) {
            memcpy(sums, job_at(cpu->queue, number - 1)->sums + planned->sums_offset,
                   planned->setup.sums_size);
        }
    }
}

static int reached(Backend *backend, int64_t frame, int wait)
{
    CpuBackend *cpu = (CpuBackend *)backend;

    if (!fovea_workers_reached(cpu->workers, frame, wait))
        return 0;
    while (cpu->completed <= frame)
        complete_sums(cpu, cpu->completed++);
    return 1;
}

static void stop(Backend *backend)
{
    fovea_workers_stop(&((CpuBackend *)backend)->workers);
}

static void init_thread(Thread *thread, const Plan *plan, const FoveaQualityParams *params,
                        Arena *arena)
{
    for (int i = 0; i < PASSES; i++) {
        const PlannedPass *pass = &plan->passes[i];

        if (!has_pass(plan, i))
            continue;
        fovea_reader_init(&thread->passes[i].reader, arena, &pass->params, pass->rings,
                          pass->reach);
        fovea_changes_init(&thread->passes[i].changes, arena, pass->params.width,
                           pass->params.height, 1 + params->renditions);
    }
    if (params->with_checks)
        fovea_signature_context_init(&thread->signature_context,
                                     plan->passes[checked_pass(plan)].params.width, params->cpu,
                                     arena);
    for (int m = 0; m < plan->metric_count; m++)
        thread->workers[m] = plan->metrics[m].metric->new_worker(&plan->metrics[m].setup, arena);
}

static void init_tiles(CpuBackend *cpu, Arena *arena)
{
    for (int m = 0; m < cpu->plan->metric_count && !arena->failed; m++) {
        const MetricSetup *setup = &cpu->plan->metrics[m].setup;

        if (!setup->tiles.count)
            continue;
        fovea_tile_table_init(&cpu->tables[m], arena, setup->tiles, setup->sums_size);
        for (int i = 0; i < cpu->queue->size; i++)
            fovea_tile_list_init(&cpu->measured[i].tiles[m], arena, setup->tiles);
    }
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
        .may_skip = !params->disable_skipping,
        .draws_maps = params->map != NULL,
        .threads = ARENA_NEW(arena, Thread, params->threads),
        .measured = ARENA_NEW(arena, Measured, queue->size),
    };
    if (plan->display)
        cpu->ictcp = fovea_ictcp_frames_new(plan, queue->size - 2 * plan->reach, arena);
    init_tiles(cpu, arena);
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
