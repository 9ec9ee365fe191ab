/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For libavcodec, which tools/add-filters.sh has include this. */
#ifndef AVFILTER_FOVEA_HOOKS_ENCODER_H
#define AVFILTER_FOVEA_HOOKS_ENCODER_H

#include "libavcodec/avcodec.h"
#include "libavutil/opt.h"

/*
 * The maps of a scene can differ in size, and encoders read each frame at the first one's. Those
 * of single pictures that keep nothing of that size are told the new one. Others get an error.
 */
static inline int ff_fovea_follow_size(AVCodecContext *avctx, const AVFrame *frame)
{
    const enum AVCodecID id = avctx->codec_id;
    int64_t compression = 0;

    if (!frame || (frame->width == avctx->width && frame->height == avctx->height) ||
        id == AV_CODEC_ID_WRAPPED_AVFRAME || id == AV_CODEC_ID_RAWVIDEO ||
        !(av_dict_get(frame->metadata, "lavfi.mvdepth.valid", NULL, 0) ||
          av_dict_get(frame->metadata, "lavfi.stereodepth.valid", NULL, 0)))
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
