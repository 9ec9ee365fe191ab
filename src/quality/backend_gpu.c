/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each frame is one GPU batch: import the pictures, record each metric's kernels, and download all
 * results at once. Each picture and each metric is a branch. Batches run in order, so they share
 * their buffers. CPU threads then turn the results into sums.
 */
#include <string.h>

#include "base/profile.h"
#include "base/workers.h"
#include "gpu/scale.h"
#include "image/map.h"
#include "quality/backend.h"
#include "quality/frame_check_gpu.h"
#include "quality/ictcp_gpu.h"

enum {
    MAX_THREADS = 4
};

typedef struct DevicePicture {
    GpuPicture picture;
    GpuBuffer buffers[PLANES];
    GpuScaler scaler;
} DevicePicture;

/* The pictures of one pass. */
typedef struct DevicePass {
    DevicePicture *pictures; /* as in a Job */
    struct {
        GpuBuffer buffer;
        GpuPlane plane;
    } lumas[1 + METRIC_MAX_REACH]; /* a ring of the latest reference luma planes */
} DevicePass;

typedef struct MetricState {
    const GpuPlan *plan;
    GpuMetric metric;
    size_t offset; /* of its results within a block */
    void *workers[MAX_THREADS];
} MetricState;

typedef struct Download {
    const char *results, *maps;
} Download;

typedef struct GpuBackend {
    Backend backend;
    const Plan *plan;
    const JobQueue *queue;
    const SignatureDsp *signature_dsp;
    Gpu *gpu;
    int width, height, depth, picture_count;
    int profile;
    int plane_count; /* planes that are read from a scored frame */
    MetricState metrics[PLAN_MAX_METRICS];

    DevicePass passes[PASSES];
    IctcpGpu *ictcp; /* NULL without that pass */

    /*
     * One block for the reference, then one for each scored rendition. With checks, each block
     * starts with its FrameCheckResults.
     */
    GpuAddress results;
    size_t block_sizes[2];
    GpuAddress maps; /* one for each scored rendition, or 0 */
    size_t map_size;
    Download *downloads; /* for each job */
    int64_t submitted, ended;
    Workers *collectors;
} GpuBackend;

/* ---- The results ---- */

/* Returns the offset of the nth scored rendition's block, or the total size if there are n. */
static size_t block_offset(const GpuBackend *b, int nth)
{
    return b->block_sizes[0] + nth * b->block_sizes[1];
}

/* Lists a job's scored renditions, and returns how many. */
static int list_scored(const Job *job, int *renditions)
{
    int count = 0;

    for (int r = 0; r < FOVEA_MAX_RENDITIONS; r++)
        if (scored_renditions(job) >> r & 1)
            renditions[count++] = r;
    return count;
}

/* ---- The pictures ---- */

/* Describes a picture after scaling. Its own size becomes the encoded size, for CAMBI. */
static FoveaPicture as_scored(const GpuBackend *b, const FoveaPicture *given)
{
    FoveaPicture picture = *given;

    if (!picture.encoded_width && (picture.width != b->width || picture.height != b->height)) {
        picture.encoded_width = picture.width;
        picture.encoded_height = picture.height;
    }
    picture.width = b->width;
    picture.height = b->height;
    return picture;
}

static void reserve_planes(const GpuBackend *b, DevicePicture *target, int count)
{
    for (int i = 0; i < count; i++) {
        const Plane plane = picture_plane(&target->picture.tags, i);
        const size_t size = fovea_gpu_plane_size(plane.width, plane.height);

        target->picture.planes[i] =
            (GpuPlane){ fovea_gpu_reserve(b->gpu, &target->buffers[i], size), plane.width,
                        plane.height };
    }
}

static void import(const GpuBackend *b, DevicePicture *target, const FoveaPicture *given,
                   const FoveaScaler *scaler, int count)
{
    GpuPicture *picture = &target->picture;
    /* Raising the depth by a shift is correct only for limited range. */
    const int may_deepen = has_chroma(given->layout) && !given->color.full_range;

    picture->tags = as_scored(b, given);
    count = MIN(count, plane_count(given));
    fovea_gpu_branch(b->gpu);
    reserve_planes(b, target, count);
    if (scaler || given->width != b->width || given->height != b->height)
        fovea_gpu_import_scaled(b->gpu, &target->scaler, picture->planes, count, given, scaler,
                                scaler || may_deepen ? MAX(b->depth, given->depth) : given->depth);
    else
        fovea_gpu_import(b->gpu, picture->planes, count, given);
}

static int luma_slot(const GpuBackend *b, int64_t frame)
{
    return (int)(frame % (1 + b->plan->reach));
}

static int has_original(const GpuBackend *b, const Job *job, int p)
{
    return b->plan->passes[PASS_PUSHED].reads & FOVEA_READS_COLOR && job->pictures[p].original;
}

/* Keeps the luma even of an unscored reference, since a later frame's motion may need it. */
static void import_pictures(const GpuBackend *b, const Job *job)
{
    DevicePicture *pictures = b->passes[PASS_PUSHED].pictures;

    import(b, pictures, job->pictures, NULL,
           job->work == WORK_SCORE || job->checks ? b->plane_count
                                                  : b->plan->passes[PASS_PUSHED].reach > 0);
    for (int p = 0; job->work == WORK_SCORE && p < b->picture_count; p++) {
        if (p && !(job->present >> (p - 1) & 1))
            continue;
        if (p)
            import(b, &pictures[p], &job->pictures[p], job->scalers[p], b->plane_count);
        if (has_original(b, job, p))
            import(b, &pictures[b->picture_count + p], job->pictures[p].original, NULL, PLANES);
    }
}

/* Describes picture p of a job as a pass has it. */
static FoveaPicture tags_in(const GpuBackend *b, PassIndex pass, const Job *job, int p)
{
    const FoveaQualityParams *params = &b->plan->passes[pass].params;

    return pass == PASS_ICTCP ? fovea_ictcp_picture(params->width, params->height)
                              : as_scored(b, &job->pictures[p]);
}

static void convert_pictures(const GpuBackend *b, const Job *job)
{
    fovea_gpu_branch(b->gpu);
    for (int p = 0; p < b->picture_count; p++) {
        DevicePicture *target = &b->passes[PASS_ICTCP].pictures[p];

        target->picture.tags = tags_in(b, PASS_ICTCP, job, p);
        reserve_planes(b, target, PLANES);
        if (needs_conversion(job, p))
            fovea_ictcp_gpu_record(b->ictcp, p, &job->decoded[p], target->picture.planes);
    }
}

/* The reference's luma goes to the next buffer of the ring. */
static void fill_pass(GpuBackend *b, PassIndex index, const Job *job)
{
    DevicePass *pass = &b->passes[index];
    const int slot = luma_slot(b, b->submitted);

    pass->pictures->buffers[0] = pass->lumas[slot].buffer;
    if (index == PASS_ICTCP)
        convert_pictures(b, job);
    else
        import_pictures(b, job);
    pass->lumas[slot].buffer = pass->pictures->buffers[0];
    pass->lumas[slot].plane = pass->pictures->picture.planes[0];
    fovea_gpu_mark(b->gpu, index == PASS_ICTCP ? STAGE_CONVERT : STAGE_READ);
}

static const GpuPicture *color_of(const GpuBackend *b, const Job *job, int p)
{
    return &b->passes[PASS_PUSHED]
                .pictures[has_original(b, job, p) ? b->picture_count + p : p]
                .picture;
}

/* ---- Recording ---- */

static void record_metric(const GpuBackend *b, int metric, const Job *job)
{
    const MetricState *state = &b->metrics[metric];
    const DevicePass *pass = &b->passes[b->plan->metrics[metric].pass];
    int renditions[FOVEA_MAX_RENDITIONS];
    GpuPair pair = { .reference = &pass->pictures->picture,
                     .colors = { color_of(b, job, 0) },
                     .results = b->results + state->offset };

    for (int i = 0; i < frames_looked_back(state->metric.setup) && i < b->submitted; i++)
        pair.earlier[i] = &pass->lumas[luma_slot(b, b->submitted - 1 - i)].plane;
    if (state->metric.setup->reach) {
        state->plan->record(&state->metric, &pair);
        return;
    }
    for (int nth = 0, count = list_scored(job, renditions); nth < count; nth++) {
        pair.rendition = renditions[nth];
        pair.distorted = &pass->pictures[1 + pair.rendition].picture;
        pair.colors[1] = color_of(b, job, 1 + pair.rendition);
        pair.is_first = nth == 0;
        pair.results = b->results + block_offset(b, nth) + state->offset;
        pair.map = b->maps + nth * b->map_size;
        state->plan->record(&state->metric, &pair);
    }
}

static void record_frame_checks(const GpuBackend *b, const int *renditions, int count)
{
    const DevicePicture *pictures = b->passes[checked_pass(b->plan)].pictures;

    fovea_gpu_record_frame_check(b->gpu, b->results, &pictures->picture, NULL);
    for (int nth = 0; nth < count; nth++)
        fovea_gpu_record_frame_check(b->gpu, b->results + block_offset(b, nth),
                                     &pictures[1 + renditions[nth]].picture, &pictures->picture);
    fovea_gpu_mark(b->gpu, STAGE_CHECKS);
}

static int submit(Backend *backend)
{
    GpuBackend *b = (GpuBackend *)backend;
    const Job *job = job_at(b->queue, b->submitted);
    int renditions[FOVEA_MAX_RENDITIONS];
    const int count = list_scored(job, renditions);

    fovea_gpu_mark(b->gpu, STAGE_READ);
    fovea_gpu_clear(b->gpu, b->results, block_offset(b, count));
    fovea_gpu_clear(b->gpu, b->maps, count * b->map_size);
    for (int pass = 0; pass < PASSES; pass++)
        if (has_pass(b->plan, pass))
            fill_pass(b, pass, job);
    fovea_gpu_join(b->gpu);
    if (job->checks)
        record_frame_checks(b, renditions, count);
    for (int m = 0; job->work != WORK_NONE && m < b->plan->metric_count; m++) {
        fovea_gpu_branch(b->gpu);
        record_metric(b, m, job);
        fovea_gpu_mark(b->gpu, STAGE_METRICS + m);
    }
    Download *download = &b->downloads[b->submitted++ % b->queue->size];

    download->results = fovea_gpu_download(b->gpu, b->results, block_offset(b, count));
    if (b->maps && count)
        download->maps = fovea_gpu_download(b->gpu, b->maps, count * b->map_size);
    return fovea_gpu_submit(b->gpu);
}

/* ---- Collecting ---- */

static void collect_block(const GpuBackend *b, int thread, const Job *job, const char *block,
                          int rendition, int is_first)
{
    const int is_reference = rendition < 0;
    const FoveaPicture checked = tags_in(b, checked_pass(b->plan), job, 1 + rendition);
    const FoveaPicture reference = tags_in(b, checked_pass(b->plan), job, 0);

    if (job->checks)
        fovea_gpu_collect_frame_check(&job->checks[1 + rendition], b->signature_dsp,
                                      (const FrameCheckResults *)block, &checked,
                                      is_reference ? NULL : &reference);
    for (int m = 0; m < b->plan->metric_count; m++) {
        const MetricState *state = &b->metrics[m];
        const FoveaPicture picture = tags_in(b, b->plan->metrics[m].pass, job, 1 + rendition);
        const GpuResults results = { block + state->offset,
                                     &picture,
                                     rendition,
                                     is_first,
                                     state->workers[thread],
                                     b->maps && !is_reference ? &job->maps[rendition] : NULL };

        if ((state->metric.setup->reach > 0) == is_reference)
            state->plan->collect(&state->metric, &results,
                                 job->sums + b->plan->metrics[m].sums_offset);
    }
}

static void fill_map(const FoveaMap *map, const char *values)
{
    for (const FoveaMapLayer *l = map->layers; l < map->layers + map->layer_count; l++) {
        const size_t size = sizeof(*l->values) * l->width * l->height;

        memcpy(l->values, values, size);
        values += size;
    }
}

static void collect_frame(void *backend, int thread, int64_t frame)
{
    const GpuBackend *b = backend;
    const Download *download = &b->downloads[frame % b->queue->size];
    Job *job = job_at(b->queue, frame);
    Stopwatch watch = stopwatch_start(b->profile);
    int renditions[FOVEA_MAX_RENDITIONS];

    collect_block(b, thread, job, download->results, -1, 0);
    for (int nth = 0, count = list_scored(job, renditions); nth < count; nth++) {
        collect_block(b, thread, job, download->results + block_offset(b, nth), renditions[nth],
                      nth == 0);
        if (b->maps)
            fill_map(&job->maps[renditions[nth]], download->maps + nth * b->map_size);
    }
    job->stage_ns[STAGE_SCORE] += stopwatch_lap(&watch);
}

/* Also hands later finished frames to the collector threads, to keep them busy. */
static int reached(Backend *backend, int64_t frame, int wait)
{
    GpuBackend *b = (GpuBackend *)backend;

    for (; b->ended < b->submitted; b->ended++) {
        const int status = fovea_gpu_reached(b->gpu, b->ended, wait && b->ended <= frame,
                                             job_at(b->queue, b->ended)->stage_ns);

        if (status < 0)
            return status;
        if (!status)
            break;
        fovea_workers_submit(b->collectors);
    }
    return frame < b->ended && fovea_workers_reached(b->collectors, frame, wait);
}

/* ---- Opening ---- */

static void stop(Backend *backend)
{
    fovea_workers_stop(&((GpuBackend *)backend)->collectors);
    fovea_gpu_close(&((GpuBackend *)backend)->gpu);
}

/* Returns NULL for a metric that runs only on the CPU. */
static const GpuPlan *gpu_plan_of(const Metric *metric)
{
#define ADDRESS(name) &fovea_gpu_plan_##name,
    static const GpuPlan *const plans[METRIC_COUNT] = { GPU_METRIC_TABLE(ADDRESS) };
    int m = 0;

    while (m + 1 < METRIC_COUNT && fovea_metrics[m] != metric)
        m++;
    return plans[m];
}

const Metric *fovea_gpu_backend_lacks(const Plan *plan)
{
    for (int m = 0; m < plan->metric_count; m++)
        if (!gpu_plan_of(plan->metrics[m].metric))
            return plan->metrics[m].metric;
    return NULL;
}

int fovea_gpu_backend_threads(const Plan *plan, int allowed)
{
    for (int m = 0; m < plan->metric_count; m++)
        if (gpu_plan_of(plan->metrics[m].metric)->needs_threads)
            return MIN(allowed, MAX_THREADS);
    return 1;
}

static void open_metrics(GpuBackend *b, const FoveaQualityParams *params, Arena *arena)
{
    for (int i = 0; i < COUNT_OF(b->block_sizes); i++)
        b->block_sizes[i] = params->with_checks ? sizeof(FrameCheckResults) : sizeof(uint64_t);
    for (int m = 0; m < b->plan->metric_count; m++) {
        const MetricSetup *setup = &b->plan->metrics[m].setup;
        size_t *block_size = &b->block_sizes[!setup->reach];
        MetricState *state = &b->metrics[m];

        state->plan = gpu_plan_of(b->plan->metrics[m].metric);
        state->metric =
            (GpuMetric){ setup, b->gpu, fovea_arena_alloc(arena, 1, state->plan->state_size) };
        for (int t = 0; state->plan->new_worker && t < params->threads; t++)
            state->workers[t] = state->plan->new_worker(setup, arena);
        if (arena->failed)
            return;
        state->offset = *block_size;
        *block_size += ALIGN_UP(state->plan->open(&state->metric, arena), sizeof(uint64_t));
    }
    b->results = fovea_gpu_alloc(b->gpu, block_offset(b, b->picture_count - 1));
    if (!params->map)
        return;
    b->map_size =
        ALIGN_UP(sizeof(uint16_t) * fovea_map_capacity(b->width, b->height), sizeof(uint32_t));
    b->maps = fovea_gpu_alloc(b->gpu, params->renditions * b->map_size);
}

int fovea_gpu_backend_open(Backend **backend, const Plan *plan, const JobQueue *queue,
                           const FoveaQualityParams *params, Arena *arena, const Log *log)
{
    GpuBackend *b = ARENA_NEW(arena, GpuBackend, 1);

    if (!b)
        return FAIL_MEMORY(log);
    *b = (GpuBackend){
        .backend = { submit, reached, stop, NULL },
        .plan = plan,
        .queue = queue,
        .signature_dsp = DSP_FOR_LEVEL(fovea_signature_dsp, params->cpu),
        .width = params->width,
        .height = params->height,
        .depth = params->depth,
        .picture_count = 1 + params->renditions,
        .profile = params->profile,
        .plane_count = (params->with_checks && !plan->display) ||
                               plan->passes[PASS_PUSHED].reads != FOVEA_READS_LUMA
                           ? PLANES
                           : 1,
        .passes = { { .pictures = ARENA_NEW(arena, DevicePicture, 2 * (1 + params->renditions)) },
                    { .pictures = ARENA_NEW(arena, DevicePicture, 1 + params->renditions) } },
        .downloads = ARENA_NEW(arena, Download, queue->size),
    };
    if (arena->failed)
        return FAIL_MEMORY(log);
    const int status =
        fovea_gpu_open(&b->gpu, params->device, gpu_frames_in_flight(params->threads) + plan->reach,
                       params->profile, log);

    if (status < 0)
        return status;
    *backend = &b->backend;
    b->backend.device = fovea_gpu_name(b->gpu);
    /* The plan has the caller's number of threads, and `params` the number that collect. */
    fovea_gpu_set_upload_threads(b->gpu, plan->passes[PASS_PUSHED].params.threads);
    if (plan->display)
        b->ictcp = fovea_ictcp_gpu_new(b->gpu, b->picture_count, arena);
    open_metrics(b, params, arena);
    if (fovea_gpu_status(b->gpu) < 0)
        return fovea_gpu_status(b->gpu);
    if (arena->failed)
        return FAIL_MEMORY(log);
    b->collectors = fovea_workers_start(params->threads, collect_frame, b);
    if (!b->collectors)
        return FAIL(log, FOVEA_ERROR_MEMORY, "Cannot start %d threads", params->threads);
    return FOVEA_OK;
}
