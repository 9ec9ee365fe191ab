/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Records a batch into Vulkan command buffers, and submits them. */
#include "gpu/vulkan.h"

int fovea_vulkan_allocate_commands(Gpu *gpu, const VulkanBatch *b, VkCommandBuffer *commands)
{
    const VulkanDevice *vk = gpu->priv;
    const VkCommandBufferAllocateInfo info = { TYPED(COMMAND_BUFFER_ALLOCATE_INFO),
                                               .commandPool = b->pool, .commandBufferCount = 1 };

    return CALL(vkAllocateCommandBuffers(vk->handle, &info, commands));
}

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
        if ((!b->frame_copies[count] &&
             !fovea_vulkan_allocate_commands(gpu, b, &b->frame_copies[count])) ||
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

void fovea_vulkan_submit(Gpu *gpu, Batch *batch)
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
