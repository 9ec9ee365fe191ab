/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Some encoders open a context for each picture. So the first frame is held back, in a FoveaQuality
 * without threads, and the threads start only when a second frame arrives.
 */
#include "compat/extraction.h"

#include "quality/context.h"

/* The bits of VmafConfiguration.cpumask. */
enum {
    FORBIDS_NEON = 1,
    FORBIDS_AVX2 = 8,
    FORBIDS_AVX512 = 16,
};

static FoveaCpuLevel cpu_level(uint64_t mask)
{
    if (fovea_cpu_supported(FOVEA_CPU_NEON))
        return mask & FORBIDS_NEON ? FOVEA_CPU_C : FOVEA_CPU_AUTO;
    if (mask & FORBIDS_AVX2)
        return FOVEA_CPU_C;
    if (mask & FORBIDS_AVX512 && fovea_cpu_supported(FOVEA_CPU_AVX512BW))
        return FOVEA_CPU_AVX2;
    return FOVEA_CPU_AUTO;
}

static QueuedFrame *queued_at(const VmafContext *c, int64_t frame)
{
    return &c->queue[frame % c->queue_size];
}

static int record_failure(VmafContext *c, int status)
{
    if (status < 0)
        c->failure = status;
    return status;
}

/* Replaces any earlier FoveaQuality, which has the same series and has had no frame. */
static int open_quality(VmafContext *c, const QueuedFrame *first, int threads, const Log *log)
{
    const FoveaPicture format = compat_picture_view(first->pictures[INPUT_REFERENCE]);
    const FoveaQualityParams params = {
        FOVEA_QUALITY_PARAMS_INIT,
        .width = format.width,
        .height = format.height,
        .depth = format.depth,
        .layout = format.layout,
        .log2_chroma_width = format.log2_chroma_width,
        .log2_chroma_height = format.log2_chroma_height,
        .threads = threads,
        .cpu = cpu_level(c->config.cpumask),
        .log = log->callback,
        .log_opaque = log->opaque,
        .like_libvmaf = 1,
        .is_sparse = c->config.n_subsample > 1,
        .map = c->heatmaps_path ? "cambi" : NULL,
    };
    FoveaQuality *quality = NULL;
    const int status =
        fovea_quality_open_variants(&quality, &params, c->requests, c->request_count);

    if (status < 0)
        return status;
    const int size = fovea_quality_info(quality)->queue_size;
    QueuedFrame *queue = ARENA_NEW(&c->arena, QueuedFrame, size);

    if (!queue) {
        fovea_quality_close(&quality);
        return FAIL_MEMORY(log);
    }
    fovea_quality_close(&c->quality);
    queue[0] = *first;
    c->quality = quality;
    c->queue = queue;
    c->queue_size = size;
    return FOVEA_OK;
}

static int open_outputs(VmafContext *c)
{
    const FoveaQualityInfo *info = fovea_quality_info(c->quality);

    c->measured = ARENA_NEW(&c->arena, Series *, info->series_count);
    c->row = ARENA_NEW(&c->arena, double, info->series_count);
    for (int s = 0; s < info->series_count && !c->arena.failed; s++)
        if ((c->measured[s] = compat_series_get(&c->series, info->series[s], &c->arena)))
            c->measured[s]->is_measured = 1;
    if (c->arena.failed)
        return FAIL_MEMORY(c->log);
    if (!c->heatmaps_path)
        return FOVEA_OK;
    return fovea_heatmaps_open(&c->heatmaps, c->heatmaps_path, c->log->callback, c->log->opaque);
}

static int push(VmafContext *c, const QueuedFrame *queued)
{
    const FoveaPicture reference = compat_picture_view(queued->pictures[INPUT_REFERENCE]);
    const FoveaPicture distorted = compat_picture_view(queued->pictures[INPUT_DISTORTED]);
    const FoveaQualityFrame frame = {
        FOVEA_QUALITY_FRAME_INIT,
        .reference = &reference,
        .distorted = (const FoveaPicture *[]){ &distorted },
        .is_unscored = !selects_index(c, queued->index),
    };
    const int status = fovea_quality_push(c->quality, &frame);

    c->pushed += status == FOVEA_OK;
    return status;
}

/* Pushes the first frame, if it is still held back. */
static int catch_up(VmafContext *c)
{
    if (c->failure < 0 || c->pushed == c->queued)
        return c->failure;
    return record_failure(c, push(c, c->queue));
}

static int store(VmafContext *c, unsigned index, const double *values)
{
    for (int s = 0; s < fovea_quality_info(c->quality)->series_count; s++)
        if (compat_series_add(c->measured[s], index, values[s]) < 0)
            return FAIL_MEMORY(c->log);
    return FOVEA_OK;
}

static void release(const QueuedFrame *frame)
{
    for (int i = 0; i < INPUTS; i++)
        compat_picture_release(frame->pictures[i]);
}

/* Stores the frames that are ready, which leaves room for one more. */
static int pull(VmafContext *c)
{
    const FoveaQualityScores *scores = NULL;
    int status = catch_up(c);

    while (status == FOVEA_OK && (status = fovea_quality_pull(c->quality, &scores)) == FOVEA_OK) {
        const QueuedFrame *frame = queued_at(c, c->pulled++);

        release(frame);
        if (scores->values)
            status = store(c, frame->index, scores->values[0]);
        if (scores->values && c->heatmaps && status == FOVEA_OK)
            status = fovea_heatmaps_write(c->heatmaps, scores->maps, frame->index);
    }
    return record_failure(c, MIN(status, FOVEA_OK));
}

static int add_first(VmafContext *c, const QueuedFrame *frame)
{
    int status = open_quality(c, frame, 1, c->log);

    if (status == FOVEA_OK && (status = open_outputs(c)) < 0)
        fovea_quality_close(&c->quality);
    c->queued = status == FOVEA_OK;
    return status;
}

int compat_extraction_add(VmafContext *c, const QueuedFrame *frame)
{
    const int threads = (int)MIN(c->config.n_threads, FOVEA_MAX_THREADS);
    int status = c->failure;

    if (!c->request_count) {
        release(frame);
        return FOVEA_OK;
    }
    if (!c->queued)
        return add_first(c, frame);
    /* The first opening has given the warnings. */
    if (status == FOVEA_OK && !c->pushed && threads != 1)
        status = open_quality(c, c->queue, threads,
                              compat_log(MIN(c->config.log_level, VMAF_LOG_LEVEL_ERROR)));
    if (status < 0 || (status = pull(c)) < 0 || (status = push(c, frame)) < 0)
        return status;
    *queued_at(c, c->queued++) = *frame;
    return FOVEA_OK;
}

int compat_extraction_wait(VmafContext *c, unsigned low, unsigned high)
{
    for (int64_t f = c->pulled; f < c->queued; f++) {
        const unsigned index = queued_at(c, f)->index;

        if (index < low || index > high)
            continue;
        int status = catch_up(c);

        if (status == FOVEA_OK && (status = fovea_quality_peek(c->quality, f, c->row)) == FOVEA_OK)
            status = store(c, index, c->row);
        if (status < 0)
            return status;
    }
    return c->failure;
}

int compat_extraction_flush(VmafContext *c)
{
    int status = catch_up(c);

    if (status < 0 || !c->quality)
        return status;
    fovea_quality_finish(c->quality);
    status = pull(c);
    return status < 0 ? status : fovea_heatmaps_close(&c->heatmaps);
}

void compat_extraction_close(VmafContext *c)
{
    fovea_quality_close(&c->quality);
    fovea_heatmaps_close(&c->heatmaps);
    while (c->pulled < c->queued)
        release(queued_at(c, c->pulled++));
}
