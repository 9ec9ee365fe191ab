/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "infer/runtime.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"

#define PATH_VARIABLE "FOVEA_ONNXRUNTIME"

static const struct {
    const char *name, *runtime_name;
} providers[PROVIDERS] = {
    [PROVIDER_CPU] = { "cpu", "CPUExecutionProvider" },
    [PROVIDER_CUDA] = { "cuda", "CUDAExecutionProvider" },
    [PROVIDER_TENSORRT] = { "tensorrt", "TensorrtExecutionProvider" },
    [PROVIDER_OPENVINO] = { "openvino", "OpenVINOExecutionProvider" },
    [PROVIDER_DNNL] = { "dnnl", "DnnlExecutionProvider" },
    [PROVIDER_XNNPACK] = { "xnnpack", "XnnpackExecutionProvider" },
};

static const char *provider_names[PROVIDERS + 1];
static Runtime runtime = { .info = { .path = "", .version = "", .providers = provider_names } };
static char fault[PATH_MAX + 512];

#define SET_FAULT(...) (snprintf(fault, sizeof(fault), __VA_ARGS__), runtime.info.fault = fault)

/* ---- Loading ---- */

/* The system's library comes before the one of `make deps`, since it may have more providers. */
static void *open_library(void)
{
    static const char *const sonames[] = { "libonnxruntime.so.1", "libonnxruntime.so" };
    const char *path = getenv(PATH_VARIABLE);
    char cached[PATH_MAX];
    void *library = NULL;

    if (!path || !*path) {
        for (int i = 0; i < COUNT_OF(sonames); i++)
            if ((library = dlopen(sonames[i], RTLD_NOW | RTLD_LOCAL)))
                return library;
        if (!fovea_cache_path(cached, sizeof(cached), "onnxruntime/libonnxruntime.so") ||
            access(cached, F_OK)) {
            SET_FAULT("ONNX Runtime is not installed. Get it with 'make deps' or with pip install "
                      "'fovea-video[onnx]', or set " PATH_VARIABLE " to a libonnxruntime.so");
            return NULL;
        }
        path = cached;
    }
    if (!(library = dlopen(path, RTLD_NOW | RTLD_LOCAL)))
        SET_FAULT("Cannot load ONNX Runtime%s: %s", path == cached ? "" : " from " PATH_VARIABLE,
                  dlerror());
    return library;
}

/* Errors also come back as statuses, and the warnings are about the graph's optimisation. */
static void ignore_message(void *opaque, int severity, const char *category, const char *id,
                           const char *location, const char *message)
{
    (void)opaque, (void)severity, (void)category, (void)id, (void)location, (void)message;
}

static OrtStatus *list_providers(void)
{
    char **names = NULL;
    int count = 0, found = 0;
    OrtStatus *status = runtime.api.GetAvailableProviders(&names, &count);

    if (status)
        return status;
    for (Provider p = 0; p < PROVIDERS; p++) {
        for (int i = 0; i < count; i++)
            runtime.has_provider[p] |= !strcmp(names[i], providers[p].runtime_name);
        if (runtime.has_provider[p])
            provider_names[found++] = providers[p].name;
    }
    return runtime.api.ReleaseAvailableProviders(names, count);
}

static OrtStatus *start(void)
{
    const OrtApi *api = &runtime.api;
    OrtStatus *status = api->CreateEnvWithCustomLogger(
        ignore_message, NULL, ORT_LOGGING_LEVEL_FATAL, "fovea", &runtime.env);

    if (status || (status = api->DisableTelemetryEvents(runtime.env)) ||
        (status = api->GetAllocatorWithDefaultOptions(&runtime.allocator)) ||
        (status = api->CreateCpuMemoryInfo(0, 0, &runtime.memory_info)))
        return status;
    return list_providers();
}

static void load(void)
{
    /* Microsoft's builds store a device id and upload an event before the API can forbid that. */
    setenv("ORT_DISABLE_TELEMETRY", "1", 0);
    void *library = open_library(), *symbol = library ? dlsym(library, "OrtGetApiBase") : NULL;
    Dl_info place = { 0 };

    if (!library)
        return;
    if (!symbol || !dladdr(symbol, &place)) {
        SET_FAULT("The library that " PATH_VARIABLE " names is not ONNX Runtime");
        return;
    }
    const OrtApiBase *base = ((const OrtApiBase *(*)(void))symbol)();
    const OrtFunction *table = base->GetApi(ORT_API_VERSION);

    if (!table) {
        SET_FAULT("ONNX Runtime %s in '%s' is too old. Fovea needs 1.%d or later",
                  base->GetVersionString(), place.dli_fname, ORT_API_VERSION);
        return;
    }
#define ORT_IMPORT(position, type, name, ...)                                                      \
    runtime.api.name = (__typeof__(runtime.api.name))table[position];
    ORT_FUNCTIONS(ORT_IMPORT)
#undef ORT_IMPORT
    OrtStatus *status = start();

    if (status) {
        SET_FAULT("Cannot start ONNX Runtime: %s", runtime.api.GetErrorMessage(status));
        runtime.api.ReleaseStatus(status);
        return;
    }
    runtime.info.path = place.dli_fname;
    runtime.info.version = base->GetVersionString();
}

const FoveaRuntimeInfo *fovea_runtime_info(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return &runtime.info;
}

const Runtime *fovea_runtime_get(const Log *log)
{
    if (!fovea_runtime_info()->fault)
        return &runtime;
    fovea_log(log, FOVEA_LOG_ERROR, "%s", fault);
    return NULL;
}

/* ---- Execution providers ---- */

const char *fovea_provider_name(Provider provider)
{
    return providers[provider].name;
}

int fovea_provider_find(const Runtime *r, const char *name, const Log *log)
{
    NameList known = { "" };

    for (Provider p = 0; p < PROVIDERS; p++) {
        if (!r->has_provider[p])
            continue;
        if (!strcasecmp(name, providers[p].name))
            return (int)p;
        fovea_name_list_add(&known, providers[p].name);
    }
    return FAIL(log, FOVEA_ERROR_UNSUPPORTED,
                "This build of ONNX Runtime %s has no execution provider '%s'. It has: %s",
                r->info.version, name, known.text);
}

static OrtStatus *append_cuda(const OrtApi *api, void *options, const char *device)
{
    void *cuda = NULL;
    OrtStatus *status = api->CreateCUDAProviderOptions(&cuda);

    if (status)
        return status;
    if (!(status =
              api->UpdateCUDAProviderOptions(cuda, &(const char *){ "device_id" }, &device, 1)))
        status = api->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda);
    api->ReleaseCUDAProviderOptions(cuda);
    return status;
}

static OrtStatus *append_tensorrt(const OrtApi *api, void *options, const char *device)
{
    void *tensorrt = NULL;
    OrtStatus *status = api->CreateTensorRTProviderOptions(&tensorrt);

    if (status)
        return status;
    status =
        api->UpdateTensorRTProviderOptions(tensorrt, &(const char *){ "device_id" }, &device, 1);
    if (!status)
        status = api->SessionOptionsAppendExecutionProvider_TensorRT_V2(options, tensorrt);
    api->ReleaseTensorRTProviderOptions(tensorrt);
    return status ? status : append_cuda(api, options, device);
}

static OrtStatus *append_dnnl(const OrtApi *api, void *options)
{
    void *dnnl = NULL;
    OrtStatus *status = api->CreateDnnlProviderOptions(&dnnl);

    if (status)
        return status;
    status = api->SessionOptionsAppendExecutionProvider_Dnnl(options, dnnl);
    api->ReleaseDnnlProviderOptions(dnnl);
    return status;
}

OrtStatus *fovea_provider_append(const Runtime *r, void *options, Provider provider, int device,
                                 int threads)
{
    const OrtApi *api = &r->api;
    char device_text[16], threads_text[16];
    const char *const thread_count = threads_text;

    snprintf(device_text, sizeof(device_text), "%d", device);
    snprintf(threads_text, sizeof(threads_text), "%d", threads);
    switch (provider) {
    case PROVIDER_CUDA:
        return append_cuda(api, options, device_text);
    case PROVIDER_TENSORRT:
        return append_tensorrt(api, options, device_text);
    case PROVIDER_DNNL:
        return append_dnnl(api, options);
    case PROVIDER_OPENVINO:
        return api->SessionOptionsAppendExecutionProvider(
            options, "OpenVINO", &(const char *){ "num_of_threads" }, &thread_count, 1);
    case PROVIDER_XNNPACK:
        return api->SessionOptionsAppendExecutionProvider(
            options, "XNNPACK", &(const char *){ "intra_op_num_threads" }, &thread_count, 1);
    default:
        return NULL;
    }
}
