/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists, opens and closes devices, and reports their errors. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "gpu/driver.h"

#define IF_BUILT(is_built, driver) __builtin_choose_expr(is_built, driver, NULL)

static const struct {
    const char *name;
    const GpuDriver *driver; /* NULL if the build lacks it */
} backends[] = {
    [FOVEA_BACKEND_CPU] = { "cpu", NULL },
    [FOVEA_BACKEND_CUDA] = { "cuda", IF_BUILT(HAVE_CUDA, &fovea_gpu_cuda) },
    [FOVEA_BACKEND_VULKAN] = { "vulkan", IF_BUILT(HAVE_VULKAN, &fovea_gpu_vulkan) },
    [FOVEA_BACKEND_OPENCL] = { "opencl", IF_BUILT(HAVE_OPENCL, &fovea_gpu_opencl) },
};

const char *fovea_backend_name(FoveaBackend backend)
{
    return (unsigned)backend < COUNT_OF(backends) ? backends[backend].name : NULL;
}

/* Returns the number of devices. If there are none, `info->fault` says why. */
static int describe(FoveaBackend backend, int index, FoveaDeviceInfo *info)
{
    const GpuDriver *driver = fovea_backend_name(backend) ? backends[backend].driver : NULL;
    FoveaDeviceInfo infos[GPU_MAX_DEVICES] = { { "", "" } };
    const int count = driver ? driver->list(infos) : 0;

    *info = index >= 0 && index < count ? infos[index] : (FoveaDeviceInfo){ "", "" };
    if (!driver)
        strcpy(info->fault, "this build of Fovea was configured without it");
    else if (!count)
        snprintf(info->fault, sizeof(info->fault), "%s",
                 *infos->fault ? infos->fault : "its driver reports no devices");
    return count;
}

int fovea_device_describe(FoveaBackend backend, int index, FoveaDeviceInfo *info)
{
    const int count = describe(backend, index, info);

    return index >= 0 && index < count ? FOVEA_OK : FOVEA_END;
}

int fovea_gpu_load_library(const char *file, const char *const *names, void *functions,
                           FoveaDeviceInfo *info)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_NODELETE), *function = library;

    for (int i = 0; function && names[i]; i++) {
        function = dlsym(library, names[i]);
        memcpy((char *)functions + i * sizeof(function), &function, sizeof(function));
    }
    if (!function)
        snprintf(info->fault, sizeof(info->fault), "%s", dlerror());
    if (library)
        dlclose(library);
    return !!function;
}

void fovea_gpu_add_missing(FoveaDeviceInfo *info, const char *feature)
{
    const size_t used = strlen(info->fault);

    snprintf(info->fault + used, sizeof(info->fault) - used, "%s %s", used ? "," : "it lacks",
             feature);
}

void fovea_gpu_fail(Gpu *gpu, int status, const char *format, ...)
{
    char text[768];
    va_list args;

    if (gpu->status < 0)
        return;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    gpu->status = FAIL(&gpu->log, status, "The %s device %s%s%s", gpu->driver->title,
                       gpu->info.name, *gpu->info.name ? " " : "", text);
}

void fovea_gpu_fail_call(Gpu *gpu, int is_out_of_memory, const char *call, const char *cause)
{
    fovea_gpu_fail(gpu, is_out_of_memory ? FOVEA_ERROR_MEMORY : FOVEA_ERROR_DEVICE,
                   "%s: %.*s returned %s", is_out_of_memory ? "is out of memory" : "has failed",
                   (int)strcspn(call, "("), call, cause);
}

int fovea_gpu_status(const Gpu *gpu)
{
    return gpu->status;
}

const char *fovea_gpu_name(const Gpu *gpu)
{
    return gpu->info.name;
}

static int check_device(const FoveaDevice *device, const Log *log)
{
    const char *name = fovea_backend_name(device->backend);
    FoveaDeviceInfo info;

    if (!name)
        return FAIL(log, FOVEA_ERROR_INVALID, "There is no back end %d", (int)device->backend);
    if (device->context && backends[device->backend].driver)
        return FOVEA_OK;
    const int count = describe(device->backend, device->index, &info);

    if (!count)
        return FAIL(log, FOVEA_ERROR_DEVICE, "The %s back end has no device: %s", name, info.fault);
    if (device->index < 0 || device->index >= count)
        return FAIL(log, FOVEA_ERROR_DEVICE,
                    "The %s back end has no device %d: the highest index is %d. 'fovea doctor' "
                    "lists the devices",
                    name, device->index, count - 1);
    return FOVEA_OK;
}

static void open_driver(Gpu *gpu, const FoveaDevice *device, int batches)
{
    void *priv = fovea_arena_alloc(&gpu->arena, 1, gpu->driver->state_size);

    gpu->batches = ARENA_NEW(&gpu->arena, Batch, batches);
    for (int i = 0; i < batches && !gpu->arena.failed; i++)
        gpu->batches[i].priv = fovea_arena_alloc(&gpu->arena, 1, gpu->driver->batch_size);
    if (gpu->arena.failed) {
        gpu->status = FAIL_MEMORY(&gpu->log);
        return;
    }
    gpu->priv = priv;
    gpu->batch_count = batches;
    gpu->driver->open(gpu, device);
    if (*gpu->info.fault)
        fovea_gpu_fail(gpu, FOVEA_ERROR_DEVICE, "cannot be used: %s", gpu->info.fault);
}

int fovea_gpu_open(Gpu **gpu, const FoveaDevice *device, int batches, int with_timestamps,
                   const Log *log)
{
    int status = check_device(device, log);

    *gpu = NULL;
    if (status < 0)
        return status;
    *gpu = calloc(1, sizeof(**gpu));
    if (!*gpu)
        return FAIL_MEMORY(log);
    **gpu = (Gpu){ .driver = backends[device->backend].driver,
                   .log = *log,
                   .with_timestamps = with_timestamps,
                   .dependency = DEPENDS_ON_ALL };
    open_driver(*gpu, device, batches);
    status = (*gpu)->status;
    if (status < 0)
        fovea_gpu_close(gpu);
    return status;
}

void fovea_gpu_close(Gpu **gpu)
{
    Gpu *g = *gpu;

    if (!g)
        return;
    g->log.callback = NULL; /* nobody will read the pending results, so ignore errors */
    fovea_gpu_stop_uploads(g);
    if (g->priv) {
        if (g->allocations)
            g->driver->wait_idle(g);
        for (GpuMemory *memory = g->allocations; memory; memory = memory->next)
            g->driver->release(g, memory);
        g->driver->close(g);
    }
    fovea_arena_free(&g->arena);
    free(g);
    *gpu = NULL;
}
