/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "libavutil/internal.h"
#include "libavutil/version.h"
#if CONFIG_CUDA
#include "libavutil/hwcontext_cuda_internal.h"
#endif
#if CONFIG_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include "libavutil/hwcontext_opencl.h"
#endif
#if CONFIG_VULKAN
#include "libavutil/hwcontext_vulkan.h"
#endif

#include "device.h"

FoveaBackend ff_fovea_backend_of(enum AVPixelFormat format)
{
    if (CONFIG_CUDA && format == AV_PIX_FMT_CUDA)
        return FOVEA_BACKEND_CUDA;
    if (CONFIG_VULKAN && format == AV_PIX_FMT_VULKAN)
        return FOVEA_BACKEND_VULKAN;
    return CONFIG_OPENCL && format == AV_PIX_FMT_OPENCL ? FOVEA_BACKEND_OPENCL : FOVEA_BACKEND_CPU;
}

/* ---- Vulkan ---- */

#if CONFIG_VULKAN

static AVHWFramesContext *find_pool(const Device *device, const void *frame)
{
    int input = 0;

    while (input + 1 < DEVICE_MAX_INPUTS && device->borrowed[input].frame != frame)
        input++;
    return device->borrowed[input].pool;
}

static int acquire_frame(void *device, const void *frame, FoveaVulkanImage *images)
{
    AVHWFramesContext *pool = find_pool(device, frame);
    AVVkFrame *f = (AVVkFrame *)frame;
    int count = 0;

    ((AVVulkanFramesContext *)pool->hwctx)->lock_frame(pool, f);
    for (; count < FOVEA_MAX_VULKAN_IMAGES && f->img[count]; count++)
        images[count] = (FoveaVulkanImage){ f->img[count], f->sem[count], f->sem_value[count],
                                            f->layout[count] };
    return count;
}

static void release_frame(void *device, const void *frame, const FoveaVulkanImage *images)
{
    AVHWFramesContext *pool = find_pool(device, frame);
    AVVkFrame *f = (AVVkFrame *)frame;

    for (int i = 0; images && i < FOVEA_MAX_VULKAN_IMAGES && f->img[i]; i++) {
        f->sem_value[i] = images[i].value;
        f->layout[i] = images[i].layout;
        f->access[i] = VK_ACCESS_TRANSFER_READ_BIT;
    }
    ((AVVulkanFramesContext *)pool->hwctx)->unlock_frame(pool, f);
}

/* FFmpeg 9 deprecates queue locking, but needs it unless the driver synchronises its queues. */
static void lock_queue(void *opaque, int locked)
{
#if !defined(FF_API_VULKAN_SYNC_QUEUES) || FF_API_VULKAN_SYNC_QUEUES
    const Device *device = opaque;
    AVHWDeviceContext *context = (AVHWDeviceContext *)device->context->data;
    const AVVulkanDeviceContext *vk = context->hwctx;

    FF_DISABLE_DEPRECATION_WARNINGS;
    (locked ? vk->lock_queue : vk->unlock_queue)(context, device->vulkan.queue_family, 0);
    FF_ENABLE_DEPRECATION_WARNINGS;
#endif
}

static void describe_vulkan(Device *device, const AVVulkanDeviceContext *vk)
{
    int family = 0;

    while (family + 1 < vk->nb_qf && !(vk->qf[family].flags & VK_QUEUE_COMPUTE_BIT))
        family++;
    device->vulkan = (FoveaVulkan){
        FOVEA_VULKAN_INIT,
        .instance = vk->inst,
        .get_instance_proc_addr = (void (*)(void))vk->get_proc_addr,
        .features = &vk->device_features,
        .queue_family = vk->qf[family].idx,
        .opaque = device,
        .lock_queue = lock_queue,
        .acquire = acquire_frame,
        .release = release_frame,
    };
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(60, 32, 100)
    device->vulkan.queue_flags = vk->queue_flags;
#endif
    device->fovea.vulkan = &device->vulkan;
}

#endif

/* ---- All back ends ---- */

static FoveaDevice describe_device(const AVHWFramesContext *pool)
{
    av_unused const void *hw = pool->device_ctx->hwctx;
    FoveaDevice d = { FOVEA_DEVICE_INIT, .backend = ff_fovea_backend_of(pool->format) };

#if CONFIG_CUDA
    if (d.backend == FOVEA_BACKEND_CUDA) {
        d.context = ((const AVCUDADeviceContext *)hw)->cuda_ctx;
        d.stream = ((const AVCUDADeviceContext *)hw)->stream;
    }
#endif
#if CONFIG_VULKAN
    if (d.backend == FOVEA_BACKEND_VULKAN) {
        d.context = ((const AVVulkanDeviceContext *)hw)->act_dev;
        d.physical = ((const AVVulkanDeviceContext *)hw)->phys_dev;
    }
#endif
#if CONFIG_OPENCL
    if (d.backend == FOVEA_BACKEND_OPENCL) {
        d.context = ((const AVOpenCLDeviceContext *)hw)->context;
        d.physical = ((const AVOpenCLDeviceContext *)hw)->device_id;
    }
#endif
    return d;
}

int avfilter_fovea_device_adopt(Device *device, const AVBufferRef *pool_ref)
{
    const AVHWFramesContext *pool = (const AVHWFramesContext *)pool_ref->data;

    device->fovea = describe_device(pool);
#if CONFIG_VULKAN
    if (device->fovea.backend == FOVEA_BACKEND_VULKAN)
        describe_vulkan(device, pool->device_ctx->hwctx);
#endif
    return av_buffer_replace(&device->context, pool->device_ref);
}

int ff_fovea_device_owns(const Device *device, const AVFrame *frame)
{
    const FoveaDevice other =
        describe_device((const AVHWFramesContext *)frame->hw_frames_ctx->data);

    return other.context && other.context == device->fovea.context &&
           other.stream == device->fovea.stream;
}

int ff_fovea_device_can_read(const Device *device, const AVFrame *frame)
{
    const enum AVPixelFormat format = ff_fovea_frame_format(frame);

    return ff_fovea_device_owns(device, frame) && ff_fovea_supports_format(format) &&
           !avfilter_fovea_is_rgb(format);
}

int ff_fovea_lacks_chroma_edge(const AVFrame *frame)
{
#if CONFIG_VULKAN
    const AVHWFramesContext *pool = (const AVHWFramesContext *)frame->hw_frames_ctx->data;
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(pool->sw_format);

    if (frame->format == AV_PIX_FMT_VULKAN && av_pix_fmt_count_planes(pool->sw_format) > 1 &&
        !((const AVVkFrame *)frame->data[0])->img[1])
        return pool->width % (1 << desc->log2_chroma_w) ||
               pool->height % (1 << desc->log2_chroma_h);
#endif
    return 0;
}

FoveaPicture avfilter_fovea_device_picture(Device *device, int input, const AVFrame *frame)
{
    FoveaPicture picture = avfilter_fovea_picture(frame);
    const FoveaRect visible = avfilter_fovea_visible_area(frame);

    device->borrowed[input].frame = frame->data[0];
    device->borrowed[input].pool = (AVHWFramesContext *)frame->hw_frames_ctx->data;
    picture.is_on_device = 1;
    fovea_picture_crop(&picture, &visible);
    return picture;
}

void avfilter_fovea_device_uninit(Device *device)
{
    av_buffer_unref(&device->context);
}
