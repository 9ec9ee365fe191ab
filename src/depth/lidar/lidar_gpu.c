/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Joint histograms on a GPU. Each frame is uploaded once, one launch covers all its poses, and only
 * the histograms are downloaded.
 */
#include <string.h>

#include "depth/lidar/lidar.h"
#include "gpu/gpu.h"
#include "shaders/depth/lidar.h"

_Static_assert((int)LIDAR_BLOCK_POINTS == LIDAR_BLOCK, "a kernel reads the CPU's blocks");
_Static_assert(MAX_POSES * sizeof(LidarPose) <= LIDAR_ZBUFFER_OFFSET, "the poses come first");

enum {
    FRAMES_PER_BATCH = 8 /* each frame takes three timing marks */
};

typedef struct Cached {
    int64_t stamp;
    GpuBuffer blocks[DETAILS], bins;
} Cached;

typedef struct GpuHistograms {
    HistogramBackend backend;
    const FoveaLidar *lidar;
    Gpu *gpu;
    int64_t batches;
    GpuAddress poses, histograms;
    GpuBuffer projections;
    Cached cache[FOVEA_LIDAR_SLOTS];
} GpuHistograms;

/* Scans vary slightly in size, so a buffer grows by a quarter more than it needs. */
static void upload(Gpu *gpu, GpuBuffer *buffer, const void *data, size_t size)
{
    if (size)
        fovea_gpu_write(
            gpu, fovea_gpu_reserve(gpu, buffer, size > buffer->size ? size + size / 4 : size), data,
            size);
}

static void count_frame(GpuHistograms *c, int slot, GpuAddress histograms, int pose_count,
                        Detail detail)
{
    const Frame *f = &c->lidar->frames[slot];
    const LidarView *view = &c->lidar->view;
    Cached *cached = &c->cache[slot];

    if (cached->stamp != f->stamp) {
        for (int i = 0; i < DETAILS; i++)
            upload(c->gpu, &cached->blocks[i], f->sets[i].blocks,
                   block_count(&f->sets[i]) * sizeof(PointBlock));
        upload(c->gpu, &cached->bins, f->bins,
               ALIGN_UP((size_t)view->width * view->height, sizeof(uint32_t)));
        cached->stamp = f->stamp;
    }
    const size_t stored = detail == DETAIL_FULL
                              ? sizeof(uint32_t[LIDAR_FIELDS]) * f->sets[detail].count * pose_count
                              : 0;
    const LidarArgs args = { cached->blocks[detail].address,
                             cached->bins.address,
                             histograms,
                             c->poses,
                             fovea_gpu_reserve(c->gpu, &c->projections, stored),
                             *view,
                             f->sets[detail].count,
                             detail == DETAIL_FULL };
    const Grid grid = grid_of_columns(KERNEL_lidar_0, args.points, pose_count, 1);
    static const LidarStage stages[] = { [LIDAR_ZBUFFER] = LIDAR_STAGE_PROJECTION,
                                         [LIDAR_COUNT] = LIDAR_STAGE_HISTOGRAM,
                                         [LIDAR_CLEAR] = LIDAR_STAGE_VISIBILITY };

    for (int variant = 0; variant < COUNT_OF(stages) && args.points; variant++) {
        if (!args.tests_visibility && variant != LIDAR_COUNT)
            continue;
        GPU_RUN(c->gpu, KERNEL_lidar_0 + variant, grid, args);
        fovea_gpu_mark(c->gpu, stages[variant]);
    }
}

static int count(HistogramBackend *backend, uint32_t *histograms, const int *slots, int frames,
                 const LidarPose *poses, int pose_count, Detail detail, int64_t *stage_ns)
{
    GpuHistograms *c = (GpuHistograms *)backend;
    const size_t frame_size = pose_count * sizeof(uint32_t[LIDAR_HISTOGRAM]);

    fovea_gpu_write(c->gpu, c->poses, poses, pose_count * sizeof(*poses));
    for (int first = 0; first < frames; first += FRAMES_PER_BATCH) {
        const int size = MIN(frames - first, FRAMES_PER_BATCH);

        fovea_gpu_clear(c->gpu, c->histograms, size * frame_size);
        fovea_gpu_mark(c->gpu, LIDAR_STAGE_PROJECTION);
        for (int f = 0; f < size; f++)
            count_frame(c, slots[first + f], c->histograms + f * frame_size, pose_count, detail);
        const void *found = fovea_gpu_download(c->gpu, c->histograms, size * frame_size);

        fovea_gpu_submit(c->gpu);
        if (fovea_gpu_reached(c->gpu, c->batches++, 1, stage_ns) > 0)
            memcpy((char *)histograms + first * frame_size, found, size * frame_size);
    }
    return fovea_gpu_status(c->gpu);
}

static void close_backend(HistogramBackend *backend)
{
    fovea_gpu_close(&((GpuHistograms *)backend)->gpu);
}

int fovea_lidar_gpu_open(FoveaLidar *l)
{
    GpuHistograms *c = ARENA_NEW(&l->arena, GpuHistograms, 1);

    if (!c)
        return FAIL_MEMORY(&l->log);
    c->backend = (HistogramBackend){ count, close_backend };
    c->lidar = l;
    l->backend = &c->backend;
    const int status = fovea_gpu_open(&c->gpu, &l->device, 1, l->params.profile, &l->log);

    if (status < 0)
        return status;
    l->info.device = fovea_gpu_name(c->gpu);
    c->histograms =
        fovea_gpu_alloc(c->gpu, sizeof(uint32_t[FRAMES_PER_BATCH][MAX_POSES][LIDAR_HISTOGRAM]));
    c->poses = fovea_gpu_alloc(c->gpu, LIDAR_ZBUFFER_OFFSET + MAX_POSES * sizeof(uint64_t) *
                                                                  l->view.width * l->view.height);
    return fovea_gpu_status(c->gpu);
}
