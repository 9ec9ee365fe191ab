/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The hook in libavcodec/encode.c. It is inline, since libavcodec cannot link to libavfilter. */
#ifndef AVFILTER_FOVEA_HOOKS_ENCODER_H
#define AVFILTER_FOVEA_HOOKS_ENCODER_H

#include "libavcodec/avcodec.h"
#include "libavutil/opt.h"

static inline int ff_fovea_is_map(const AVFrame *frame)
{
    static const char *const keys[] = { "lavfi.mvdepth.valid", "lavfi.stereodepth.valid",
                                        "lavfi.monodepth.valid", "lavfi.densematch.valid",
                                        "lavfi.matte.coverage" };

    for (size_t i = 0; i < FF_ARRAY_ELEMS(keys); i++)
        if (av_dict_get(frame->metadata, keys[i], NULL, 0))
            return 1;
    return 0;
}

/*
 * Depth maps can differ in size, but an encoder reads every frame at the size of the first. Updates
 * the size of an image encoder that has no state depending on it, and fails for other encoders.
 */
static inline int ff_fovea_follow_size(AVCodecContext *avctx, const AVFrame *frame)
{
    const enum AVCodecID id = avctx->codec_id;
    int64_t compression = 0;

    if (!frame || (frame->width == avctx->width && frame->height == avctx->height) ||
        id == AV_CODEC_ID_WRAPPED_AVFRAME || id == AV_CODEC_ID_RAWVIDEO || !ff_fovea_is_map(frame))
        return 0;
    if (id == AV_CODEC_ID_EXR)
        av_opt_get_int(avctx->priv_data, "compression", 0, &compression);
    if (compression || (id != AV_CODEC_ID_EXR && id != AV_CODEC_ID_PFM && id != AV_CODEC_ID_PNG &&
                        id != AV_CODEC_ID_PGM)) {
        av_log(avctx, AV_LOG_ERROR,
               "A map of %dx%d follows one of %dx%d. Only PFM, PNG, PGM and uncompressed EXR files "
               "can differ in size\n",
               frame->width, frame->height, avctx->width, avctx->height);
        return AVERROR(EINVAL);
    }
    avctx->width = frame->width;
    avctx->height = frame->height;
    return 0;
}

#endif
