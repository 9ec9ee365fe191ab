/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The OpenCL 1.2 back end. OpenCL has no device addresses, so each buffer is given a synthetic one,
 * and a kernel receives buffers and offsets separately. Uploads use a separate queue.
 */
#define CL_TARGET_OPENCL_VERSION 120

#include <stdio.h>
#include <string.h>

#include <CL/cl.h>

#include "gpu/driver.h"

// clang-format off
#define OPENCL_FUNCTIONS(F) \
    F(clGetPlatformIDs) F(clGetDeviceIDs) F(clGetDeviceInfo) F(clCreateContext) \
    F(clReleaseContext) F(clCreateCommandQueue) F(clReleaseCommandQueue) F(clFlush) F(clFinish) \
    F(clCreateBuffer) F(clReleaseMemObject) F(clEnqueueMapBuffer) F(clEnqueueUnmapMemObject) \
    F(clEnqueueWriteBuffer) F(clEnqueueReadBuffer) F(clEnqueueCopyImageToBuffer) \
    F(clCreateProgramWithSource) F(clBuildProgram) F(clGetProgramBuildInfo) F(clReleaseProgram) \
    F(clCreateKernel) F(clReleaseKernel) F(clSetKernelArg) F(clEnqueueNDRangeKernel) \
    F(clEnqueueMarkerWithWaitList) F(clEnqueueBarrierWithWaitList) F(clWaitForEvents) \
    F(clGetEventInfo) F(clGetEventProfilingInfo) F(clReleaseEvent)
// clang-format on

#define MEMBER(name) __typeof__(name) *(name);
#define NAME(name)   #name,

typedef struct OpenclApi {
    OPENCL_FUNCTIONS(MEMBER)
} OpenclApi;

typedef struct Opencl {
    OpenclApi api;
    cl_device_id device;
    cl_context context;
    int owns_context;
    cl_command_queue queue, upload_queue;
    cl_kernel kernels[KERNEL_COUNT];
    GpuAddress next_address;
} Opencl;

enum {
    EVENT_UPLOADED,
    EVENT_COMPLETE,
    EVENT_TIMESTAMPS,
    EVENT_COUNT = EVENT_TIMESTAMPS + GPU_MAX_MARKS,
};

typedef struct OpenclBatch {
    cl_event events[EVENT_COUNT];
} OpenclBatch;

static int check(Gpu *gpu, cl_int result, const char *call)
{
    char cause[32];

    if (result == CL_SUCCESS)
        return 1;
    snprintf(cause, sizeof(cause), "error %d", result);
    fovea_gpu_fail_call(gpu,
                        result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                            result == CL_OUT_OF_HOST_MEMORY || result == CL_INVALID_BUFFER_SIZE,
                        call, cause);
    return 0;
}

/* Returns whether the call succeeded. Skips it after an earlier failure. */
#define CALL(call) (gpu->status == FOVEA_OK && check(gpu, cl->api.call, #call))

/* Like CALL, for a function that returns an object and takes `&result` as its last argument. */
#define CREATE(object, call)                                                                       \
    (gpu->status == FOVEA_OK && ((object) = cl->api.call, check(gpu, result, #call)))

static cl_mem buffer_of(const GpuMemory *memory)
{
    return memory->handles[0];
}

/* ---- Devices ---- */

static int load_api(OpenclApi *api, FoveaDeviceInfo *info)
{
    static const char *const names[] = { OPENCL_FUNCTIONS(NAME) NULL };

    return fovea_gpu_load_library("libOpenCL.so.1", names, api, info);
}

/* Lists the devices of all platforms, GPUs first. */
static int find_devices(const OpenclApi *api, cl_device_id *devices)
{
    static const cl_device_type kinds[] = { CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL };
    cl_platform_id platforms[GPU_MAX_DEVICES];
    cl_device_id found[GPU_MAX_DEVICES];
    cl_uint platform_count = 0, found_count = 0;
    int count = 0;

    if (api->clGetPlatformIDs(GPU_MAX_DEVICES, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (int k = 0; k < COUNT_OF(kinds); k++) {
        for (cl_uint p = 0; p < MIN(platform_count, GPU_MAX_DEVICES); p++) {
            if (api->clGetDeviceIDs(platforms[p], kinds[k], GPU_MAX_DEVICES, found, &found_count) !=
                CL_SUCCESS)
                continue;
            for (cl_uint i = 0; i < found_count && count < GPU_MAX_DEVICES; i++) {
                int earlier = 0;

                for (devices[count] = found[i]; devices[earlier] != found[i];)
                    earlier++;
                count += earlier == count;
            }
        }
    }
    return count;
}

static void describe(const OpenclApi *api, cl_device_id device, FoveaDeviceInfo *info)
{
    char version[256] = "", profile[64] = "", extensions[16384] = "";
    cl_ulong shared = 0;
    size_t threads = 0;

#define QUERY(what, value) api->clGetDeviceInfo(device, what, sizeof(value), &(value), NULL)
    QUERY(CL_DEVICE_NAME, info->name);
    QUERY(CL_DEVICE_VERSION, version);
    QUERY(CL_DEVICE_PROFILE, profile);
    QUERY(CL_DEVICE_EXTENSIONS, extensions);
    QUERY(CL_DEVICE_LOCAL_MEM_SIZE, shared);
    QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, threads);
#undef QUERY
    if (strcmp(version, "OpenCL 1.2") < 0)
        fovea_gpu_add_missing(info, "OpenCL 1.2");
    if (strcmp(profile, "FULL_PROFILE") != 0 && !strstr(extensions, "cles_khr_int64"))
        fovea_gpu_add_missing(info, "64-bit integers");
    if (shared < GPU_MAX_SHARED)
        fovea_gpu_add_missing(info, "32 KiB of local memory");
    if (threads < GPU_MAX_THREADS)
        fovea_gpu_add_missing(info, "workgroups of 256 threads");
}

static int list(FoveaDeviceInfo *infos)
{
    cl_device_id devices[GPU_MAX_DEVICES];
    OpenclApi api;
    const int count = load_api(&api, infos) ? find_devices(&api, devices) : 0;

    for (int i = 0; i < count; i++)
        describe(&api, devices[i], &infos[i]);
    return count;
}

static void open_device(Gpu *gpu, const FoveaDevice *device)
{
    cl_device_id devices[GPU_MAX_DEVICES] = { NULL };
    Opencl *cl = gpu->priv;
    cl_int result = CL_SUCCESS;

    if (!load_api(&cl->api, &gpu->info))
        return;
    cl->context = device->context;
    cl->device = device->physical;
    if (!cl->context && device->index < find_devices(&cl->api, devices))
        cl->device = devices[device->index];
    describe(&cl->api, cl->device, &gpu->info);
    if (*gpu->info.fault)
        return;
    if (!cl->context)
        cl->owns_context =
            CREATE(cl->context, clCreateContext(NULL, 1, &cl->device, NULL, NULL, &result));
    if (!CREATE(cl->upload_queue, clCreateCommandQueue(cl->context, cl->device, 0, &result)))
        return;
    (void)CREATE(cl->queue, clCreateCommandQueue(
                                cl->context, cl->device,
                                gpu->with_timestamps ? CL_QUEUE_PROFILING_ENABLE : 0, &result));
}

static void wait_idle(Gpu *gpu)
{
    const Opencl *cl = gpu->priv;

    cl->api.clFinish(cl->upload_queue);
    cl->api.clFinish(cl->queue);
}

static void release_events(const Opencl *cl, OpenclBatch *batch)
{
    for (int i = 0; i < EVENT_COUNT; i++)
        if (batch->events[i])
            cl->api.clReleaseEvent(batch->events[i]);
    *batch = (OpenclBatch){ { NULL } };
}

static void close_device(Gpu *gpu)
{
    const Opencl *cl = gpu->priv;

    for (int b = 0; b < gpu->batch_count; b++)
        release_events(cl, gpu->batches[b].priv);
    for (int k = 0; k < KERNEL_COUNT; k++)
        if (cl->kernels[k])
            cl->api.clReleaseKernel(cl->kernels[k]);
    if (cl->queue)
        cl->api.clReleaseCommandQueue(cl->queue);
    if (cl->upload_queue)
        cl->api.clReleaseCommandQueue(cl->upload_queue);
    if (cl->owns_context)
        cl->api.clReleaseContext(cl->context);
}

/* ---- Memory and kernels ---- */

/* OpenCL provides pinned memory by mapping a buffer that is allocated on the host. */
static void allocate(Gpu *gpu, GpuMemory *memory)
{
    Opencl *cl = gpu->priv;
    cl_mem buffer = NULL;
    cl_int result = CL_SUCCESS;

    if (!CREATE(buffer, clCreateBuffer(cl->context, memory->is_pinned ? CL_MEM_ALLOC_HOST_PTR : 0,
                                       memory->size, NULL, &result)))
        return;
    memory->handles[0] = buffer;
    if (memory->is_pinned) {
        (void)CREATE(memory->host, clEnqueueMapBuffer(cl->upload_queue, buffer, CL_TRUE,
                                                      CL_MAP_READ | CL_MAP_WRITE, 0, memory->size,
                                                      0, NULL, NULL, &result));
    } else {
        memory->address = cl->next_address + FOVEA_ALIGNMENT;
        cl->next_address = memory->address + memory->size;
    }
}

static void release(Gpu *gpu, GpuMemory *memory)
{
    const Opencl *cl = gpu->priv;

    if (memory->host) {
        cl->api.clEnqueueUnmapMemObject(cl->queue, buffer_of(memory), memory->host, 0, NULL, NULL);
        cl->api.clFinish(cl->queue);
    }
    if (buffer_of(memory))
        cl->api.clReleaseMemObject(buffer_of(memory));
}

/* By default, divisions and square roots may be off by 3 ulp. */
static const char *build_options(const Opencl *cl)
{
    cl_device_fp_config config = 0;

    cl->api.clGetDeviceInfo(cl->device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof(config), &config, NULL);
    return config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
               ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
               : "-cl-std=CL1.2 -w";
}

static void load(Gpu *gpu, Kernel kernel)
{
    const KernelInfo *info = &fovea_kernels[kernel];
    const char *text = info->opencl.begin;
    Opencl *cl = gpu->priv;
    cl_program program = NULL;
    cl_int result = CL_SUCCESS;

    if (!CREATE(program, clCreateProgramWithSource(cl->context, 1, &text, NULL, &result)))
        return;
    result = cl->api.clBuildProgram(program, 1, &cl->device, build_options(cl), NULL, NULL);
    if (result == CL_BUILD_PROGRAM_FAILURE) {
        char reason[16384] = "";

        cl->api.clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, sizeof(reason),
                                      reason, NULL);
        fovea_gpu_fail(gpu, FOVEA_ERROR_DEVICE, "cannot compile the kernel %s: %.*s", info->name,
                       (int)strcspn(reason, "\n"), reason);
    }
    if (check(gpu, result, "clBuildProgram"))
        (void)CREATE(cl->kernels[kernel], clCreateKernel(program, info->name, &result));
    cl->api.clReleaseProgram(program);
}

/* ---- Batches ---- */

static int launch(Gpu *gpu, Command *command)
{
    const Opencl *cl = gpu->priv;
    const KernelInfo *info = &fovea_kernels[command->run.kernel];
    const size_t local_size[] = { info->threads, 1 };
    const size_t global_size[] = { local_size[0] * command->run.grid.x, command->run.grid.y };
    cl_kernel kernel = cl->kernels[command->run.kernel];

    for (int i = 0; i < GPU_MAX_BUFFERS; i++) {
        const GpuMemory *memory =
            i < info->buffers ? fovea_gpu_memory_at(gpu, command->run.args[i]) : NULL;
        cl_mem buffer = memory ? buffer_of(memory) : NULL;

        command->run.args[i] -= memory ? memory->address : 0;
        if (!CALL(clSetKernelArg(kernel, 1 + i, sizeof(cl_mem), &buffer)))
            return 0;
    }
    return CALL(clSetKernelArg(kernel, 0, command->run.size, command->run.args)) &&
           CALL(clEnqueueNDRangeKernel(cl->queue, kernel, 2, NULL, global_size, local_size, 0, NULL,
                                       NULL));
}

static int copy_image(Gpu *gpu, const Command *command)
{
    const Opencl *cl = gpu->priv;
    const size_t corner[3] = { 0 }, size[3] = { command->image.width, command->image.height, 1 };

    return CALL(clEnqueueCopyImageToBuffer(
        cl->queue, (cl_mem)command->image.data[command->image.plane],
        buffer_of(command->image.device), corner, size, 0, 0, NULL, NULL));
}

static int enqueue(Gpu *gpu, Command *command, cl_event *events)
{
    const Opencl *cl = gpu->priv;

    switch (command->kind) {
    case COMMAND_RUN:
        return launch(gpu, command);
    case COMMAND_COPY_IMAGE:
        return copy_image(gpu, command);
    case COMMAND_DOWNLOAD:
        return CALL(clEnqueueReadBuffer(cl->queue, buffer_of(command->transfer.device), CL_FALSE,
                                        command->transfer.offset, command->transfer.size,
                                        command->transfer.pinned->host, 0, NULL, NULL));
    case COMMAND_TIMESTAMP:
        return CALL(clEnqueueMarkerWithWaitList(cl->queue, 0, NULL,
                                                &events[EVENT_TIMESTAMPS + command->timestamp]));
    default:
        return 1;
    }
}

/* Makes the kernel queue wait for the uploads that are queued now. Returns 0 on failure. */
static int wait_for_uploads(Gpu *gpu, cl_event *event)
{
    const Opencl *cl = gpu->priv;

    return CALL(clEnqueueMarkerWithWaitList(cl->upload_queue, 0, NULL, event)) &&
           CALL(clFlush(cl->upload_queue)) &&
           CALL(clEnqueueBarrierWithWaitList(cl->queue, 1, event, NULL));
}

static void submit(Gpu *gpu, Batch *batch)
{
    const Opencl *cl = gpu->priv;
    cl_event *events = ((OpenclBatch *)batch->priv)->events;
    Command *const end = batch->commands + batch->count;
    int uploads = 0;

    release_events(cl, batch->priv);
    for (const Command *command = batch->commands; command < end; command++)
        if (command->kind == COMMAND_UPLOAD)
            uploads += CALL(clEnqueueWriteBuffer(
                cl->upload_queue, buffer_of(command->transfer.device), CL_FALSE, 0,
                command->transfer.size, command->transfer.pinned->host, 0, NULL, NULL));
    if (uploads && !wait_for_uploads(gpu, &events[EVENT_UPLOADED]))
        return;
    for (Command *command = batch->commands; command < end; command++)
        if (!enqueue(gpu, command, events))
            return;
    if (CALL(clEnqueueMarkerWithWaitList(cl->queue, 0, NULL, &events[EVENT_COMPLETE])))
        (void)CALL(clFlush(cl->queue));
}

/* A failed event has its error code as its execution status. */
static int is_complete(Gpu *gpu, Batch *batch, int wait)
{
    const Opencl *cl = gpu->priv;
    cl_event event = ((OpenclBatch *)batch->priv)->events[EVENT_COMPLETE];
    cl_int state = CL_QUEUED;

    if (wait && !CALL(clWaitForEvents(1, &event)))
        return 0;
    if (!CALL(
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, NULL)))
        return 0;
    return check(gpu, MIN(state, CL_SUCCESS), "a command") && state == CL_COMPLETE;
}

static int64_t elapsed_ns(Gpu *gpu, Batch *batch, int timestamp)
{
    const Opencl *cl = gpu->priv;
    const cl_event *timestamps = ((OpenclBatch *)batch->priv)->events + EVENT_TIMESTAMPS;
    cl_ulong times[2] = { 0, 0 };

    for (int i = 0; i < 2; i++)
        (void)CALL(clGetEventProfilingInfo(timestamps[timestamp - 1 + i], CL_PROFILING_COMMAND_END,
                                           sizeof(*times), &times[i], NULL));
    return (int64_t)(times[1] - times[0]);
}

const GpuDriver fovea_gpu_opencl = {
    .title = "OpenCL",
    .state_size = sizeof(Opencl),
    .batch_size = sizeof(OpenclBatch),
    .uses_images = 1,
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
