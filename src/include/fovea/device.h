/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists GPUs, and selects the one that a context uses. Drivers are loaded on first use. */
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

/*
 * Returns the static string "cpu", "cuda", "vulkan" or "opencl", whether or not this build has that
 * back end. Returns NULL for any other value, which can end a loop over them. Thread-safe.
 */
FOVEA_API const char *fovea_backend_name(FoveaBackend backend);

#define FOVEA_MAX_VULKAN_IMAGES 4

/*
 * One image of a caller's Vulkan frame. It needs VK_IMAGE_USAGE_TRANSFER_SRC_BIT, and must be
 * usable in FoveaVulkan.queue_family without a transfer of ownership.
 */
typedef struct FoveaVulkanImage {
    void *image;     /* VkImage */
    void *semaphore; /* a timeline VkSemaphore: Fovea waits for `value`, and signals `value` + 1 */
    uint64_t value;
    int layout; /* the current VkImageLayout */
} FoveaVulkanImage;

/*
 * The details of a Vulkan device that the caller has created. The device needs Vulkan 1.2, with
 * shaderInt64, storageBuffer16BitAccess, storageBuffer8BitAccess and bufferDeviceAddress enabled.
 *
 * The callbacks run only on a thread that is inside a libfovea call. Contexts that are used from
 * different threads can call them at the same time.
 */
typedef struct FoveaVulkan {
    size_t struct_size;
    void *instance;                       /* VkInstance */
    void (*get_instance_proc_addr)(void); /* its PFN_vkGetInstanceProcAddr */
    const void *features; /* the VkPhysicalDeviceFeatures2 chain that the device was created with */
    /* The index of a compute queue family, and its VkDeviceQueueCreateFlags. Fovea uses queue 0. */
    uint32_t queue_family, queue_flags;

    void *opaque; /* passed to the callbacks */
    /*
     * Called with `locked` 1 before each vkQueueSubmit(), and with 0 after it. May be NULL if no
     * other thread uses the queue.
     */
    void (*lock_queue)(void *opaque, int locked);
    /*
     * Locks the frame of a picture that has is_on_device; `frame` is the picture's data[0]. Fills
     * in `images` with one image for each plane, or with a single multi-planar image, and returns
     * their number: 1 to FOVEA_MAX_VULKAN_IMAGES. It cannot fail. A context may hold several
     * frames, but never acquires one that it already holds.
     */
    int (*acquire)(void *opaque, const void *frame, FoveaVulkanImage *images);
    /*
     * Unlocks an acquired frame once the work that reads it has been submitted. That work may still
     * be running. `images` has the new layouts and semaphore values, and is valid during the call
     * only. It is NULL if nothing was submitted, and the images are then unchanged.
     */
    void (*release)(void *opaque, const void *frame, const FoveaVulkanImage *images);
} FoveaVulkan;

#define FOVEA_VULKAN_INIT .struct_size = sizeof(FoveaVulkan)

/*
 * Selects the device that a context runs on: either by `index`, and Fovea then opens and closes the
 * device itself, or by the handles of a device that the caller has opened. Pictures that have
 * is_on_device need the second form.
 *
 * The struct is copied when the context is opened. The handles, and the FoveaVulkan with all that
 * it points to, remain the caller's, and must stay valid until the context is closed.
 *
 * A device that is missing, unusable or failing gives FOVEA_ERROR_DEVICE. One that is out of memory
 * gives FOVEA_ERROR_MEMORY.
 */
typedef struct FoveaDevice {
    size_t struct_size;
    FoveaBackend backend;
    int index; /* as for fovea_device_describe(); ignored if `context` is set */

    void *context;  /* the caller's CUcontext, VkDevice or cl_context; or NULL to use `index` */
    void *physical; /* with `context`, for Vulkan and OpenCL: VkPhysicalDevice or cl_device_id */
    /*
     * With `context`, for CUDA: the CUstream that writes the pictures, or NULL for the default
     * stream. Fovea's kernels wait for the work queued on it. OpenCL has no such member, so its
     * pictures must be complete when they are passed in.
     */
    void *stream;
    const FoveaVulkan *vulkan; /* with `context`, for Vulkan */
} FoveaDevice;

#define FOVEA_DEVICE_INIT .struct_size = sizeof(FoveaDevice)

/* Both strings are NUL-terminated. */
typedef struct FoveaDeviceInfo {
    char name[256];  /* as the driver reports it */
    char fault[256]; /* why the device is unusable, or why there are no devices; otherwise "" */
} FoveaDeviceInfo;

/*
 * Describes device `index` of a GPU back end in `*info`, which must not be NULL and is always
 * filled in. Devices are numbered from 0, with the likely fastest first: CUDA keeps its driver's
 * order, Vulkan lists discrete GPUs first, and OpenCL lists GPUs before other devices.
 *
 * Returns FOVEA_OK if the device exists. It is usable only if `info->fault` is empty.
 * Returns FOVEA_END if there is no such device, as always for FOVEA_BACKEND_CPU. If a GPU back end
 * has no devices at all, `info->fault` says why, such as a missing driver.
 *
 * It never returns an error, and logs nothing. Each call queries the driver again, whose library
 * then stays loaded until the process exits. Thread-safe.
 */
FOVEA_API int fovea_device_describe(FoveaBackend backend, int index, FoveaDeviceInfo *info);

#ifdef __cplusplus
}
#endif

#endif
