/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface that each GPU API implements, and the Gpu state that it shares. */
#ifndef FOVEA_GPU_DRIVER_H
#define FOVEA_GPU_DRIVER_H

#include "gpu/gpu.h"
#include "shaders/common/import.h"

enum {
    GPU_MAX_BUFFERS = 8, /* in one kernel's arguments */
    GPU_MAX_THREADS = 256,
    GPU_MAX_SHARED = 32768, /* bytes of shared memory for each workgroup */
    GPU_MAX_DEVICES = 32,
};

typedef struct KernelCode {
    const char *begin, *end; /* followed by a NUL byte */
} KernelCode;

typedef struct KernelInfo {
    const char *name;
    int threads, buffers;
    KernelCode cuda, vulkan, opencl;
    KernelCode fatbin; /* `cuda` as machine code for some GPUs; empty if the build had no ptxas */
} KernelInfo;

extern const KernelInfo fovea_kernels[KERNEL_COUNT];

/* One allocation of device memory or pinned host memory. */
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

/* What a kernel waits for. */
typedef enum Dependency {
    DEPENDS_ON_PREVIOUS, /* the previous kernel, which is in its branch */
    DEPENDS_ON_JOIN,     /* what preceded the last join: it starts another branch */
    DEPENDS_ON_ALL,      /* it is the first after a join, or of its batch */
} Dependency;

typedef struct Command {
    CommandKind kind;
    union {
        /* The target of an upload must not be in use by earlier work that may still be running. */
        struct {
            const GpuMemory *pinned, *device;
            size_t offset, size; /* the offset is in the device's memory */
        } transfer;
        /* The rows are copied without padding. */
        struct {
            const void *data[PLANES]; /* the picture's */
            int plane, plane_count;   /* interleaved chroma counts as one plane */
            int width, height;
            const GpuMemory *device;
        } image;
        struct {
            Kernel kernel;
            Dependency dependency;
            Grid grid;
            size_t size;
            uint64_t args[GPU_MAX_ARGS / 8];
        } run;
        int timestamp; /* its index in the batch */
    };
} Command;

/* Temporary memory of a batch. It is reused by the next batch in the same slot. */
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
    void *priv; /* the driver's state, initially zeroed */
} Batch;

/* Functions report errors through fovea_gpu_fail(). close() must handle a partly opened device. */
typedef struct GpuDriver {
    const char *title;
    size_t state_size, batch_size;
    int uses_images;    /* device pictures are image handles, not addresses */
    int writes_to_host; /* kernels can address pinned memory, and do the downloads */

    /*
     * Describes up to GPU_MAX_DEVICES devices and returns their number. If there are none,
     * infos[0].fault says why.
     */
    int (*list)(FoveaDeviceInfo *infos);
    /* Fills in gpu->info. If the device is usable, also prepares it and the batches. */
    void (*open)(Gpu *gpu, const FoveaDevice *device);
    void (*close)(Gpu *gpu); /* called after wait_idle() and release() */
    void (*wait_idle)(Gpu *gpu);

    void (*allocate)(Gpu *gpu, GpuMemory *memory);
    void (*release)(Gpu *gpu, GpuMemory *memory);
    void (*load)(Gpu *gpu, Kernel kernel);

    void (*submit)(Gpu *gpu, Batch *batch);
    int (*is_complete)(Gpu *gpu, Batch *batch, int wait);
    /* Returns the time between a timestamp of a completed batch and the previous one. */
    int64_t (*elapsed_ns)(Gpu *gpu, Batch *batch, int timestamp);
} GpuDriver;

extern const GpuDriver fovea_gpu_cuda, fovea_gpu_vulkan, fovea_gpu_opencl;

typedef struct Uploader Uploader;

struct Gpu {
    const GpuDriver *driver;
    void *priv; /* the driver's state, initially zeroed */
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
    Dependency dependency; /* of the next kernel */
    int upload_threads;
    Uploader *uploader; /* NULL until a picture is large enough for threads */
};

/* Sets the Gpu's status. Only the first failure is logged. */
void fovea_gpu_fail(Gpu *gpu, int status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Reports a failed API call. `cause` is the API's name for the error. */
void fovea_gpu_fail_call(Gpu *gpu, int is_out_of_memory, const char *call, const char *cause);

/* Appends a missing feature to `info->fault`. */
void fovea_gpu_add_missing(FoveaDeviceInfo *info, const char *feature);

/* Returns the device allocation that contains an address, or NULL. */
const GpuMemory *fovea_gpu_memory_at(const Gpu *gpu, GpuAddress address);

/*
 * Loads a driver's library and resolves the NULL-terminated `names` into `functions`. On failure,
 * sets `info->fault` and returns 0. The library is never unloaded, since drivers leave threads
 * running.
 */
int fovea_gpu_load_library(const char *file, const char *const *names, void *functions,
                           FoveaDeviceInfo *info);

/* ---- For import.c, scale.c and upload.c ---- */

/* Appends a command to the current batch. Returns NULL after a failure. */
Command *fovea_gpu_record(Gpu *gpu, CommandKind kind);

/* Returns memory that is valid for the current batch only, or NULL after a failure. */
const GpuMemory *fovea_gpu_scratch(Gpu *gpu, size_t size, int is_pinned);

/* Records an upload. Returns the staging memory to fill, or NULL after a failure. */
void *fovea_gpu_upload(Gpu *gpu, size_t size, GpuAddress *address);

/* Like fovea_gpu_upload(), and starts copying a plane's rows, which are packed without padding. */
GpuAddress fovea_gpu_upload_rows(Gpu *gpu, const Plane *plane, ptrdiff_t row_bytes);

/* Waits until no host picture is being read. */
void fovea_gpu_finish_uploads(Gpu *gpu);
void fovea_gpu_stop_uploads(Gpu *gpu);

/* Describes the first `count` components of a picture, after copying them if kernels need that. */
void fovea_gpu_map_picture(Gpu *gpu, SourcePlane *sources, int count, const FoveaPicture *picture);

#endif
