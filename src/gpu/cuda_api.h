/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The subset of CUDA's driver API that Fovea calls, so that the build needs no CUDA toolkit. */
#ifndef FOVEA_GPU_CUDA_API_H
#define FOVEA_GPU_CUDA_API_H

#include <stddef.h>

typedef unsigned long long CudaPointer;

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_READY = 600,
    CUDA_CAPABILITY_MAJOR = 75,
    CUDA_CAPABILITY_MINOR = 76,
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_EVENT_BLOCKING = 1,
    CUDA_EVENT_UNTIMED = 2,
};

/* CUDA_KERNEL_NODE_PARAMS_v1. */
typedef struct CudaKernelNode {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void **args, **extra;
} CudaKernelNode;

/* Each returns 0 or an error. Handles are pointers, and a device is an int. */
#define CUDA_FUNCTIONS(F)                                                                          \
    F(cuInit, unsigned)                                                                            \
    F(cuGetErrorName, int, const char **)                                                          \
    F(cuDeviceGetCount, int *)                                                                     \
    F(cuDeviceGet, int *, int)                                                                     \
    F(cuDeviceGetName, char *, int, int)                                                           \
    F(cuDeviceGetAttribute, int *, int, int)                                                       \
    F(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    F(cuCtxPushCurrent_v2, void *)                                                                 \
    F(cuCtxPopCurrent_v2, void **)                                                                 \
    F(cuCtxGetDevice, int *)                                                                       \
    F(cuMemAlloc_v2, CudaPointer *, size_t)                                                        \
    F(cuMemFree_v2, CudaPointer)                                                                   \
    F(cuMemAllocHost_v2, void **, size_t)                                                          \
    F(cuMemFreeHost, void *)                                                                       \
    F(cuMemcpyHtoDAsync_v2, CudaPointer, const void *, size_t, void *)                             \
    F(cuMemcpyDtoHAsync_v2, void *, CudaPointer, size_t, void *)                                   \
    F(cuModuleLoadData, void **, const void *)                                                     \
    F(cuModuleUnload, void *)                                                                      \
    F(cuModuleGetFunction, void **, void *, const char *)                                          \
    F(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, void *, void **, void **)                                                          \
    F(cuGraphCreate, void **, unsigned)                                                            \
    F(cuGraphDestroy, void *)                                                                      \
    F(cuGraphAddKernelNode, void **, void *, void *const *, size_t, const CudaKernelNode *)        \
    F(cuGraphInstantiateWithFlags, void **, void *, unsigned long long)                            \
    F(cuGraphExecDestroy, void *)                                                                  \
    F(cuGraphExecKernelNodeSetParams, void *, void *, const CudaKernelNode *)                      \
    F(cuGraphLaunch, void *, void *)                                                               \
    F(cuStreamCreate, void **, unsigned)                                                           \
    F(cuStreamDestroy_v2, void *)                                                                  \
    F(cuStreamSynchronize, void *)                                                                 \
    F(cuStreamWaitEvent, void *, void *, unsigned)                                                 \
    F(cuEventCreate, void **, unsigned)                                                            \
    F(cuEventDestroy_v2, void *)                                                                   \
    F(cuEventRecord, void *, void *)                                                               \
    F(cuEventQuery, void *)                                                                        \
    F(cuEventSynchronize, void *)                                                                  \
    F(cuEventElapsedTime, float *, void *, void *)

#endif
