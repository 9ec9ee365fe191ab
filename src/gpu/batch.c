/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Allocates GPU memory and records batches. Nothing more is allocated once each batch has held the
 * largest frame.
 */
#include <string.h>

#include "gpu/driver.h"

/* ---- Memory ---- */

static void fail_out_of_memory(Gpu *gpu)
{
    if (gpu->status == FOVEA_OK)
        gpu->status = FAIL_MEMORY(&gpu->log);
}

/* The allocation is listed first, so that the driver releases it even if it fails halfway. */
static GpuMemory *allocate(Gpu *gpu, size_t size, int is_pinned)
{
    if (gpu->status < 0)
        return NULL;
    GpuMemory *memory = ARENA_NEW(&gpu->arena, GpuMemory, 1);

    if (!memory) {
        fail_out_of_memory(gpu);
        return NULL;
    }
    *memory = (GpuMemory){ .next = gpu->allocations,
                           .size = ALIGN_UP(MAX(size, 1), FOVEA_ALIGNMENT),
                           .is_pinned = is_pinned };
    gpu->allocations = memory;
    gpu->driver->allocate(gpu, memory);
    return gpu->status < 0 ? NULL : memory;
}

const GpuMemory *fovea_gpu_memory_at(const Gpu *gpu, GpuAddress address)
{
    const GpuMemory *memory = gpu->allocations;

    while (memory && (memory->is_pinned || address - memory->address >= memory->size))
        memory = memory->next;
    return memory;
}

GpuAddress fovea_gpu_alloc(Gpu *gpu, size_t size)
{
    const GpuMemory *memory = allocate(gpu, size, 0);

    if (!memory)
        return 0;
    fovea_gpu_clear(gpu, memory->address, memory->size);
    return memory->address;
}

/*
 * The old buffer stays allocated, since earlier batches may still use it. Doubling the size bounds
 * the waste.
 */
GpuAddress fovea_gpu_reserve(Gpu *gpu, GpuBuffer *buffer, size_t size)
{
    if (size > buffer->size) {
        buffer->size = MAX(size, 2 * buffer->size);
        buffer->address = fovea_gpu_alloc(gpu, buffer->size);
    }
    return buffer->address;
}

/* ---- The batch being recorded ---- */

static Batch *batch_at(const Gpu *gpu, int64_t number)
{
    return &gpu->batches[number % gpu->batch_count];
}

/* Returns the list, grown if needed to hold one more element, or NULL on failure. */
static void *ensure_capacity(Gpu *gpu, void *list, int count, int *capacity, size_t size)
{
    enum {
        INITIAL_CAPACITY = 64
    };

    if (gpu->status < 0)
        return NULL;
    if (count < *capacity)
        return list;
    void *grown = fovea_arena_alloc(&gpu->arena, 2 * count + INITIAL_CAPACITY, size);

    if (!grown) {
        fail_out_of_memory(gpu);
        return NULL;
    }
    *capacity = 2 * count + INITIAL_CAPACITY;
    return count ? memcpy(grown, list, count * size) : grown;
}

Command *fovea_gpu_record(Gpu *gpu, CommandKind kind)
{
    Batch *b = batch_at(gpu, gpu->submitted);
    Command *commands =
        ensure_capacity(gpu, b->commands, b->count, &b->capacity, sizeof(*commands));

    if (!commands)
        return NULL;
    b->commands = commands;
    commands[b->count].kind = kind;
    return &commands[b->count++];
}

/* Returns the smallest free buffer that fits, or NULL. Also reports the largest free size. */
static Scratch *find_scratch(const Batch *b, size_t size, int is_pinned, size_t *largest_free)
{
    Scratch *best = NULL;

    for (int i = 0; i < b->scratch_count; i++) {
        const size_t available = b->scratch[i].memory->size;

        if (b->scratch[i].in_use || b->scratch[i].memory->is_pinned != is_pinned)
            continue;
        *largest_free = MAX(*largest_free, available);
        if (available >= size && (!best || available < best->memory->size))
            best = &b->scratch[i];
    }
    return best;
}

const GpuMemory *fovea_gpu_scratch(Gpu *gpu, size_t size, int is_pinned)
{
    Batch *b = batch_at(gpu, gpu->submitted);
    size_t largest_free = 0;
    Scratch *found = find_scratch(b, size, is_pinned, &largest_free);

    if (!found) {
        Scratch *list =
            ensure_capacity(gpu, b->scratch, b->scratch_count, &b->scratch_capacity, sizeof(*list));

        if (!list)
            return NULL;
        b->scratch = list;
        GpuMemory *memory = allocate(gpu, MAX(size, 2 * largest_free), is_pinned);

        if (!memory)
            return NULL;
        found = &list[b->scratch_count++];
        found->memory = memory;
    }
    found->in_use = 1;
    return gpu->status < 0 ? NULL : found->memory;
}

/* ---- Commands ---- */

void fovea_gpu_branch(Gpu *gpu)
{
    if (!gpu->with_timestamps)
        gpu->dependency = MAX(gpu->dependency, DEPENDS_ON_JOIN);
}

void fovea_gpu_join(Gpu *gpu)
{
    gpu->dependency = DEPENDS_ON_ALL;
}

void fovea_gpu_run(Gpu *gpu, Kernel kernel, Grid grid, const void *args, size_t size)
{
    if (gpu->status == FOVEA_OK && !gpu->is_loaded[kernel])
        gpu->driver->load(gpu, kernel);
    gpu->is_loaded[kernel] = 1;
    Command *command = fovea_gpu_record(gpu, COMMAND_RUN);

    if (!command)
        return;
    command->run.kernel = kernel;
    command->run.dependency = gpu->dependency;
    command->run.grid = grid;
    command->run.size = size;
    memcpy(command->run.args, args, size);
    gpu->dependency = DEPENDS_ON_PREVIOUS;
}

/* Splits the dispatch, since Vulkan guarantees only 65535 workgroups. */
static void fill(Gpu *gpu, Kernel kernel, GpuAddress address, GpuAddress source, size_t size)
{
    const size_t max_bytes = (size_t)UINT16_MAX * fovea_gpu_threads(kernel) * sizeof(uint32_t);

    for (size_t done = 0; done < size; done += max_bytes) {
        const FillArgs args = { address + done, source + done,
                                (int)(MIN(size - done, max_bytes) / sizeof(uint32_t)) };

        GPU_RUN(gpu, kernel, grid_of_columns(kernel, args.count, 1, 1), args);
    }
}

void fovea_gpu_clear(Gpu *gpu, GpuAddress address, size_t size)
{
    fill(gpu, KERNEL_fill_0, address, 0, size);
}

void fovea_gpu_copy(Gpu *gpu, GpuAddress address, GpuAddress source, size_t size)
{
    fill(gpu, KERNEL_fill_1, address, source, size);
}

static void *transfer(Gpu *gpu, CommandKind kind, const GpuMemory *device, size_t offset,
                      size_t size)
{
    const GpuMemory *pinned = fovea_gpu_scratch(gpu, size, 1);
    Command *command = fovea_gpu_record(gpu, kind);

    if (!command)
        return NULL;
    command->transfer.pinned = pinned;
    command->transfer.device = device;
    command->transfer.offset = offset;
    command->transfer.size = size;
    return pinned->host;
}

void *fovea_gpu_upload(Gpu *gpu, size_t size, GpuAddress *address)
{
    const GpuMemory *device = fovea_gpu_scratch(gpu, size, 0);

    *address = device ? device->address : 0;
    return transfer(gpu, COMMAND_UPLOAD, device, 0, size);
}

/* Goes through scratch memory, since uploads do not wait for earlier work. */
void fovea_gpu_write(Gpu *gpu, GpuAddress address, const void *data, size_t size)
{
    GpuAddress uploaded = 0;
    void *bytes = fovea_gpu_upload(gpu, size, &uploaded);

    if (bytes)
        memcpy(bytes, data, size);
    fovea_gpu_copy(gpu, address, uploaded, size);
}

GpuAddress fovea_gpu_upload_table(Gpu *gpu, const void *data, size_t size)
{
    const GpuAddress address = fovea_gpu_alloc(gpu, size);

    fovea_gpu_write(gpu, address, data, size);
    return address;
}

const void *fovea_gpu_download(Gpu *gpu, GpuAddress address, size_t size)
{
    const GpuMemory *device = fovea_gpu_memory_at(gpu, address);

    fovea_gpu_join(gpu);
    if (!gpu->driver->writes_to_host)
        return transfer(gpu, COMMAND_DOWNLOAD, device, device ? address - device->address : 0,
                        size);
    const GpuMemory *pinned = fovea_gpu_scratch(gpu, size, 1);

    if (!pinned)
        return NULL;
    fovea_gpu_copy(gpu, pinned->address, address, size);
    return pinned->host;
}

void fovea_gpu_mark(Gpu *gpu, int stage)
{
    Batch *b = batch_at(gpu, gpu->submitted);

    if (!gpu->with_timestamps || b->timestamp_count >= GPU_MAX_MARKS)
        return;
    Command *command = fovea_gpu_record(gpu, COMMAND_TIMESTAMP);

    if (!command)
        return;
    command->timestamp = b->timestamp_count;
    b->stages[b->timestamp_count++] = stage;
}

/* ---- Running ---- */

int fovea_gpu_submit(Gpu *gpu)
{
    fovea_gpu_finish_uploads(gpu);
    fovea_gpu_join(gpu);
    if (gpu->status == FOVEA_OK)
        gpu->driver->submit(gpu, batch_at(gpu, gpu->submitted++));
    return gpu->status;
}

int fovea_gpu_reached(Gpu *gpu, int64_t batch, int wait, int64_t *stage_ns)
{
    Batch *b = batch_at(gpu, batch);

    if (gpu->status < 0 || !gpu->driver->is_complete(gpu, b, wait))
        return gpu->status;
    for (int i = 1; i < b->timestamp_count; i++)
        stage_ns[b->stages[i]] += gpu->driver->elapsed_ns(gpu, b, i);
    for (int i = 0; i < b->scratch_count; i++)
        b->scratch[i].in_use = 0;
    b->count = b->timestamp_count = 0;
    return gpu->status < 0 ? gpu->status : 1;
}
