/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavfilter/filters.h"

#include "frame_mapper.h"

/* The reference's device comes first. */
int ff_fovea_mapper_select_device(FrameMapper *s, int backend, int index)
{
    const AVFilterContext *ctx = s->diag->ctx;

    for (unsigned i = 0; i < ctx->nb_inputs; i++) {
        AVFilterLink *link = ctx->inputs[(s->diag->reference_input + i) % ctx->nb_inputs];
        const int own = ff_fovea_backend_of(link->format);

        if (own == FOVEA_BACKEND_CPU || (backend != BACKEND_AUTO && backend != own))
            continue;
        if (!ff_filter_link(link)->hw_frames_ctx) {
            av_log(s->diag->ctx, AV_LOG_ERROR, "An input has hardware frames, but no device\n");
            return AVERROR(EINVAL);
        }
        if (index < 0)
            return avfilter_fovea_device_adopt(&s->device, ff_filter_link(link)->hw_frames_ctx);
    }
    s->device.fovea =
        (FoveaDevice){ FOVEA_DEVICE_INIT, .backend = FFMAX(backend, FOVEA_BACKEND_CPU),
                       .index = FFMAX(index, 0) };
    return 0;
}

/* For codes whose only value is the role. */
static void diagnose_input(const FrameMapper *s, int input, FoveaDiagnosticCode code)
{
    DIAGNOSE(s->diag, code, rendition_of_input(s->diag, input), current_frame(s->diag),
             role_of_input(s->diag, input));
}

/* What FFmpeg leaves undone on a device. */
static int check_hardware_frame(FrameMapper *s, int input, const AVFrame *frame)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(ff_fovea_frame_format(frame));
    const AVHWFramesContext *pool = (const AVHWFramesContext *)frame->hw_frames_ctx->data;

    if (frame->width > pool->width || frame->height > pool->height) {
        ff_fovea_log(s->diag, rendition_of_input(s->diag, input), AV_LOG_ERROR,
                     "The %s video has grown to %dx%d, and its hardware frames hold only %dx%d. "
                     "Scale it before hwupload, or give the filter software frames and a backend",
                     role_of_input(s->diag, input), frame->width, frame->height, pool->width,
                     pool->height);
        return AVERROR(EINVAL);
    }
    if (frame->crop_top || frame->crop_bottom || frame->crop_left || frame->crop_right) {
        ff_fovea_log(s->diag, rendition_of_input(s->diag, input), AV_LOG_ERROR,
                     "The %s video has a crop that FFmpeg does not apply to hardware frames. Crop "
                     "it before hwupload, or after hwdownload",
                     role_of_input(s->diag, input));
        return AVERROR(EINVAL);
    }
    if (s->reads_chroma && frame->format == AV_PIX_FMT_CUDA &&
        frame->height % (1 << desc->log2_chroma_h))
        diagnose_input(s, input, FOVEA_DIAGNOSTIC_CUDA_ODD_HEIGHT);
    if (!FOVEA_VULKAN_UPLOADS_ARE_SAFE && frame->format == AV_PIX_FMT_VULKAN)
        diagnose_input(s, input, FOVEA_DIAGNOSTIC_VULKAN_UPLOAD_UNSAFE);
    return 0;
}

static FoveaDiagnosticCode reason_to_copy(const FrameMapper *s, const AVFrame *frame)
{
    if (s->device.fovea.backend == FOVEA_BACKEND_CPU)
        return FOVEA_DIAGNOSTIC_DOWNLOADED;
    if (ff_fovea_device_owns(&s->device, frame))
        return FOVEA_DIAGNOSTIC_DOWNLOADED_TO_CONVERT;
    return FOVEA_DIAGNOSTIC_DOWNLOADED_FROM_OTHER_DEVICE;
}

int ff_fovea_mapper_download(FrameMapper *s, int input, const AVFrame **frame)
{
    const AVFrame *given = *frame;

    if (!given->hw_frames_ctx)
        return 0;
    int ret = check_hardware_frame(s, input, given);

    if (ret < 0)
        return ret;
    ret = ff_fovea_download(&s->downloads[input], frame);
    if (ret < 0)
        ff_fovea_log(s->diag, rendition_of_input(s->diag, input), AV_LOG_ERROR,
                     "Cannot copy the %s video from its device: %s", role_of_input(s->diag, input),
                     av_err2str(ret));
    else
        diagnose_input(s, input, reason_to_copy(s, given));
    return ret;
}

int ff_fovea_mapper_map(FrameMapper *s, int input, const AVFrame **frame, FoveaPicture *picture)
{
    const int stays = (*frame)->hw_frames_ctx && ff_fovea_device_can_read(&s->device, *frame);
    const int ret =
        stays ? check_hardware_frame(s, input, *frame) : ff_fovea_mapper_download(s, input, frame);

    if (ret >= 0)
        *picture = stays ? avfilter_fovea_device_picture(&s->device, input, *frame)
                         : avfilter_fovea_picture(*frame);
    return ret;
}

void ff_fovea_mapper_uninit(FrameMapper *s)
{
    for (int i = 0; i < DEVICE_MAX_INPUTS; i++)
        ff_fovea_download_uninit(&s->downloads[i]);
    avfilter_fovea_device_uninit(&s->device);
}
