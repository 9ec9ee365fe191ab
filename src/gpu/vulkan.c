/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Vulkan 1.2 back end. Each batch has a command buffer, and kernels use device addresses. */
#include "gpu/vulkan.h"

#include <stdlib.h>

#include <fovea/quality.h>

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

/* ---- Opening and closing ---- */

static int allocate_commands(Gpu *gpu, const VulkanBatch *b, VkCommandBuffer *commands)
{
    const VulkanDevice *vk = gpu->priv;
    const VkCommandBufferAllocateInfo info = { TYPED(COMMAND_BUFFER_ALLOCATE_INFO),
                                               .commandPool = b->pool, .commandBufferCount = 1 };

    return CALL(vkAllocateCommandBuffers(vk->handle, &info, commands));
}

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
           allocate_commands(gpu, b, &b->commands) &&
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

/* ---- Submitting ---- */

static int begin_commands(Gpu *gpu, VkCommandBuffer commands)
{
    const VkCommandBufferBeginInfo begin = { TYPED(COMMAND_BUFFER_BEGIN_INFO),
                                             .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT };
    const VulkanDevice *vk = gpu->priv;

    return CALL(vkBeginCommandBuffer(commands, &begin));
}

static int submit_to_queue(Gpu *gpu, const VkSubmitInfo *info, VkFence fence)
{
    const VulkanDevice *vk = gpu->priv;

    if (vk->params.lock_queue)
        vk->params.lock_queue(vk->params.opaque, 1);
    const int is_submitted = fovea_vulkan_check(
        gpu, vk->api.vkQueueSubmit(vk->queue, !!info, info, fence), "vkQueueSubmit");

    if (vk->params.lock_queue)
        vk->params.lock_queue(vk->params.opaque, 0);
    return is_submitted;
}

/* Waits for each image's semaphore, and signals its next value. */
static int submit_commands(Gpu *gpu, VkCommandBuffer commands, FoveaVulkanImage *images, int count,
                           VkFence fence)
{
    const VulkanDevice *vk = gpu->priv;
    VkSemaphore semaphores[FOVEA_MAX_VULKAN_IMAGES];
    VkPipelineStageFlags stages[FOVEA_MAX_VULKAN_IMAGES];
    uint64_t awaited[FOVEA_MAX_VULKAN_IMAGES], signalled[FOVEA_MAX_VULKAN_IMAGES];

    for (int i = 0; i < count; i++) {
        semaphores[i] = images[i].semaphore;
        stages[i] = VK_PIPELINE_STAGE_TRANSFER_BIT;
        awaited[i] = images[i].value++;
        signalled[i] = images[i].value;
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
        .pCommandBuffers = &commands,
        .signalSemaphoreCount = count,
        .pSignalSemaphores = semaphores,
    };

    return CALL(vkEndCommandBuffer(commands)) && submit_to_queue(gpu, &info, fence);
}

/* ---- The caller's frames ---- */

static void prepare_image(const VulkanDevice *vk, VkCommandBuffer commands, FoveaVulkanImage *image)
{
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
                                 VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    image->layout = barrier.newLayout;
}

static void copy_image(const VulkanDevice *vk, VkCommandBuffer commands, const Command *command,
                       const FoveaVulkanImage *images, int count)
{
    const int plane = command->image.plane, is_multiplane = count < command->image.plane_count;
    const VkBufferImageCopy region = {
        .imageSubresource = { is_multiplane ? VK_IMAGE_ASPECT_PLANE_0_BIT << plane
                                            : VK_IMAGE_ASPECT_COLOR_BIT,
                              0, 0, 1 },
        .imageExtent = { command->image.width, command->image.height, 1 },
    };

    vk->api.vkCmdCopyImageToBuffer(commands, images[is_multiplane ? 0 : plane].image,
                                   VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                                   BUFFER(command->image.device), 1, &region);
}

/*
 * Submits the copies of a picture's planes, which are consecutive commands, apart from the kernels.
 * Its decoder then does not wait for them, and only one frame is locked at a time.
 */
static int copy_frame(Gpu *gpu, VkCommandBuffer commands, const Command *first, const Command *end)
{
    const VulkanDevice *vk = gpu->priv;
    const void *frame = first->image.data[0];
    FoveaVulkanImage images[FOVEA_MAX_VULKAN_IMAGES];
    const Command *command = first;

    if (!begin_commands(gpu, commands))
        return 0;
    const int count = vk->params.acquire(vk->params.opaque, frame, images);

    for (int i = 0; i < count; i++)
        prepare_image(vk, commands, &images[i]);
    do
        copy_image(vk, commands, command++, images, count);
    while (command < end && command->kind == COMMAND_COPY_IMAGE && command->image.plane);
    const int is_submitted = submit_commands(gpu, commands, images, count, VK_NULL_HANDLE);

    vk->params.release(vk->params.opaque, frame, is_submitted ? images : NULL);
    return is_submitted;
}

/* Returns how many were submitted. */
static int copy_frames(Gpu *gpu, const Batch *batch)
{
    const Command *const end = batch->commands + batch->count;
    VulkanBatch *b = batch->priv;
    int count = 0;

    for (const Command *command = batch->commands; command < end; command++) {
        if (command->kind != COMMAND_COPY_IMAGE || command->image.plane)
            continue;
        if ((!b->frame_copies[count] && !allocate_commands(gpu, b, &b->frame_copies[count])) ||
            !copy_frame(gpu, b->frame_copies[count], command, end))
            break;
        count++;
    }
    return count;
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
 * Uploads are recorded first, so that they can overlap the previous batch. A barrier from compute
 * to transfer would prevent that, which is why downloads are done by kernels.
 */
static void record_uploads(const VulkanDevice *vk, VkCommandBuffer commands, const Batch *batch)
{
    for (const Command *command = batch->commands; command < batch->commands + batch->count;
         command++)
        if (command->kind == COMMAND_UPLOAD)
            vk->api.vkCmdCopyBuffer(commands, BUFFER(command->transfer.pinned),
                                    BUFFER(command->transfer.device), 1,
                                    &(VkBufferCopy){ 0, 0, command->transfer.size });
}

static void dispatch(const Vulkan *v, VkCommandBuffer commands, const Command *command)
{
    const VulkanApi *api = &v->device.api;

    api->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                           v->pipelines[command->run.kernel]);
    api->vkCmdPushConstants(commands, v->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            (uint32_t)command->run.size, command->run.args);
    api->vkCmdDispatch(commands, command->run.grid.x, command->run.grid.y, 1);
}

/*
 * Records the kernels between two joins. The first kernels of all branches follow one barrier, the
 * second ones the next, and so on.
 */
static void record_branches(const Vulkan *v, VkCommandBuffer commands, const Command *first,
                            const Command *end)
{
    const VkPipelineStageFlags kernels = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;

    for (int step = 0, steps = 1; step < steps; step++) {
        int place = 0; /* within its branch */

        barrier(&v->device, commands, kernels | VK_PIPELINE_STAGE_TRANSFER_BIT, kernels);
        for (const Command *command = first; command < end; command++) {
            if (command->kind != COMMAND_RUN)
                continue;
            place =
                command != first && command->run.dependency == DEPENDS_ON_PREVIOUS ? place + 1 : 0;
            steps = MAX(steps, place + 1);
            if (place == step)
                dispatch(v, commands, command);
        }
    }
}

static int ends_branches(const Command *command)
{
    return command->kind == COMMAND_TIMESTAMP ||
           (command->kind == COMMAND_RUN && command->run.dependency == DEPENDS_ON_ALL);
}

static void record_work(const Vulkan *v, const Batch *batch)
{
    const Command *const end = batch->commands + batch->count;
    const VulkanBatch *b = batch->priv;

    for (const Command *command = batch->commands, *next; command < end; command = next) {
        next = command + 1;
        if (command->kind == COMMAND_TIMESTAMP)
            v->device.api.vkCmdWriteTimestamp(b->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                              b->timestamps, command->timestamp);
        if (command->kind != COMMAND_RUN)
            continue;
        while (next < end && !ends_branches(next))
            next++;
        record_branches(v, b->commands, command, next);
    }
}

static void submit(Gpu *gpu, Batch *batch)
{
    const Vulkan *v = gpu->priv;
    const VulkanDevice *vk = &v->device;
    VulkanBatch *b = batch->priv;

    if (!CALL(vkResetFences(vk->handle, 1, &b->fence)) ||
        !CALL(vkResetCommandPool(vk->handle, b->pool, 0)))
        return;
    const int frames = copy_frames(gpu, batch);

    if (begin_commands(gpu, b->commands)) {
        if (b->timestamps)
            vk->api.vkCmdResetQueryPool(b->commands, b->timestamps, 0, GPU_MAX_MARKS);
        record_uploads(vk, b->commands, batch);
        record_work(v, batch);
        barrier(vk, b->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
        b->is_pending = submit_commands(gpu, b->commands, NULL, 0, b->fence);
    }
    /* After a failure, closing must still wait for the copies. */
    if (frames && !b->is_pending)
        b->is_pending = submit_to_queue(gpu, NULL, b->fence);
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
