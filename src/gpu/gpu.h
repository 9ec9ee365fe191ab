/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One way to use a GPU, whatever its API. Work is recorded into a batch, and submitted at once. It
 * runs in order, so a kernel sees all that the ones before it wrote, in any batch.
 *
 * The first failure is logged and stays, and all later calls do nothing. So one check of
 * fovea_gpu_status() can follow several calls.
 */
#ifndef FOVEA_GPU_GPU_H
#define FOVEA_GPU_GPU_H

#include <fovea/device.h>

#include "base/arena.h"
#include "base/log.h"
#include "image/plane.h"
#include "shaders/common/kernel_c.h"
#include "shaders/common/table.h"

typedef struct Gpu Gpu;

/* A kernel's variants follow each other. */
#define KERNEL_INDEX(name, variant, threads, buffers) KERNEL_##name##_##variant,
typedef enum Kernel {
    KERNEL_TABLE(KERNEL_INDEX) KERNEL_COUNT
} Kernel;

enum {
    GPU_MAX_ARGS = 128, /* bytes: the least that Vulkan promises */
    GPU_MAX_MARKS = 32,
};

/* At most `batches` may be submitted and not yet reached. */
int fovea_gpu_open(Gpu **gpu, const FoveaDevice *device, int batches, int with_timestamps,
                   const Log *log);

/* Waits for all that was submitted. */
void fovea_gpu_close(Gpu **gpu);

int fovea_gpu_status(const Gpu *gpu);
const char *fovea_gpu_name(const Gpu *gpu);

/* ---- Memory. All is freed with the Gpu. ---- */

/* It starts as zeros. */
GpuAddress fovea_gpu_alloc(Gpu *gpu, size_t size);

/* For a size that depends on the pictures. Start it as zeros. */
typedef struct GpuBuffer {
    GpuAddress address;
    size_t size;
} GpuBuffer;

/* Loses the contents if it has to grow. */
GpuAddress fovea_gpu_reserve(Gpu *gpu, GpuBuffer *buffer, size_t size);

/* ---- Recording. Sizes are multiples of 4. ---- */

void fovea_gpu_clear(Gpu *gpu, GpuAddress address, size_t size);

/* `data` is copied before these two return. */
void fovea_gpu_write(Gpu *gpu, GpuAddress address, const void *data, size_t size);
GpuAddress fovea_gpu_upload_table(Gpu *gpu, const void *data, size_t size);

/* A plane of 16-bit samples, as shaders/common/planes.h describes it. */
typedef struct GpuPlane {
    GpuAddress samples;
    int width, height;
} GpuPlane;

size_t fovea_gpu_plane_size(int width, int height);

/* fovea_picture_fault() of a picture that may be on this device, which may be the CPU. */
const char *fovea_gpu_picture_fault(const FoveaDevice *device, const FoveaPicture *picture,
                                    int planes);

/*
 * Brings a picture's first `count` planes to the device, from wherever it is. If their sizes are
 * not the picture's they are scaled, to samples of `scaled_depth` bits.
 */
void fovea_gpu_import(Gpu *gpu, const GpuPlane *planes, int count, const FoveaPicture *picture,
                      int scaled_depth);

/* Adds the squared differences in the top left of two planes of one size to a 64-bit sum. */
void fovea_gpu_add_squared_error(Gpu *gpu, GpuAddress sum, const GpuPlane *a, const GpuPlane *b,
                                 int width, int height);

/* How many groups there are each way. */
typedef struct Grid {
    int x, y;
} Grid;

/* Covers an area with groups that each take a part of this size. */
static inline Grid grid_over(int width, int height, int tile_width, int tile_height)
{
    return (Grid){ (width + tile_width - 1) / tile_width,
                   (height + tile_height - 1) / tile_height };
}

int fovea_gpu_threads(Kernel kernel);

/* For a kernel whose threads take a column each. */
static inline Grid grid_of_columns(Kernel kernel, int width, int height, int rows)
{
    return grid_over(width, height, fovea_gpu_threads(kernel), rows);
}

void fovea_gpu_run(Gpu *gpu, Kernel kernel, Grid grid, const void *args, size_t size);

#define GPU_RUN(gpu, kernel, grid, args)                                                           \
    do {                                                                                           \
        _Static_assert(sizeof(args) <= GPU_MAX_ARGS, "too many arguments");                        \
        fovea_gpu_run(gpu, kernel, grid, &(args), sizeof(args));                                   \
    } while (0)

/* The result is there from when the batch is reached until its place is used again. */
const void *fovea_gpu_download(Gpu *gpu, GpuAddress address, size_t size);

/* Ends a stage, which the device times if the Gpu has marks. A batch's first only starts the clock.
 */
void fovea_gpu_mark(Gpu *gpu, int stage);

/* ---- Running. The first batch is batch 0. ---- */

int fovea_gpu_submit(Gpu *gpu);

/*
 * Returns 1 if a batch has ended, and then adds its stages' times to `stage_ns`; 0 if it has not;
 * or an error. With `wait` it blocks. Each batch must be reached once, in order.
 */
int fovea_gpu_reached(Gpu *gpu, int64_t batch, int wait, int64_t *stage_ns);

#endif
