/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan 1.2 back end. Each batch has a command buffer, and kernels use device addresses. */
#include "gpu/vulkan.h"

#include <stdlib.h>

/* ---- Opening and closing ---- */

static int create_batch(Gpu *gpu, VulkanBatch *b)
{
    const VulkanDevice *vk = gpu->priv;
    const VkCommandPoolCreateInfo pool = { TYPED(COMMAND_POOL_CREATE_INFO),
                                           .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                           .queueFamilyIndex = vk->params.queue_family };
    const VkFenceCreateInfo fence = { TYPED(FENCE_CREATE_INFO) };
    const VkQueryPoolCreateInfo timestamps = { TYPED(QUERY_POOL_CREATE_INFO),
                                               .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                               .queryCount = GPU_MAX_MARKS };

    return CALL(vkCreateCommandPool(vk->handle, &pool, NULL, &b->pool)) &&
           fovea_vulkan_allocate_commands(gpu, b, &b->commands) &&
           CALL(vkCreateFence(vk->handle, &fence, NULL, &b->fence)) &&
           (!gpu->with_timestamps ||
            CALL(vkCreateQueryPool(vk->handle, &timestamps, NULL, &b->timestamps)));
}

static void open_device(Gpu *gpu, const FoveaDevice *device)
{
    const VkPushConstantRange args = { VK_SHADER_STAGE_COMPUTE_BIT, 0, GPU_MAX_ARGS };
    const VkPipelineLayoutCreateInfo layout = { TYPED(PIPELINE_LAYOUT_CREATE_INFO),
                                                .pushConstantRangeCount = 1,
                                                .pPushConstantRanges = &args };
    Vulkan *v = gpu->priv;
    VulkanDevice *vk = &v->device;

    fovea_vulkan_open(vk, gpu, device);
    if (!vk->queue)
        return;
    if (gpu->with_timestamps && !vk->tick_mask)
        fovea_gpu_add_missing(&gpu->info, "timestamp queries, which profiling needs");
    if (!CALL(vkCreatePipelineLayout(vk->handle, &layout, NULL, &v->layout)))
        return;
    for (int b = 0; b < gpu->batch_count; b++)
        if (!create_batch(gpu, gpu->batches[b].priv))
            return;
}

/* Waits on the fences, since the queue may be shared with the caller. */
static void wait_idle(Gpu *gpu)
{
    const VulkanDevice *vk = gpu->priv;

    for (int i = 0; i < gpu->batch_count; i++) {
        const VulkanBatch *b = gpu->batches[i].priv;

        if (b->is_pending)
            vk->api.vkWaitForFences(vk->handle, 1, &b->fence, VK_TRUE, UINT64_MAX);
    }
}

static void close_device(Gpu *gpu)
{
    const Vulkan *v = gpu->priv;
    const VulkanDevice *vk = &v->device;

    for (int i = 0; vk->queue && i < gpu->batch_count; i++) {
        const VulkanBatch *b = gpu->batches[i].priv;

        vk->api.vkDestroyCommandPool(vk->handle, b->pool, NULL);
        vk->api.vkDestroyQueryPool(vk->handle, b->timestamps, NULL);
        vk->api.vkDestroyFence(vk->handle, b->fence, NULL);
    }
    for (int k = 0; vk->queue && k < KERNEL_COUNT; k++)
        vk->api.vkDestroyPipeline(vk->handle, v->pipelines[k], NULL);
    if (vk->queue)
        vk->api.vkDestroyPipelineLayout(vk->handle, v->layout, NULL);
    fovea_vulkan_close(vk);
}

/* ---- Memory and kernels ---- */

/* Vulkan guarantees a type with the needed properties, and lists faster types first. */
static uint32_t memory_type(const VulkanDevice *vk, uint32_t allowed, VkMemoryPropertyFlags needed,
                            VkMemoryPropertyFlags preferred)
{
    uint32_t best = UINT32_MAX;

    for (uint32_t i = 0; i < vk->memory.memoryTypeCount; i++) {
        const VkMemoryPropertyFlags flags = vk->memory.memoryTypes[i].propertyFlags;

        if (!(allowed >> i & 1) || (flags & needed) != needed)
            continue;
        if ((flags & preferred) == preferred)
            return i;
        best = MIN(best, i);
    }
    return best;
}

static void allocate(Gpu *gpu, GpuMemory *memory)
{
    const VulkanDevice *vk = gpu->priv;
    const VkBufferCreateInfo create = {
        TYPED(BUFFER_CREATE_INFO),
        .size = memory->size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
    };
    const VkMemoryAllocateFlagsInfo with_address = { TYPED(MEMORY_ALLOCATE_FLAGS_INFO),
                                                     .flags =
                                                         VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT };
    VkMemoryRequirements needs;
    VkDeviceMemory allocation = VK_NULL_HANDLE;
    VkBuffer buffer = VK_NULL_HANDLE;

    if (!CALL(vkCreateBuffer(vk->handle, &create, NULL, &buffer)))
        return;
    BUFFER(memory) = buffer;
    vk->api.vkGetBufferMemoryRequirements(vk->handle, buffer, &needs);
    const VkMemoryAllocateInfo info = {
        TYPED(MEMORY_ALLOCATE_INFO),
        .pNext = &with_address,
        .allocationSize = needs.size,
        .memoryTypeIndex = memory->is_pinned ? memory_type(vk, needs.memoryTypeBits,
                                                           VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                                               VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                                           VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
                                             : memory_type(vk, needs.memoryTypeBits, 0,
                                                           VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT),
    };

    if (!CALL(vkAllocateMemory(vk->handle, &info, NULL, &allocation)))
        return;
    ALLOCATION(memory) = allocation;
    if (!CALL(vkBindBufferMemory(vk->handle, buffer, allocation, 0)))
        return;
    if (memory->is_pinned)
        (void)CALL(vkMapMemory(vk->handle, allocation, 0, VK_WHOLE_SIZE, 0, &memory->host));
    memory->address = vk->api.vkGetBufferDeviceAddress(
        vk->handle,
        &(VkBufferDeviceAddressInfo){ TYPED(BUFFER_DEVICE_ADDRESS_INFO), .buffer = buffer });
}

static void release(Gpu *gpu, GpuMemory *memory)
{
    const VulkanDevice *vk = gpu->priv;

    vk->api.vkDestroyBuffer(vk->handle, BUFFER(memory), NULL);
    vk->api.vkFreeMemory(vk->handle, ALLOCATION(memory), NULL);
}

static void load(Gpu *gpu, Kernel kernel)
{
    const KernelCode *code = &fovea_kernels[kernel].vulkan;
    size_t size = code->end - code->begin;
    uint32_t *words = fovea_spirv_forbid_contraction((const uint32_t *)code->begin, &size);
    const VkShaderModuleCreateInfo module = { TYPED(SHADER_MODULE_CREATE_INFO), .codeSize = size,
                                              .pCode = words };
    Vulkan *v = gpu->priv;
    const VulkanDevice *vk = &v->device;
    VkComputePipelineCreateInfo pipeline = {
        TYPED(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = { TYPED(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                   .pName = "main" },
        .layout = v->layout,
    };

    if (!words)
        gpu->status = FAIL_MEMORY(&gpu->log);
    const int is_created =
        CALL(vkCreateShaderModule(vk->handle, &module, NULL, &pipeline.stage.module));

    free(words);
    if (!is_created)
        return;
    (void)CALL(vkCreateComputePipelines(vk->handle, VK_NULL_HANDLE, 1, &pipeline, NULL,
                                        &v->pipelines[kernel]));
    vk->api.vkDestroyShaderModule(vk->handle, pipeline.stage.module, NULL);
}

/* ---- Batches ---- */

static int is_complete(Gpu *gpu, Batch *batch, int wait)
{
    const VulkanDevice *vk = gpu->priv;
    VulkanBatch *b = batch->priv;
    const VkResult result =
        vk->api.vkWaitForFences(vk->handle, 1, &b->fence, VK_TRUE, wait ? UINT64_MAX : 0);

    b->is_pending = result != VK_SUCCESS;
    return result != VK_TIMEOUT && fovea_vulkan_check(gpu, result, "vkWaitForFences");
}

static int64_t elapsed_ns(Gpu *gpu, Batch *batch, int timestamp)
{
    const VulkanDevice *vk = gpu->priv;
    uint64_t ticks[2] = { 0, 0 };

    (void)CALL(vkGetQueryPoolResults(vk->handle, ((VulkanBatch *)batch->priv)->timestamps,
                                     timestamp - 1, 2, sizeof(ticks), ticks, sizeof(*ticks),
                                     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    return (int64_t)((double)((ticks[1] - ticks[0]) & vk->tick_mask) * vk->tick_ns);
}

const GpuDriver fovea_gpu_vulkan = {
    .title = "Vulkan",
    .state_size = sizeof(Vulkan),
    .batch_size = sizeof(VulkanBatch),
    .uses_images = 1,
    .writes_to_host = 1,
    .list = fovea_vulkan_list,
    .open = open_device,
    .close = close_device,
    .wait_idle = wait_idle,
    .allocate = allocate,
    .release = release,
    .load = load,
    .submit = fovea_vulkan_submit,
    .is_complete = is_complete,
    .elapsed_ns = elapsed_ns,
};
