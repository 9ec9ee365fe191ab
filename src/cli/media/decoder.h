/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decodes a file's video with FFmpeg's libraries. Rotation and crop metadata are applied, as in
 * ffmpeg. Times are in seconds from the first frame. Read frames through decoder_range.h.
 */
#ifndef FOVEA_CLI_MEDIA_DECODER_H
#define FOVEA_CLI_MEDIA_DECODER_H

#include <stdatomic.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/fifo.h>

#include "cli/media/autorotate.h"
#include "cli/media/input.h"

/* Identifies a frame at a segment boundary, so that two decoders can be shown to agree on it. */
typedef struct BoundaryFrame {
    int is_set;
    double time;
    uint32_t checksum;
} BoundaryFrame;

/* Statistics of the decoded range. */
typedef struct DecodeStats {
    int64_t frames, bytes, errors;
    double error_time;         /* of the first damaged frame */
    double end_time;           /* where the last frame ends */
    int64_t before, after;     /* frames that were returned, but lie outside the range */
    BoundaryFrame entry, exit; /* the first frames at or after the range's start and end */
} DecodeStats;

typedef struct VideoDecoder {
    /* Set before it is opened: */
    const char *path, *role; /* `role` names the input in messages, as in "photograph" */
    InputOptions options;
    int is_picture; /* only the first picture is wanted, unrotated; `options` is ignored */
    int refuses_damage;
    int threads; /* 0 means one per core */
    /* Optional: this is one of so many encodes of a source of that size, and gets fewer threads. */
    int encode_count, source_pixels;
    AVBufferRef *device; /* hardware to decode on, if possible */

    Input input;
    AVFormatContext *file; /* the input's */
    AVStream *stream;
    AVCodecContext *codec;
    Autorotate autorotate;
    AVPacket *packet;
    AVFrame *first;
    AVRational rate;
    int64_t packets, next_pts;
    int64_t shift; /* added to time stamps, to close discontinuities */
    int lacks_timestamps;
    double time;              /* of the frame that was decoded last */
    atomic_int logged_errors; /* the number that FFmpeg has logged */

    double start, end;
    int reads_past_end; /* while set, there is no limit on frames past the range */
    AVFifo *ahead;      /* frames that are decoded, but not yet returned */
    int has_range;
    DecodeStats decoded;
} VideoDecoder;

/* Unless stated otherwise, these return 0, or an exit status after an error message. */

/* Opens the input, and decodes one frame into `first`. The path needs no escaping. */
int decoder_open(VideoDecoder *decoder);

/* Whether reopening the input gives the same frames. It does not for a pipe or a live stream. */
int decoder_can_reopen(const VideoDecoder *decoder);

/* Fails for an open decoder that cannot be reopened. `user` is as in input_need_reopen(). */
int decoder_need_reopen(const VideoDecoder *decoder, const char *user);

void decoder_close(VideoDecoder *decoder);

static inline double decoder_time(const VideoDecoder *decoder, int64_t pts)
{
    return ((double)pts - (double)decoder->first->pts) * av_q2d(decoder->stream->time_base);
}

static inline int decoder_covers(const VideoDecoder *decoder, double time)
{
    return time >= decoder->start && time < decoder->end;
}

/* Returns the number of damaged frames and packets; or, if none was flagged, of logged errors. */
static inline int64_t decoder_errors(const VideoDecoder *decoder)
{
    return decoder->decoded.errors ? decoder->decoded.errors : decoder->logged_errors;
}

/* ---- Lower-level access, for decoder_range.c and packets.c ---- */

#define DECODER_JUMPS "its time stamps jump, so it can only be read from start to end"

/* Decodes the next frame, whatever the range. At the end, `frame` stays empty. */
int decoder_decode(VideoDecoder *decoder, AVFrame *frame);
/* Opens or reopens the demuxer and the codec, at the start of the video. */
int decoder_rewind(VideoDecoder *decoder);
int decoder_fail(const VideoDecoder *decoder, const char *cause);

#endif
