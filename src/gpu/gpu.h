/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A common interface to CUDA, Vulkan and OpenCL. Commands are recorded into a batch, which is
 * submitted as a whole. They run in order, so a kernel sees the writes of all earlier kernels, in
 * any batch, except those that fovea_gpu_branch() makes it independent of.
 *
 * The first error is logged and is sticky: all later calls do nothing. One check of
 * fovea_gpu_status() can therefore follow several calls.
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

/* The variants of a kernel have consecutive values. */
#define KERNEL_INDEX(name, variant, threads, buffers) KERNEL_##name##_##variant,
typedef enum Kernel {
    KERNEL_TABLE(KERNEL_INDEX) KERNEL_COUNT
} Kernel;

enum {
    GPU_MAX_ARGS = 128, /* bytes: the push constant size that Vulkan guarantees */
    GPU_MAX_MARKS = 32,
};

/*
 * `batches` is the maximum number in flight: submitted, but not yet completed by
 * fovea_gpu_reached(). `with_timestamps` enables fovea_gpu_mark().
 */
int fovea_gpu_open(Gpu **gpu, const FoveaDevice *device, int batches, int with_timestamps,
                   const Log *log);

/* Waits for all submitted work, then frees the Gpu. */
void fovea_gpu_close(Gpu **gpu);

int fovea_gpu_status(const Gpu *gpu);
const char *fovea_gpu_name(const Gpu *gpu);

/* Lets up to this many threads copy host pictures into pinned memory. The default is 1. */
void fovea_gpu_set_upload_threads(Gpu *gpu, int threads);

/* ---- Memory. All of it is freed with the Gpu. ---- */

/* Allocates zeroed device memory. Returns 0 on failure. */
GpuAddress fovea_gpu_alloc(Gpu *gpu, size_t size);

/* A buffer that grows on demand. Initialise it to zero. */
typedef struct GpuBuffer {
    GpuAddress address;
    size_t size;
} GpuBuffer;

/* Grows the buffer to at least `size` bytes. Growing discards the contents. */
GpuAddress fovea_gpu_reserve(Gpu *gpu, GpuBuffer *buffer, size_t size);

/* ---- Recording. Sizes are multiples of 4. ---- */

/*
 * Starts a branch: the kernels that follow may run beside those recorded since the last
 * fovea_gpu_join(), or since the batch began. With timestamps, branches run one after the other.
 */
void fovea_gpu_branch(Gpu *gpu);

/* The kernels that follow, in any branch, wait for all earlier ones. */
void fovea_gpu_join(Gpu *gpu);

void fovea_gpu_clear(Gpu *gpu, GpuAddress address, size_t size);
void fovea_gpu_copy(Gpu *gpu, GpuAddress address, GpuAddress source, size_t size);

/* Both copy `data` before they return. The second also allocates the device memory. */
void fovea_gpu_write(Gpu *gpu, GpuAddress address, const void *data, size_t size);
GpuAddress fovea_gpu_upload_table(Gpu *gpu, const void *data, size_t size);

/* A plane of 16-bit samples, as shaders/common/planes.h describes it. */
typedef struct GpuPlane {
    GpuAddress samples;
    int width, height;
} GpuPlane;

size_t fovea_gpu_plane_size(int width, int height);

/* Like fovea_picture_fault(), but also accepts pictures in the memory of `device`. */
const char *fovea_gpu_picture_fault(const FoveaDevice *device, const FoveaPicture *picture,
                                    int planes);

/*
 * Copies the first `count` planes of a host or device picture into `planes`, which have their
 * sizes. A host picture must stay valid until the batch is submitted.
 */
void fovea_gpu_import(Gpu *gpu, const GpuPlane *planes, int count, const FoveaPicture *picture);

/*
 * Adds the squared error over the top left `width` x `height` samples of two equally sized planes
 * to a 64-bit sum.
 */
void fovea_gpu_add_squared_error(Gpu *gpu, GpuAddress sum, const GpuPlane *a, const GpuPlane *b,
                                 int width, int height);

/* The number of workgroups in each dimension. */
typedef struct Grid {
    int x, y;
} Grid;

/* Returns the grid that covers an area with one workgroup for each tile. */
static inline Grid grid_over(int width, int height, int tile_width, int tile_height)
{
    return (Grid){ (width + tile_width - 1) / tile_width,
                   (height + tile_height - 1) / tile_height };
}

int fovea_gpu_threads(Kernel kernel);

/* Returns the grid for a kernel in which each thread processes `rows` rows of one column. */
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

/*
 * Records a join and a download. The data is valid from when the batch completes until its slot is
 * reused.
 */
const void *fovea_gpu_download(Gpu *gpu, GpuAddress address, size_t size);

/*
 * Records a timestamp query that ends `stage`, if timestamps are enabled. The first one of a batch
 * only starts the clock.
 */
void fovea_gpu_mark(Gpu *gpu, int stage);

/* ---- Running. Batches are numbered from 0. ---- */

int fovea_gpu_submit(Gpu *gpu);

/*
 * Polls a batch, or with `wait` blocks on it. Returns 1 if it has completed, and then adds the time
 * of each stage to `stage_ns`; 0 if it has not; or an error. Batches must be completed in order,
 * once each.
 */
int fovea_gpu_reached(Gpu *gpu, int64_t batch, int wait, int64_t *stage_ns);

#endif
