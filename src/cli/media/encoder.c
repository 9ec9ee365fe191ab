/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/encoder.h"

#include <errno.h>

#include <libavutil/opt.h>

int encoder_alloc(VideoEncoder *e, const char *name)
{
    const AVCodec *codec = avcodec_find_encoder_by_name(name);

    if (!codec)
        return AVERROR_ENCODER_NOT_FOUND;
    if (!(e->codec = avcodec_alloc_context3(codec)) || !(e->packet = av_packet_alloc()))
        return AVERROR(ENOMEM);
    return 0;
}

static int open_file(VideoEncoder *e, const char *path)
{
    int ret = avformat_alloc_output_context2(&e->file, NULL, "matroska", NULL);
    if (ret < 0)
        return ret;
    AVStream *stream = avformat_new_stream(e->file, NULL);

    if (!stream)
        return AVERROR(ENOMEM);
    stream->avg_frame_rate = e->codec->framerate;
    stream->sample_aspect_ratio = e->codec->sample_aspect_ratio;
    if ((ret = avcodec_parameters_from_context(stream->codecpar, e->codec)) < 0 ||
        (ret = avio_open(&e->file->pb, path, AVIO_FLAG_WRITE)) < 0)
        return ret;
    return avformat_write_header(e->file, NULL);
}

int encoder_open(VideoEncoder *e, const char *path, const char *preset, double crf)
{
    AVCodecContext *c = e->codec;
    int ret = 0;

    c->time_base = av_inv_q(c->framerate);
    c->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    av_opt_set(c->priv_data, "x265-params", "log-level=none", 0);
    if ((ret = av_opt_set(c->priv_data, "preset", preset, 0)) < 0 ||
        (ret = av_opt_set_double(c->priv_data, "crf", crf, 0)) < 0 ||
        (ret = avcodec_open2(c, NULL, NULL)) < 0)
        return ret;
    return open_file(e, path);
}

int encoder_write(const VideoEncoder *e, const AVFrame *frame)
{
    int ret = avcodec_send_frame(e->codec, frame);

    while (ret >= 0 && (ret = avcodec_receive_packet(e->codec, e->packet)) >= 0) {
        e->packet->duration = 1;
        av_packet_rescale_ts(e->packet, e->codec->time_base, e->file->streams[0]->time_base);
        ret = av_interleaved_write_frame(e->file, e->packet);
    }
    if (ret == AVERROR_EOF)
        return av_write_trailer(e->file);
    return ret == AVERROR(EAGAIN) ? 0 : ret;
}

void encoder_close(VideoEncoder *e)
{
    if (e->file)
        avio_closep(&e->file->pb);
    avformat_free_context(e->file);
    e->file = NULL;
    avcodec_free_context(&e->codec);
    av_packet_free(&e->packet);
}
