/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA driver API back end. Uploads use a separate stream, to overlap with kernels. */
#include "gpu/cuda.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MIN_CAPABILITY = 52 /* the compute capability that the PTX targets, times 10 */
};

#define NAME(name, ...) #name,

enum {
    EVENT_PRODUCED,
    EVENT_UPLOADED,
    EVENT_COMPLETE,
    EVENT_TIMESTAMPS,
    EVENT_COUNT = EVENT_TIMESTAMPS + GPU_MAX_MARKS,
};

typedef struct CudaBatch {
    void *events[EVENT_COUNT];
    CudaGraph graph;
} CudaBatch;

static const char *error_name(const CudaApi *api, int result)
{
    const char *name = NULL;

    return api->cuGetErrorName(result, &name) ? "an unknown error" : name;
}

int fovea_cuda_check(Gpu *gpu, int result, const char *call)
{
    if (result)
        fovea_gpu_fail_call(gpu, result == CUDA_OUT_OF_MEMORY, call,
                            error_name(&((Cuda *)gpu->priv)->api, result));
    return !result;
}

/* The thread belongs to the caller, so the context is current only between a push and a pop. */
static int push_context(Gpu *gpu)
{
    const Cuda *c = gpu->priv;

    return c->context &&
           fovea_cuda_check(gpu, c->api.cuCtxPushCurrent_v2(c->context), "cuCtxPushCurrent");
}

static void pop_context(const Cuda *c)
{
    void *context = NULL;

    c->api.cuCtxPopCurrent_v2(&context);
}

/* ---- Devices ---- */

static int load_api(CudaApi *api, FoveaDeviceInfo *info)
{
    static const char *const names[] = { CUDA_FUNCTIONS(NAME) NULL };

    if (!fovea_gpu_load_library("libcuda.so.1", names, api, info))
        return 0;
    const int result = api->cuInit(0);

    if (result)
        snprintf(info->fault, sizeof(info->fault), "cuInit returned %s", error_name(api, result));
    return !result;
}

static void describe(const CudaApi *api, int device, FoveaDeviceInfo *info)
{
    int major = 0, minor = 0;

    api->cuDeviceGetName(info->name, sizeof(info->name), device);
    api->cuDeviceGetAttribute(&major, CUDA_CAPABILITY_MAJOR, device);
    api->cuDeviceGetAttribute(&minor, CUDA_CAPABILITY_MINOR, device);
    if (10 * major + minor < MIN_CAPABILITY)
        fovea_gpu_add_missing(info, "compute capability 5.2");
}

static int list(FoveaDeviceInfo *infos)
{
    CudaApi api;
    int count = 0;

    if (!load_api(&api, infos) || api.cuDeviceGetCount(&count))
        return 0;
    for (int i = 0, device = 0; i < MIN(count, GPU_MAX_DEVICES) && !api.cuDeviceGet(&device, i);
         i++)
        describe(&api, device, &infos[i]);
    return MIN(count, GPU_MAX_DEVICES);
}

static void create_streams(Gpu *gpu)
{
    Cuda *c = gpu->priv;

    if (!CALL(cuStreamCreate(&c->stream, CUDA_STREAM_NON_BLOCKING)) ||
        !CALL(cuStreamCreate(&c->upload_stream, CUDA_STREAM_NON_BLOCKING)))
        return;
    for (int b = 0; b < gpu->batch_count; b++) {
        void **events = ((CudaBatch *)gpu->batches[b].priv)->events;

        for (int i = 0; i < (gpu->with_timestamps ? EVENT_COUNT : EVENT_TIMESTAMPS); i++)
            if (!CALL(cuEventCreate(&events[i], i < EVENT_TIMESTAMPS
                                                    ? CUDA_EVENT_UNTIMED | CUDA_EVENT_BLOCKING
                                                    : 0)))
                return;
    }
}

/* The context is kept for the life of the process, since its last release would reset it. */
static void retain_primary_context(Gpu *gpu, int index)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *contexts[GPU_MAX_DEVICES];
    Cuda *c = gpu->priv;

    pthread_mutex_lock(&lock);
    if (!contexts[index] && CALL(cuDeviceGet(&c->device, index)))
        (void)CALL(cuDevicePrimaryCtxRetain(&contexts[index], c->device));
    c->context = contexts[index];
    pthread_mutex_unlock(&lock);
}

static void open_device(Gpu *gpu, const FoveaDevice *device)
{
    Cuda *c = gpu->priv;

    if (!load_api(&c->api, &gpu->info))
        return;
    c->context = device->context;
    c->producer = device->stream;
    c->is_primary = !c->context;
    if (c->is_primary)
        retain_primary_context(gpu, device->index);
    if (!push_context(gpu))
        return;
    if (CALL(cuCtxGetDevice(&c->device)))
        describe(&c->api, c->device, &gpu->info);
    create_streams(gpu);
    pop_context(c);
}

static void wait_idle(Gpu *gpu)
{
    const Cuda *c = gpu->priv;

    if (!push_context(gpu))
        return;
    c->api.cuStreamSynchronize(c->upload_stream);
    c->api.cuStreamSynchronize(c->stream);
    pop_context(c);
}

static void close_device(Gpu *gpu)
{
    const Cuda *c = gpu->priv;

    if (!push_context(gpu))
        return;
    for (int b = 0; b < gpu->batch_count; b++) {
        CudaBatch *batch = gpu->batches[b].priv;

        for (int i = 0; i < EVENT_COUNT && batch->events[i]; i++)
            c->api.cuEventDestroy_v2(batch->events[i]);
        fovea_cuda_graph_free(c, &batch->graph);
    }
    for (int k = 0; k < KERNEL_COUNT; k++)
        if (c->modules[k])
            c->api.cuModuleUnload(c->modules[k]);
    if (c->stream)
        c->api.cuStreamDestroy_v2(c->stream);
    if (c->upload_stream)
        c->api.cuStreamDestroy_v2(c->upload_stream);
    pop_context(c);
}

/* ---- Memory and kernels ---- */

static void allocate(Gpu *gpu, GpuMemory *memory)
{
    CudaPointer pointer = 0;

    if (!push_context(gpu))
        return;
    if (memory->is_pinned ? CALL(cuMemAllocHost_v2(&memory->host, memory->size))
                          : CALL(cuMemAlloc_v2(&pointer, memory->size)))
        memory->address = pointer;
    pop_context(gpu->priv);
}

static void release(Gpu *gpu, GpuMemory *memory)
{
    const Cuda *c = gpu->priv;

    if (!push_context(gpu))
        return;
    if (memory->host)
        c->api.cuMemFreeHost(memory->host);
    if (memory->address)
        c->api.cuMemFree_v2(memory->address);
    pop_context(c);
}

/* The driver compiles the PTX if the machine code is for other GPUs, or is newer than the driver.
 */
static void load(Gpu *gpu, Kernel kernel)
{
    const KernelInfo *info = &fovea_kernels[kernel];
    Cuda *c = gpu->priv;

    if (!push_context(gpu))
        return;
    if ((info->fatbin.begin != info->fatbin.end &&
         !c->api.cuModuleLoadData(&c->modules[kernel], info->fatbin.begin)) ||
        CALL(cuModuleLoadData(&c->modules[kernel], info->cuda.begin)))
        (void)CALL(cuModuleGetFunction(&c->functions[kernel], c->modules[kernel], info->name));
    pop_context(c);
}

/* ---- Batches ---- */

/* Makes the kernel stream wait for the work that is now queued on `other`. */
static int wait_for_stream(Gpu *gpu, void *other, void *event)
{
    const Cuda *c = gpu->priv;

    return CALL(cuEventRecord(event, other)) && CALL(cuStreamWaitEvent(c->stream, event, 0));
}

static int enqueue(Gpu *gpu, Command *command, void **events)
{
    const Cuda *c = gpu->priv;
    void *args = command->run.args;

    switch (command->kind) {
    case COMMAND_RUN:
        return CALL(cuLaunchKernel(c->functions[command->run.kernel], command->run.grid.x,
                                   command->run.grid.y, 1, fovea_gpu_threads(command->run.kernel),
                                   1, 1, 0, c->stream, &args, NULL));
    case COMMAND_DOWNLOAD:
        return CALL(
            cuMemcpyDtoHAsync_v2(command->transfer.pinned->host,
                                 command->transfer.device->address + command->transfer.offset,
                                 command->transfer.size, c->stream));
    case COMMAND_TIMESTAMP:
        return CALL(cuEventRecord(events[EVENT_TIMESTAMPS + command->timestamp], c->stream));
    default:
        return 1;
    }
}

static void submit(Gpu *gpu, Batch *batch)
{
    const Cuda *c = gpu->priv;
    void **events = ((CudaBatch *)batch->priv)->events;
    Command *const end = batch->commands + batch->count;
    int uploads = 0;

    if (!push_context(gpu))
        return;
    for (const Command *command = batch->commands; command < end; command++)
        if (command->kind == COMMAND_UPLOAD)
            uploads += CALL(cuMemcpyHtoDAsync_v2(command->transfer.device->address,
                                                 command->transfer.pinned->host,
                                                 command->transfer.size, c->upload_stream));
    if (uploads && !wait_for_stream(gpu, c->upload_stream, events[EVENT_UPLOADED]))
        goto done;
    if (!c->is_primary && !wait_for_stream(gpu, c->producer, events[EVENT_PRODUCED]))
        goto done;
    const int launched = fovea_cuda_graph_launch(gpu, &((CudaBatch *)batch->priv)->graph, batch);

    for (Command *command = batch->commands + launched; command < end; command++)
        if (!enqueue(gpu, command, events))
            goto done;
    (void)CALL(cuEventRecord(events[EVENT_COMPLETE], c->stream));
done:
    pop_context(c);
}

static int is_complete(Gpu *gpu, Batch *batch, int wait)
{
    const Cuda *c = gpu->priv;
    void *event = ((CudaBatch *)batch->priv)->events[EVENT_COMPLETE];

    if (!push_context(gpu))
        return 0;
    const int result = wait ? c->api.cuEventSynchronize(event) : c->api.cuEventQuery(event);

    pop_context(c);
    return result != CUDA_NOT_READY &&
           fovea_cuda_check(gpu, result, wait ? "cuEventSynchronize" : "cuEventQuery");
}

static int64_t elapsed_ns(Gpu *gpu, Batch *batch, int timestamp)
{
    void **timestamps = ((CudaBatch *)batch->priv)->events + EVENT_TIMESTAMPS;
    float ms = 0;

    if (!push_context(gpu))
        return 0;
    (void)CALL(cuEventElapsedTime(&ms, timestamps[timestamp - 1], timestamps[timestamp]));
    pop_context(gpu->priv);
    return (int64_t)(ms * 1e6);
}

const GpuDriver fovea_gpu_cuda = {
    .title = "CUDA",
    .state_size = sizeof(Cuda),
    .batch_size = sizeof(CudaBatch),
    .list = list,
    .open = open_device,
    .close = close_device,
    .wait_idle = wait_idle,
    .allocate = allocate,
    .release = release,
    .load = load,
    .submit = submit,
    .is_complete = is_complete,
    .elapsed_ns = elapsed_ns,
};
