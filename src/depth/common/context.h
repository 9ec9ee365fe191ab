/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steps that the stereo, multi-view and LiDAR contexts share when they open. */
#ifndef FOVEA_DEPTH_COMMON_CONTEXT_H
#define FOVEA_DEPTH_COMMON_CONTEXT_H

#include <fovea/device.h>

#include "base/abi.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/slice_threads.h"

enum {
    DEPTH_MAX_THREADS = 64 /* a band of SGM rows cannot occupy more */
};

/* A request for 0 threads means one for each core. */
static inline int resolve_threads(int requested)
{
    const int threads = requested ? requested : fovea_cpu_count();

    return MIN(threads, DEPTH_MAX_THREADS);
}

static inline int start_threads(SliceThreads *slices, int threads, const Log *log)
{
    if (!fovea_slice_threads_start(slices, threads))
        return FAIL(log, FOVEA_ERROR_MEMORY, "Cannot start %d threads", threads);
    return FOVEA_OK;
}

/* Copies the caller's device. NULL leaves `device` as it is: zeroed, it selects the CPU. */
static inline int import_device(FoveaDevice *device, const FoveaDevice *given, const Log *log)
{
    if (given && !IMPORT_STRUCT(FoveaDevice, device, given, vulkan))
        return FAIL(log, FOVEA_ERROR_INVALID, "The device's struct_size is not set");
    return FOVEA_OK;
}

#endif
