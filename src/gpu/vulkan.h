/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by the files of the Vulkan back end. */
#ifndef FOVEA_GPU_VULKAN_H
#define FOVEA_GPU_VULKAN_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <fovea/quality.h>

#include "gpu/driver.h"

// clang-format off
#define VULKAN_FUNCTIONS(F) \
    F(vkEnumeratePhysicalDevices) F(vkGetPhysicalDeviceProperties2) \
    F(vkGetPhysicalDeviceFeatures2) F(vkGetPhysicalDeviceMemoryProperties) \
    F(vkGetPhysicalDeviceQueueFamilyProperties) F(vkCreateDevice) F(vkDestroyDevice) \
    F(vkGetDeviceQueue2) F(vkCreateBuffer) F(vkDestroyBuffer) F(vkGetBufferMemoryRequirements) \
    F(vkAllocateMemory) F(vkFreeMemory) F(vkBindBufferMemory) F(vkMapMemory) \
    F(vkGetBufferDeviceAddress) F(vkCreateShaderModule) F(vkDestroyShaderModule) \
    F(vkCreatePipelineLayout) F(vkDestroyPipelineLayout) F(vkCreateComputePipelines) \
    F(vkDestroyPipeline) F(vkCreateCommandPool) F(vkDestroyCommandPool) F(vkResetCommandPool) \
    F(vkAllocateCommandBuffers) F(vkBeginCommandBuffer) F(vkEndCommandBuffer) F(vkCmdBindPipeline) \
    F(vkCmdPushConstants) F(vkCmdDispatch) F(vkCmdPipelineBarrier) F(vkCmdCopyBuffer) \
    F(vkCmdCopyImageToBuffer) F(vkCreateQueryPool) F(vkDestroyQueryPool) F(vkCmdResetQueryPool) \
    F(vkCmdWriteTimestamp) F(vkGetQueryPoolResults) F(vkCreateFence) F(vkDestroyFence) \
    F(vkResetFences) F(vkWaitForFences) F(vkQueueSubmit)
// clang-format on

#define VULKAN_MEMBER(name) PFN_##name name;

typedef struct VulkanApi {
    VULKAN_FUNCTIONS(VULKAN_MEMBER)
} VulkanApi;

typedef struct VulkanDevice {
    VulkanApi api;
    FoveaVulkan params; /* instance and queue_family are also set for a device that we own */
    int owns_device;
    VkPhysicalDevice physical;
    VkDevice handle;
    VkQueue queue;
    VkPhysicalDeviceMemoryProperties memory;
    double tick_ns;
    uint64_t tick_mask; /* 0 if the queue has no timestamps */
} VulkanDevice;

/* A batch can read the reference, each rendition, and the original and decoded picture of each. */
enum {
    MAX_FRAMES = 3 * (1 + FOVEA_MAX_RENDITIONS)
};

typedef struct Vulkan {
    VulkanDevice device; /* first, so that `gpu->priv` points to both */
    VkPipelineLayout layout;
    VkPipeline pipelines[KERNEL_COUNT];
} Vulkan;

typedef struct VulkanBatch {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkCommandBuffer frame_copies[MAX_FRAMES]; /* allocated as they are needed */
    VkQueryPool timestamps;
    VkFence fence;
    int is_pending;
} VulkanBatch;

/* A GpuMemory's handles. */
#define BUFFER(memory)     ((memory)->handles[0])
#define ALLOCATION(memory) ((memory)->handles[1])

int fovea_vulkan_list(FoveaDeviceInfo *infos);

/* `vk->queue` is set only on success. */
void fovea_vulkan_open(VulkanDevice *vk, Gpu *gpu, const FoveaDevice *device);
void fovea_vulkan_close(const VulkanDevice *vk);

int fovea_vulkan_allocate_commands(Gpu *gpu, const VulkanBatch *b, VkCommandBuffer *commands);
void fovea_vulkan_submit(Gpu *gpu, Batch *batch);

/*
 * Returns a copy of a valid module with NoContraction on all float arithmetic, and updates its size
 * in bytes. The caller frees it. Returns NULL if there is no memory.
 */
uint32_t *fovea_spirv_forbid_contraction(const uint32_t *module, size_t *size);

int fovea_vulkan_check(Gpu *gpu, VkResult result, const char *call);

/* Returns whether the call succeeded. Skips it after an earlier failure. */
#define CALL(call) (gpu->status == FOVEA_OK && fovea_vulkan_check(gpu, vk->api.call, #call))

/* Starts a struct's initialiser. */
#define TYPED(name) .sType = VK_STRUCTURE_TYPE_##name

#endif
