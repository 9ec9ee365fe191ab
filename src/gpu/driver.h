/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each API implements, and the parts of a Gpu that it sees. */
#ifndef FOVEA_GPU_DRIVER_H
#define FOVEA_GPU_DRIVER_H

#include "gpu/gpu.h"

enum {
    GPU_MAX_BUFFERS = 7, /* in one kernel's arguments */
    GPU_MAX_THREADS = 256,
    GPU_MAX_SHARED = 32768, /* bytes for a group */
    GPU_MAX_DEVICES = 32,
};

typedef struct KernelCode {
    const char *begin, *end; /* a zero follows */
} KernelCode;

typedef struct KernelInfo {
    const char *name;
    int threads, buffers;
    KernelCode cuda, vulkan, opencl;
} KernelInfo;

extern const KernelInfo fovea_kernels[KERNEL_COUNT];

/* One allocation: on the device, or pinned in the host's memory. */
typedef struct GpuMemory {
    struct GpuMemory *next;
    size_t size;
    int is_pinned;
    GpuAddress address; /* for kernels */
    void *host;         /* if it is pinned */
    void *handles[2];
} GpuMemory;

typedef enum CommandKind {
    COMMAND_UPLOAD,
    COMMAND_COPY_IMAGE,
    COMMAND_RUN,
    COMMAND_DOWNLOAD,
    COMMAND_TIMESTAMP,
} CommandKind;

typedef struct Command {
    CommandKind kind;
    union {
        /* An upload's target is used by no earlier work that can still be running. */
        struct {
            const GpuMemory *pinned, *device;
            size_t offset, size; /* the offset is in the device's memory */
        } transfer;
        /* The rows arrive with no padding. */
        struct {
            const void *data[PLANES]; /* the picture's */
            int plane, plane_count;   /* interleaved chroma is one */
            int width, height;
            const GpuMemory *device;
        } image;
        struct {
            Kernel kernel;
            Grid grid;
            size_t size;
            uint64_t args[GPU_MAX_ARGS / 8];
        } run;
        int timestamp; /* its place in the batch */
    };
} Command;

/* Memory that a batch uses, and keeps for the next one in its place. */
typedef struct Scratch {
    GpuMemory *memory;
    int in_use;
} Scratch;

typedef struct Batch {
    Command *commands;
    int count, capacity;
    Scratch *scratch;
    int scratch_count, scratch_capacity;
    int timestamp_count, stages[GPU_MAX_MARKS];
    void *priv; /* the driver's: zeros at first */
} Batch;

/* A call that fails does so through fovea_gpu_fail(). close() must take what open() left half made.
 */
typedef struct GpuDriver {
    const char *title;
    size_t state_size, batch_size;
    int uses_images;    /* a picture on the device has those, and not addresses */
    int writes_to_host; /* pinned memory has an address, and a kernel does the downloads */

    /* Fills in up to GPU_MAX_DEVICES and returns how many. With none, the first has the reason. */
    int (*list)(FoveaDeviceInfo *infos);
    /* Names the device, and says what it lacks; or else gets it and the batches ready. */
    void (*open)(Gpu *gpu, const FoveaDevice *device);
    void (*close)(Gpu *gpu); /* before it, wait_idle() and release() have run */
    void (*wait_idle)(Gpu *gpu);

    void (*allocate)(Gpu *gpu, GpuMemory *memory);
    void (*release)(Gpu *gpu, GpuMemory *memory);
    void (*load)(Gpu *gpu, Kernel kernel);

    void (*submit)(Gpu *gpu, Batch *batch);
    int (*is_complete)(Gpu *gpu, Batch *batch, int wait);
    /* Of a batch that has ended: the time between a mark and the one before. */
    int64_t (*elapsed_ns)(Gpu *gpu, Batch *batch, int timestamp);
} GpuDriver;

extern const GpuDriver fovea_gpu_cuda, fovea_gpu_vulkan, fovea_gpu_opencl;

struct Gpu {
    const GpuDriver *driver;
    void *priv; /* the driver's: zeros at first */
    Log log;
    Arena arena;
    int status;
    FoveaDeviceInfo info;
    int with_timestamps;
    GpuMemory *allocations;
    int is_loaded[KERNEL_COUNT];
    Batch *batches;
    int batch_count;
    int64_t submitted;
};

/* Only the first failure is logged. */
void fovea_gpu_fail(Gpu *gpu, int status, const char *format, ...) PRINTF_LIKE(3, 4);

/* For a failed call of the API. `cause` is its name for the error. */
void fovea_gpu_fail_call(Gpu *gpu, int is_out_of_memory, const char *call, const char *cause);

/* Adds to what a device lacks. */
void fovea_gpu_add_missing(FoveaDeviceInfo *info, const char *feature);

/* The device's memory that holds an address. */
const GpuMemory *fovea_gpu_memory_at(const Gpu *gpu, GpuAddress address);

/*
 * Opens a driver's library, and finds each of the names, which end in NULL. Returns 0 with a fault
 * if it cannot. The library is never closed, as drivers leave threads behind.
 */
int fovea_gpu_load_library(const char *file, const char *const *names, void *functions,
                           FoveaDeviceInfo *info);

/* ---- For import.c ---- */

/* Adds a command to the batch in hand. NULL after a failure. */
Command *fovea_gpu_record(Gpu *gpu, CommandKind kind);

/* Memory for the batch in hand alone. NULL after a failure. */
const GpuMemory *fovea_gpu_scratch(Gpu *gpu, size_t size, int is_pinned);

/* Records an upload. Returns where its bytes are to be put, or NULL after a failure. */
void *fovea_gpu_upload(Gpu *gpu, size_t size, GpuAddress *address);

#endif
