/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by the CUDA back end (cuda.c) and its graphs (cuda_graph.c). */
#ifndef FOVEA_GPU_CUDA_H
#define FOVEA_GPU_CUDA_H

#include "gpu/cuda_api.h"
#include "gpu/driver.h"

#define CUDA_MEMBER(name, ...) int (*name)(__VA_ARGS__);

typedef struct CudaApi {
    CUDA_FUNCTIONS(CUDA_MEMBER)
} CudaApi;

typedef struct Cuda {
    CudaApi api;
    int device, is_primary;
    void *context;
    void *producer; /* the caller's stream, which may be the default one */
    void *stream, *upload_stream;
    void *modules[KERNEL_COUNT], *functions[KERNEL_COUNT];
} Cuda;

int fovea_cuda_check(Gpu *gpu, int result, const char *call);

/* Returns whether the call succeeded. Skips it after an earlier failure. */
#define CALL(call)                                                                                 \
    (gpu->status == FOVEA_OK && fovea_cuda_check(gpu, ((Cuda *)gpu->priv)->api.call, #call))

typedef struct CudaNode {
    void *handle;
    Command command; /* as it was last launched */
} CudaNode;

/* The kernels of a batch, kept for the next batches in its slot. Initialise it to zero. */
typedef struct CudaGraph {
    void *graph, *executable;
    CudaNode *nodes;
    void **dependencies;
    int count, capacity;
    int previous_count; /* the kernels of the slot's previous batch */
} CudaGraph;

/*
 * Launches the kernels that a batch starts with as a graph, if they have branches and are likely to
 * recur. Returns the number of commands that this covers. The context must be current.
 */
int fovea_cuda_graph_launch(Gpu *gpu, CudaGraph *graph, Batch *batch);
void fovea_cuda_graph_free(const Cuda *c, CudaGraph *graph);

#endif
