/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/muxer.h"

#include <errno.h>

#include "cli/common/text.h"

int muxer_open(AVFormatContext **file, const char *path, const char *format, const char *options,
               const AVCodecContext *codec)
{
    AVDictionary *parsed = NULL;
    int ret = avformat_alloc_output_context2(file, NULL, format, NULL);

    if (ret < 0)
        return ret;
    AVStream *stream = avformat_new_stream(*file, NULL);

    if (!stream)
        return AVERROR(ENOMEM);
    stream->time_base = codec->time_base;
    stream->avg_frame_rate = codec->framerate;
    stream->sample_aspect_ratio = codec->sample_aspect_ratio;
    if ((ret = avcodec_parameters_from_context(stream->codecpar, codec)) >= 0 &&
        (ret = avio_open(&(*file)->pb, text_format("file:%s", path).text, AVIO_FLAG_WRITE)) >= 0 &&
        (ret = av_dict_parse_string(&parsed, options, "=", ":", 0)) >= 0)
        ret = avformat_write_header(*file, &parsed);
    av_dict_free(&parsed);
    return FFMIN(ret, 0);
}

int muxer_write(AVFormatContext *file, AVPacket *packet, AVRational time_base)
{
    av_packet_rescale_ts(packet, time_base, file->streams[0]->time_base);
    return av_interleaved_write_frame(file, packet);
}

int muxer_finish(AVFormatContext *file)
{
    const int ret = av_write_trailer(file);

    return ret < 0 ? ret : avio_closep(&file->pb);
}

void muxer_close(AVFormatContext **file)
{
    if (*file)
        avio_closep(&(*file)->pb);
    avformat_free_context(*file);
    *file = NULL;
}
