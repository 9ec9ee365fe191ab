/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes an encoder's packets to a file of their own. Functions return 0 or an AVERROR. */
#ifndef FOVEA_CLI_MEDIA_MUXER_H
#define FOVEA_CLI_MEDIA_MUXER_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

/* `options` are the muxer's, as in "key=value:key=value". Call muxer_close() in any case. */
int muxer_open(AVFormatContext **file, const char *path, const char *format, const char *options,
               const AVCodecContext *codec);

/* Takes a packet with time stamps in `time_base`. */
int muxer_write(AVFormatContext *file, AVPacket *packet, AVRational time_base);

int muxer_finish(AVFormatContext *file);
void muxer_close(AVFormatContext **file);

#endif
