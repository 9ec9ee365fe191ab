/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "libavutil/hwcontext.h"

#include "av_utils.h"
#include "download.h"

static int transfer(Download *download, const AVFrame *frame)
{
    ff_fovea_download_uninit(download);
    download->input = av_frame_clone(frame);
    download->output = av_frame_alloc();
    if (!download->input || !download->output)
        return AVERROR(ENOMEM);
    download->output->format = ff_fovea_frame_format(frame);
    int ret;

    if ((ret = av_hwframe_transfer_data(download->output, frame, 0)) < 0 ||
        (ret = av_frame_copy_props(download->output, frame)) < 0)
        return ret;
    return av_frame_apply_cropping(download->output, AV_FRAME_CROP_UNALIGNED);
}

/* `input` holds a reference to its buffers, so equal pointers mean the same pixels. */
static int has_frame(const Download *download, const AVFrame *frame)
{
    if (!download->input || download->input->data[0] != frame->data[0])
        return 0;
    const FoveaRect held = avfilter_fovea_visible_area(download->input),
                    wanted = avfilter_fovea_visible_area(frame);

    return !memcmp(&held, &wanted, sizeof(held));
}

int ff_fovea_download(Download *download, const AVFrame **frame)
{
    if (!(*frame)->hw_frames_ctx)
        return 0;
    if (!has_frame(download, *frame)) {
        const int ret = transfer(download, *frame);

        if (ret < 0) {
            ff_fovea_download_uninit(download);
            return ret;
        }
    }
    *frame = download->output;
    return 0;
}

void ff_fovea_download_uninit(Download *download)
{
    av_frame_free(&download->input);
    av_frame_free(&download->output);
}
