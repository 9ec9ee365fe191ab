/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_files.h"

#include <errno.h>

#include <libavcodec/avcodec.h>
#include <libavfilter/fovea/api/converter.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>

#include "base/util.h"
#include "cli/common/text.h"

enum {
    FRAME_RATE = 25,
    SOURCE_CRF = 14,
    RENDITION_CRF = 23,
    FULL_HEIGHT = 1080,
};

/* For a source of FULL_HEIGHT rows. */
static const int rung_heights[BENCH_RUNGS] = { 1080, 720, 540, 432, 360 };

typedef struct Writer {
    AVCodecContext *encoder;
    AVFormatContext *file;
    AVPacket *packet;
    Converter converter;
} Writer;

static int open_writer(Writer *w, FILE *file, const FrameFormat *format, int crf)
{
    const AVCodec *codec = avcodec_find_encoder_by_name("libx264");
    AVStream *stream = NULL;
    int ret = 0;

    if (!codec)
        return AVERROR_ENCODER_NOT_FOUND;
    if (!(w->encoder = avcodec_alloc_context3(codec)) || !(w->packet = av_packet_alloc()))
        return AVERROR(ENOMEM);
    w->encoder->width = format->width;
    w->encoder->height = format->height;
    w->encoder->pix_fmt = format->format;
    w->encoder->time_base = (AVRational){ 1, FRAME_RATE };
    w->encoder->framerate = (AVRational){ FRAME_RATE, 1 };
    w->encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    w->encoder->thread_count = 1; /* so that the files are the same on any machine */
    if ((ret = av_opt_set(w->encoder->priv_data, "preset", "veryfast", 0)) < 0 ||
        (ret = av_opt_set_double(w->encoder->priv_data, "crf", crf, 0)) < 0 ||
        (ret = avcodec_open2(w->encoder, NULL, NULL)) < 0 ||
        (ret = avformat_alloc_output_context2(&w->file, NULL, "matroska", NULL)) < 0)
        return ret;
    if (!(stream = avformat_new_stream(w->file, NULL)))
        return AVERROR(ENOMEM);
    stream->avg_frame_rate = w->encoder->framerate;
    if ((ret = avcodec_parameters_from_context(stream->codecpar, w->encoder)) < 0 ||
        (ret = avio_open(&w->file->pb, text_format("/dev/fd/%d", fileno(file)).text,
                         AVIO_FLAG_WRITE)) < 0)
        return ret;
    return avformat_write_header(w->file, NULL);
}

/* A NULL frame flushes the encoder and finishes the file. */
static int write_frame(const Writer *w, const AVFrame *frame)
{
    int ret = avcodec_send_frame(w->encoder, frame);

    while (ret >= 0 && (ret = avcodec_receive_packet(w->encoder, w->packet)) >= 0) {
        w->packet->duration = 1;
        av_packet_rescale_ts(w->packet, w->encoder->time_base, w->file->streams[0]->time_base);
        ret = av_interleaved_write_frame(w->file, w->packet);
    }
    if (ret == AVERROR_EOF)
        return av_write_trailer(w->file);
    return ret == AVERROR(EAGAIN) ? 0 : ret;
}

static int encode_file(FILE *file, const Clip *clip, int height, int crf)
{
    AVFrame *const *frames = clip->frames[SIDE_SOURCE];
    const FrameFormat from = { clip->size.width, clip->size.height, frames[0]->format,
                               AVCOL_SPC_BT709, AVCOL_RANGE_MPEG };
    FrameFormat to = from;
    Writer w = { .encoder = NULL };

    to.width = ALIGN_UP(from.width * height / FULL_HEIGHT, 2);
    to.height = ALIGN_UP(from.height * height / FULL_HEIGHT, 2);
    int ret = open_writer(&w, file, &to, crf);

    for (int i = 0; i < clip->count && ret >= 0; i++) {
        if ((ret = avfilter_fovea_convert(&w.converter, frames[i], &from, &to, "bicubic", 1)) < 0)
            break;
        w.converter.output->pts = i;
        w.converter.output->pict_type = AV_PICTURE_TYPE_NONE;
        ret = write_frame(&w, w.converter.output);
    }
    if (ret >= 0)
        ret = write_frame(&w, NULL);
    if (w.file)
        avio_closep(&w.file->pb);
    avformat_free_context(w.file);
    avcodec_free_context(&w.encoder);
    av_packet_free(&w.packet);
    avfilter_fovea_converter_uninit(&w.converter);
    return ret;
}

int clip_encode_files(Clip *clip)
{
    for (int i = 0; i < COUNT_OF(clip->files); i++) {
        if (clip->files[i])
            continue;
        FILE *file = tmpfile();

        if (!file)
            return AVERROR(errno);
        const int ret = i == SIDE_SOURCE
                            ? encode_file(file, clip, FULL_HEIGHT, SOURCE_CRF)
                            : encode_file(file, clip, rung_heights[i - SIDE_ENCODE], RENDITION_CRF);
        if (ret < 0) {
            fclose(file);
            return ret;
        }
        clip->files[i] = file;
    }
    return 0;
}
