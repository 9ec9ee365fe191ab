/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GPUs: which there are, and how to name one. Drivers are loaded when they are first needed. */
#ifndef FOVEA_DEVICE_H
#define FOVEA_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include <fovea/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum FoveaBackend {
    FOVEA_BACKEND_CPU,
    FOVEA_BACKEND_CUDA,
    FOVEA_BACKEND_VULKAN,
    FOVEA_BACKEND_OPENCL,
} FoveaBackend;

/* "cpu", "cuda", "vulkan" or "opencl"; NULL past the last one. */
FOVEA_API const char *fovea_backend_name(FoveaBackend backend);

#define FOVEA_MAX_VULKAN_IMAGES 4

/* It must allow copies from it, on the device's queue. */
typedef struct FoveaVulkanImage {
    void *image;     /* VkImage */
    void *semaphore; /* a timeline VkSemaphore: work waits for `value`, and signals the next */
    uint64_t value;
    int layout; /* VkImageLayout */
} FoveaVulkanImage;

/* The rest of a caller's Vulkan device. The callbacks run on a thread that is inside a libfovea
 * call. */
typedef struct FoveaVulkan {
    size_t struct_size;
    void *instance;
    void (*get_instance_proc_addr)(void);
    const void *features; /* the VkPhysicalDeviceFeatures2 that the device was made with */
    uint32_t queue_family, queue_flags; /* of the compute queue; Fovea takes the family's first */

    void *opaque;
    void (*lock_queue)(void *opaque, int locked); /* optional */
    /*
     * Reserves the frame behind a picture. Gives its images, one for each plane or one for all, and
     * returns how many. No frame is reserved twice at once.
     */
    int (*acquire)(void *opaque, const void *frame, FoveaVulkanImage *images);
    /* Has their new layouts and values; or NULL, if they were left alone. */
    void (*release)(void *opaque, const void *frame, const FoveaVulkanImage *images);
} FoveaVulkan;

#define FOVEA_VULKAN_INIT .struct_size = sizeof(FoveaVulkan)

typedef struct FoveaDevice {
    size_t struct_size;
    FoveaBackend backend;
    int index; /* in the order of fovea_device_describe(), which has the likely fastest first */

    /* In place of `index`, a device that the caller has opened, and keeps open as long as Fovea
     * does: */
    void *context;  /* CUcontext, VkDevice or cl_context */
    void *physical; /* VkPhysicalDevice or cl_device_id */
    void *stream;   /* the CUstream that fills the pictures */
    const FoveaVulkan *vulkan;
} FoveaDevice;

#define FOVEA_DEVICE_INIT .struct_size = sizeof(FoveaDevice)

typedef struct FoveaDeviceInfo {
    char name[256];
    char fault[256]; /* why it cannot be used, or why the list is empty; or "" */
} FoveaDeviceInfo;

/* Returns FOVEA_END past a GPU back end's last device. Nothing is logged. */
FOVEA_API int fovea_device_describe(FoveaBackend backend, int index, FoveaDeviceInfo *info);

#ifdef __cplusplus
}
#endif

#endif
