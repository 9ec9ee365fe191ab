/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies host pictures into pinned memory. One thread alone is several times slower than PCIe. */
#include <string.h>

#include "base/workers.h"
#include "gpu/driver.h"

enum {
    MAX_UPLOAD_THREADS = 8,
    SLICE_BYTES = 1 << 19,
    MAX_SLICES = 128, /* that are waiting or being copied */
};

typedef struct Slice {
    char *to;
    const char *from;
    ptrdiff_t stride, row_bytes;
    int rows;
} Slice;

struct Uploader {
    Workers *workers;
    int64_t submitted;
    Slice slices[MAX_SLICES];
};

static void copy_slice(const Slice *s)
{
    if (s->stride == s->row_bytes)
        memcpy(s->to, s->from, s->rows * s->row_bytes);
    else
        for (int y = 0; y < s->rows; y++)
            memcpy(s->to + y * s->row_bytes, s->from + y * s->stride, s->row_bytes);
}

static void run_job(void *uploader, int worker, int64_t job)
{
    (void)worker;
    copy_slice(&((const Uploader *)uploader)->slices[job % MAX_SLICES]);
}

void fovea_gpu_set_upload_threads(Gpu *gpu, int threads)
{
    gpu->upload_threads = MIN(threads, MAX_UPLOAD_THREADS);
}

static void start_threads(Gpu *gpu)
{
    Uploader *u = ARENA_NEW(&gpu->arena, Uploader, 1);

    if (u && (u->workers = fovea_workers_start(gpu->upload_threads, run_job, u)))
        gpu->uploader = u;
    else
        gpu->status =
            FAIL(&gpu->log, FOVEA_ERROR_MEMORY, "Cannot start %d threads", gpu->upload_threads);
}

static void add_slice(Uploader *u, const Slice *slice)
{
    fovea_workers_reached(u->workers, u->submitted - MAX_SLICES, 1);
    u->slices[u->submitted++ % MAX_SLICES] = *slice;
    fovea_workers_submit(u->workers);
}

GpuAddress fovea_gpu_upload_rows(Gpu *gpu, const Plane *plane, ptrdiff_t row_bytes)
{
    const int slice_rows = (int)MAX(SLICE_BYTES / row_bytes, 1);
    GpuAddress address = 0;
    char *pinned = fovea_gpu_upload(gpu, ALIGN_UP(row_bytes * plane->height, 4), &address);

    if (pinned && !gpu->uploader && gpu->upload_threads > 1 && plane->height > slice_rows)
        start_threads(gpu);
    for (int y = 0; pinned && y < plane->height; y += slice_rows) {
        const Slice slice = { pinned + y * row_bytes, (const char *)plane_row(plane, y),
                              plane->stride, row_bytes, MIN(slice_rows, plane->height - y) };

        if (gpu->uploader)
            add_slice(gpu->uploader, &slice);
        else
            copy_slice(&slice);
    }
    return address;
}

void fovea_gpu_finish_uploads(Gpu *gpu)
{
    if (gpu->uploader)
        fovea_workers_reached(gpu->uploader->workers, gpu->uploader->submitted - 1, 1);
}

void fovea_gpu_stop_uploads(Gpu *gpu)
{
    if (gpu->uploader)
        fovea_workers_stop(&gpu->uploader->workers);
}
