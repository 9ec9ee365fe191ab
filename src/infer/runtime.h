/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads ONNX Runtime once for the process, and sets up its execution providers. */
#ifndef FOVEA_INFER_RUNTIME_H
#define FOVEA_INFER_RUNTIME_H

#include <fovea/infer.h>

#include "base/log.h"
#include "infer/ort_api.h"

typedef enum Provider {
    PROVIDER_CPU,
    PROVIDER_CUDA,
    PROVIDER_TENSORRT,
    PROVIDER_OPENVINO,
    PROVIDER_DNNL,
    PROVIDER_XNNPACK,
    PROVIDERS
} Provider;

typedef struct Runtime {
    OrtApi api;
    void *env, *allocator, *memory_info;
    FoveaRuntimeInfo info;
    int has_provider[PROVIDERS];
} Runtime;

/* Returns NULL after an error message. */
const Runtime *fovea_runtime_get(const Log *log);

const char *fovea_provider_name(Provider provider);

/* Returns a Provider that the runtime has, or an error. */
int fovea_provider_find(const Runtime *runtime, const char *name, const Log *log);

/* Adds a provider to a session's options. Nodes that it lacks run on the CPU. */
OrtStatus *fovea_provider_append(const Runtime *runtime, void *options, Provider provider,
                                 int device, int threads);

#endif
