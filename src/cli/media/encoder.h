/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encodes frames into a Matroska file. Functions return 0 or an AVERROR. */
#ifndef FOVEA_CLI_MEDIA_ENCODER_H
#define FOVEA_CLI_MEDIA_ENCODER_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

typedef struct VideoEncoder {
    AVCodecContext *codec;
    AVFormatContext *file;
    AVPacket *packet;
} VideoEncoder;

/* The caller then sets at least the size, pixel format and frame rate of `e->codec`. */
int encoder_alloc(VideoEncoder *e, const char *name);

int encoder_open(VideoEncoder *e, const char *path, const char *preset, double crf);

/* Time stamps count frames. A NULL frame flushes the encoder and finishes the file. */
int encoder_write(const VideoEncoder *e, const AVFrame *frame);

void encoder_close(VideoEncoder *e);

#endif
