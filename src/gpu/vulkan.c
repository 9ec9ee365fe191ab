/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan 1.2 back end. Each batch has a command buffer, and kernels use device addresses. */
#include "gpu/vulkan.h"

#include <fovea/quality.h>

/* A batch can read the reference, each rendition, and the original of each. */
enum {
    MAX_FRAMES = 2 * (1 + FOVEA_MAX_RENDITIONS),
    MAX_IMAGES = MAX_FRAMES * FOVEA_MAX_VULKAN_IMAGES,
};

/* A frame of the caller's that the current submission reads. */
typedef struct AcquiredFrame {
    const void *frame;
    FoveaVulkanImage images[FOVEA_MAX_VULKAN_IMAGES];
    int count;
} AcquiredFrame;

typedef struct Vulkan {
    VulkanDevice device; /* first, so that `gpu->priv` points to both */
    VkPipelineLayout layout;
    VkPipeline pipelines[KERNEL_COUNT];
    AcquiredFrame acquired[MAX_FRAMES];
    int acquired_count;
} Vulkan;

typedef struct VulkanBatch {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueryPool timestamps;
    VkFence fence;
    int is_pending;
} VulkanBatch;

/* A GpuMemory's handles. */
#define BUFFER(memory)     ((memory)->handles[0])
#define ALLOCATION(memory) ((memory)->handles[1])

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

    if (!CALL(vkCreateCommandPool(vk->handle, &pool, NULL, &b->pool)))
        return 0;
    const VkCommandBufferAllocateInfo commands = { TYPED(COMMAND_BUFFER_ALLOCATE_INFO),
                                                   .commandPool = b->pool,
                                                   .commandBufferCount = 1 };

    return CALL(vkAllocateCommandBuffers(vk->handle, &commands, &b->commands)) &&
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
    const VkShaderModuleCreateInfo module = { TYPED(SHADER_MODULE_CREATE_INFO),
                                              .codeSize = code->end - code->begin,
                                              .pCode = (const uint32_t *)code->begin };
    Vulkan *v = gpu->priv;
    const VulkanDevice *vk = &v->device;
    VkComputePipelineCreateInfo pipeline = {
        TYPED(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = { TYPED(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                   .pName = "main" },
        .layout = v->layout,
    };

    if (!CALL(vkCreateShaderModule(vk->handle, &module, NULL, &pipeline.stage.module)))
        return;
    (void)CALL(vkCreateComputePipelines(vk->handle, VK_NULL_HANDLE, 1, &pipeline, NULL,
                                        &v->pipelines[kernel]));
    vk->api.vkDestroyShaderModule(vk->handle, pipeline.stage.module, NULL);
}

/* ---- The caller's frames ---- */

/*
 * Acquires a frame and transitions its images for copying, once in each batch. Two pictures can
 * share a frame, as after FFmpeg's `split` filter.
 */
static const AcquiredFrame *acquire_frame(Vulkan *v, VkCommandBuffer commands, const void *frame)
{
    const VulkanDevice *vk = &v->device;
    AcquiredFrame *acquired = v->acquired;

    while (acquired < v->acquired + v->acquired_count && acquired->frame != frame)
        acquired++;
    if (acquired < v->acquired + v->acquired_count)
        return acquired;
    v->acquired_count++;
    acquired->frame = frame;
    acquired->count = vk->params.acquire(vk->params.opaque, frame, acquired->images);
    for (FoveaVulkanImage *image = acquired->images; image < acquired->images + acquired->count;
         image++) {
        const VkImageMemoryBarrier barrier = {
            TYPED(IMAGE_MEMORY_BARRIER),
            .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
            .oldLayout = image->layout,
            .newLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
            .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
            .image = image->image,
            .subresourceRange = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS },
        };

        /* The semaphore's wait is at the same stage, and makes the producer's writes visible. */
        vk->api.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                     VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1,
                                     &barrier);
        image->layout = barrier.newLayout;
    }
    return acquired;
}

static void copy_image(Vulkan *v, VkCommandBuffer commands, const Command *command)
{
    const AcquiredFrame *acquired = acquire_frame(v, commands, command->image.data[0]);
    const int plane = command->image.plane,
              is_multiplane = acquired->count < command->image.plane_count;
    const VkBufferImageCopy region = {
        .imageSubresource = { is_multiplane ? VK_IMAGE_ASPECT_PLANE_0_BIT << plane
                                            : VK_IMAGE_ASPECT_COLOR_BIT,
                              0, 0, 1 },
        .imageExtent = { command->image.width, command->image.height, 1 },
    };

    v->device.api.vkCmdCopyImageToBuffer(
        commands, acquired->images[is_multiplane ? 0 : plane].image,
        VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, BUFFER(command->image.device), 1, &region);
}

/* ---- Batches ---- */

/* Makes all earlier writes visible to the pipeline stages `after`. */
static void barrier(const VulkanDevice *vk, VkCommandBuffer commands, VkPipelineStageFlags before,
                    VkPipelineStageFlags after)
{
    const VkMemoryBarrier memory = { TYPED(MEMORY_BARRIER),
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask =
                                         VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT };

    vk->api.vkCmdPipelineBarrier(commands, before, after, 0, 1, &memory, 0, NULL, 0, NULL);
}

/*
 * Copies are recorded first, so that they can overlap the previous batch. A barrier from compute to
 * transfer would prevent that, which is why downloads are done by kernels.
 */
static void record_copy(Vulkan *v, VkCommandBuffer commands, const Command *command)
{
    if (command->kind == COMMAND_UPLOAD)
        v->device.api.vkCmdCopyBuffer(commands, BUFFER(command->transfer.pinned),
                                      BUFFER(command->transfer.device), 1,
                                      &(VkBufferCopy){ 0, 0, command->transfer.size });
    else if (command->kind == COMMAND_COPY_IMAGE)
        copy_image(v, commands, command);
}

static void record_work(const Vulkan *v, const VulkanBatch *b, const Command *command)
{
    const VkPipelineStageFlags kernels = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                               copies = VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VulkanDevice *vk = &v->device;

    if (command->kind == COMMAND_RUN) {
        barrier(vk, b->commands, kernels | copies, kernels);
        vk->api.vkCmdBindPipeline(b->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                  v->pipelines[command->run.kernel]);
        vk->api.vkCmdPushConstants(b->commands, v->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                   (uint32_t)command->run.size, command->run.args);
        vk->api.vkCmdDispatch(b->commands, command->run.grid.x, command->run.grid.y, 1);
    } else if (command->kind == COMMAND_TIMESTAMP) {
        vk->api.vkCmdWriteTimestamp(b->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                    b->timestamps, command->timestamp);
    }
}

static int submit_commands(Gpu *gpu, const VulkanBatch *b)
{
    Vulkan *v = gpu->priv;
    const VulkanDevice *vk = &v->device;
    VkSemaphore semaphores[MAX_IMAGES];
    VkPipelineStageFlags stages[MAX_IMAGES];
    uint64_t awaited[MAX_IMAGES], signalled[MAX_IMAGES];
    uint32_t count = 0;

    for (AcquiredFrame *acquired = v->acquired; acquired < v->acquired + v->acquired_count;
         acquired++) {
        for (int i = 0; i < acquired->count; i++, count++) {
            semaphores[count] = acquired->images[i].semaphore;
            stages[count] = VK_PIPELINE_STAGE_TRANSFER_BIT;
            awaited[count] = acquired->images[i].value++;
            signalled[count] = acquired->images[i].value;
        }
    }
    const VkTimelineSemaphoreSubmitInfo values = { TYPED(TIMELINE_SEMAPHORE_SUBMIT_INFO),
                                                   .waitSemaphoreValueCount = count,
                                                   .pWaitSemaphoreValues = awaited,
                                                   .signalSemaphoreValueCount = count,
                                                   .pSignalSemaphoreValues = signalled };
    const VkSubmitInfo info = {
        TYPED(SUBMIT_INFO),
        .pNext = count ? &values : NULL,
        .waitSemaphoreCount = count,
        .pWaitSemaphores = semaphores,
        .pWaitDstStageMask = stages,
        .commandBufferCount = 1,
        .pCommandBuffers = &b->commands,
        .signalSemaphoreCount = count,
        .pSignalSemaphores = semaphores,
    };

    if (vk->params.lock_queue)
        vk->params.lock_queue(vk->params.opaque, 1);
    const int is_submitted = CALL(vkQueueSubmit(vk->queue, 1, &info, b->fence));

    if (vk->params.lock_queue)
        vk->params.lock_queue(vk->params.opaque, 0);
    return is_submitted;
}

static void submit(Gpu *gpu, Batch *batch)
{
    const VkCommandBufferBeginInfo begin = { TYPED(COMMAND_BUFFER_BEGIN_INFO),
                                             .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT };
    Vulkan *v = gpu->priv;
    const VulkanDevice *vk = &v->device;
    VulkanBatch *b = batch->priv;

    if (!CALL(vkResetFences(vk->handle, 1, &b->fence)) ||
        !CALL(vkResetCommandPool(vk->handle, b->pool, 0)) ||
        !CALL(vkBeginCommandBuffer(b->commands, &begin)))
        return;
    if (b->timestamps)
        vk->api.vkCmdResetQueryPool(b->commands, b->timestamps, 0, GPU_MAX_MARKS);
    for (int i = 0; i < batch->count; i++)
        record_copy(v, b->commands, &batch->commands[i]);
    for (int i = 0; i < batch->count; i++)
        record_work(v, b, &batch->commands[i]);
    barrier(vk, b->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
    b->is_pending = CALL(vkEndCommandBuffer(b->commands)) && submit_commands(gpu, b);
    for (const AcquiredFrame *acquired = v->acquired; acquired < v->acquired + v->acquired_count;
         acquired++)
        vk->params.release(vk->params.opaque, acquired->frame,
                           b->is_pending ? acquired->images : NULL);
    v->acquired_count = 0;
}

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
    .submit = submit,
    .is_complete = is_complete,
    .elapsed_ns = elapsed_ns,
};
