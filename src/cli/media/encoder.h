/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one of FFmpeg's encoders. Functions return 0 or an AVERROR. */
#ifndef FOVEA_CLI_MEDIA_ENCODER_H
#define FOVEA_CLI_MEDIA_ENCODER_H

#include <libavcodec/avcodec.h>

typedef struct Encoder {
    /* Set by the caller. It may take the packet's data. */
    int (*on_packet)(void *opaque, AVPacket *packet);
    void *opaque;

    AVCodecContext *codec;
    AVPacket *packet;
} Encoder;

/*
 * Takes the format, the colour tags and the static HDR metadata from `first`. Time stamps count
 * frames at `rate`. As with avcodec_open2(), `options` is left with those that were not found.
 */
int encoder_open_video(Encoder *e, const AVCodec *codec, const AVFrame *first, AVRational rate,
                       AVDictionary **options);

/* Time stamps count samples. */
int encoder_open_audio(Encoder *e, const AVCodec *codec, const AVFrame *first, int64_t bit_rate);

/* A NULL frame flushes the encoder. */
int encoder_write(const Encoder *e, const AVFrame *frame);

void encoder_close(Encoder *e);

#endif
