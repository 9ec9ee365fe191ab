/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/encoder.h"

#include <errno.h>

#include "base/util.h"

static int allocate(Encoder *e, const AVCodec *codec)
{
    if (!codec)
        return AVERROR_ENCODER_NOT_FOUND;
    if (!(e->codec = avcodec_alloc_context3(codec)) || !(e->packet = av_packet_alloc()))
        return AVERROR(ENOMEM);
    return 0;
}

static int copy_hdr_metadata(AVCodecContext *c, const AVFrame *frame)
{
    static const enum AVFrameSideDataType types[] = { AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
                                                      AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
                                                      AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT };
    int ret = 0;

    for (int i = 0; i < COUNT_OF(types) && ret >= 0; i++) {
        const AVFrameSideData *data = av_frame_get_side_data(frame, types[i]);

        if (data)
            ret =
                av_frame_side_data_clone(&c->decoded_side_data, &c->nb_decoded_side_data, data, 0);
    }
    return ret;
}

int encoder_open_video(Encoder *e, const AVCodec *codec, const AVFrame *first, AVRational rate,
                       AVDictionary **options)
{
    int ret = allocate(e, codec);
    AVCodecContext *c = e->codec;

    if (ret < 0 || (ret = copy_hdr_metadata(c, first)) < 0)
        return ret;
    c->width = first->width;
    c->height = first->height;
    c->pix_fmt = first->format;
    c->sample_aspect_ratio = first->sample_aspect_ratio;
    c->colorspace = first->colorspace;
    c->color_range = first->color_range;
    c->color_trc = first->color_trc;
    c->color_primaries = first->color_primaries;
    c->chroma_sample_location = first->chroma_location;
    c->field_order = AV_FIELD_PROGRESSIVE;
    c->framerate = rate;
    c->time_base = av_inv_q(rate);
    c->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return avcodec_open2(c, NULL, options);
}

int encoder_open_audio(Encoder *e, const AVCodec *codec, const AVFrame *first, int64_t bit_rate)
{
    int ret = allocate(e, codec);
    AVCodecContext *c = e->codec;

    if (ret < 0 || (ret = av_channel_layout_copy(&c->ch_layout, &first->ch_layout)) < 0)
        return ret;
    c->sample_fmt = first->format;
    c->sample_rate = first->sample_rate;
    c->time_base = (AVRational){ 1, first->sample_rate };
    c->bit_rate = bit_rate;
    c->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return avcodec_open2(c, NULL, NULL);
}

int encoder_write(const Encoder *e, const AVFrame *frame)
{
    int ret = avcodec_send_frame(e->codec, frame);

    while (ret >= 0 && (ret = avcodec_receive_packet(e->codec, e->packet)) >= 0) {
        ret = e->on_packet(e->opaque, e->packet);
        av_packet_unref(e->packet);
    }
    return ret == AVERROR(EAGAIN) || ret == AVERROR_EOF ? 0 : ret;
}

void encoder_close(Encoder *e)
{
    avcodec_free_context(&e->codec);
    av_packet_free(&e->packet);
}
