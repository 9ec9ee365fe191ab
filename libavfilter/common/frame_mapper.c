/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "libavfilter/filters.h"

#include "frame_mapper.h"

/* If the inputs are on different devices, the reference's is preferred. */
int ff_fovea_mapper_select_device(FrameMapper *s, int backend, int index)
{
    const AVFilterContext *ctx = s->diag->ctx;

    for (unsigned i = 0; i < ctx->nb_inputs; i++) {
        AVFilterLink *link = ctx->inputs[(s->diag->reference_input + i) % ctx->nb_inputs];
        const int link_backend = ff_fovea_backend_of(link->format);

        if (link_backend == FOVEA_BACKEND_CPU ||
            (backend != BACKEND_AUTO && backend != link_backend))
            continue;
        if (!ff_filter_link(link)->hw_frames_ctx)
            return REJECT(s->diag->ctx, "An input has hardware frames, but no device\n");
        if (index < 0)
            return avfilter_fovea_device_adopt(&s->device, ff_filter_link(link)->hw_frames_ctx);
    }
    s->device.fovea =
        (FoveaDevice){ FOVEA_DEVICE_INIT, .backend = FFMAX(backend, FOVEA_BACKEND_CPU),
                       .index = FFMAX(index, 0) };
    return 0;
}

/* Adds a diagnostic whose only value is the input's role. */
static void diagnose_input(const FrameMapper *s, int input, FoveaDiagnosticCode code)
{
    DIAGNOSE(s->diag, code, rendition_of_input(s->diag, input), current_frame(s->diag),
             role_of_input(s->diag, input));
}

/* Returns why FFmpeg may have damaged a hardware frame, or NULL. */
static const char *find_damage(const FrameMapper *s, const AVFrame *frame)
{
    const AVPixFmtDescriptor *desc = av_pix_fmt_desc_get(ff_fovea_frame_format(frame));

    if (!FOVEA_VULKAN_UPLOADS_ARE_SAFE && frame->format == AV_PIX_FMT_VULKAN)
        return "Vulkan frames, which FFmpeg 7 can corrupt";
    if (s->reads_chroma && frame->format == AV_PIX_FMT_CUDA &&
        frame->height % (1 << desc->log2_chroma_h))
        return "CUDA frames of odd height, whose last row of chroma FFmpeg does not copy";
    if (s->reads_chroma && ff_fovea_lacks_chroma_edge(frame))
        return "multiplane Vulkan frames of odd size, which have no room for the edge of their "
               "chroma";
    return NULL;
}

static int has_unforeseen_crop(const AVFilterLink *link, const AVFrame *frame)
{
    const FoveaRect got = avfilter_fovea_visible_area(frame),
                    expected = ff_fovea_visible_size(link);

    return (frame->crop_top || frame->crop_bottom || frame->crop_left || frame->crop_right) &&
           (got.width != expected.width || got.height != expected.height);
}

/* Checks for the cases that FFmpeg does not handle in hardware frames. */
static int check_hardware_frame(FrameMapper *s, int input, const AVFrame *frame)
{
    const char *damage = find_damage(s, frame);
    const AVHWFramesContext *pool = (const AVHWFramesContext *)frame->hw_frames_ctx->data;

    if (frame->width > pool->width || frame->height > pool->height) {
        ff_fovea_log(s->diag, rendition_of_input(s->diag, input), AV_LOG_ERROR,
                     "The %s video has grown to %dx%d, and its hardware frames hold only %dx%d. "
                     "Scale it before hwupload, or give the filter software frames and a backend",
                     role_of_input(s->diag, input), frame->width, frame->height, pool->width,
                     pool->height);
        return AVERROR(EINVAL);
    }
    if (!s->takes_any_crop && has_unforeseen_crop(s->diag->ctx->inputs[input], frame)) {
        ff_fovea_log(
            s->diag, rendition_of_input(s->diag, input), AV_LOG_ERROR,
            "The %s video has hardware frames with a crop that is not from a crop filter, which "
            "this filter cannot apply. Use software frames, and set the backend",
            role_of_input(s->diag, input));
        return AVERROR(EINVAL);
    }
    if (damage) {
        ff_fovea_log(s->diag, rendition_of_input(s->diag, input), AV_LOG_ERROR,
                     "The %s video has %s. Use software frames, and set the backend to %s",
                     role_of_input(s->diag, input), damage, av_get_pix_fmt_name(frame->format));
        return AVERROR(EINVAL);
    }
    return 0;
}

static FoveaDiagnosticCode download_reason(const FrameMapper *s, const AVFrame *frame)
{
    if (s->device.fovea.backend == FOVEA_BACKEND_CPU)
        return FOVEA_DIAGNOSTIC_DOWNLOADED;
    if (ff_fovea_device_owns(&s->device, frame))
        return FOVEA_DIAGNOSTIC_DOWNLOADED_TO_CONVERT;
    return FOVEA_DIAGNOSTIC_DOWNLOADED_FROM_OTHER_DEVICE;
}

int ff_fovea_mapper_download(FrameMapper *s, int input, const AVFrame **frame)
{
    const AVFrame *hw_frame = *frame;
    int ret;

    if (!hw_frame->hw_frames_ctx)
        return 0;
    if ((ret = check_hardware_frame(s, input, hw_frame)) < 0)
        return ret;
    if ((ret = ff_fovea_download(&s->downloads[input], frame)) < 0) {
        ff_fovea_log(s->diag, rendition_of_input(s->diag, input), AV_LOG_ERROR,
                     "Cannot download the %s video from its device: %s",
                     role_of_input(s->diag, input), av_err2str(ret));
        return ret;
    }
    diagnose_input(s, input, download_reason(s, hw_frame));
    return 0;
}

int ff_fovea_mapper_map(FrameMapper *s, int input, const AVFrame **frame, FoveaPicture *picture)
{
    int ret;

    if ((*frame)->hw_frames_ctx && ff_fovea_device_can_read(&s->device, *frame)) {
        if ((ret = check_hardware_frame(s, input, *frame)) < 0)
            return ret;
        *picture = avfilter_fovea_device_picture(&s->device, input, *frame);
        return 0;
    }
    if ((ret = ff_fovea_mapper_download(s, input, frame)) < 0)
        return ret;
    *picture = avfilter_fovea_picture(*frame);
    return 0;
}

void ff_fovea_mapper_uninit(FrameMapper *s)
{
    for (int i = 0; i < DEVICE_MAX_INPUTS; i++)
        ff_fovea_download_uninit(&s->downloads[i]);
    avfilter_fovea_device_uninit(&s->device);
}
