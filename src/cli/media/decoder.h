/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The frames of a file's video, through FFmpeg's libraries: decoding (reader.c), and a range or
 * samples of them (decoder_range.c). Frames are rotated and cropped as in ffmpeg. Times are seconds
 * from the first frame.
 */
#ifndef FOVEA_CLI_MEDIA_DECODER_H
#define FOVEA_CLI_MEDIA_DECODER_H

#include <stdatomic.h>

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/fifo.h>

#include "cli/media/autorotate.h"
#include "cli/media/input.h"

/* By which two readers can tell that they have met the same frame. */
typedef struct Mark {
    int is_set;
    double time;
    uint32_t checksum;
} Mark;

/* Of the range. */
typedef struct DecodeStats {
    int64_t frames, bytes, errors;
    double error_time;     /* of the first damaged frame */
    double end_time;       /* of the latest frame */
    int64_t before, after; /* frames that were given out, but are not in the range */
    Mark entry, exit;      /* the first frames from its start and from its end on */
} DecodeStats;

typedef struct VideoDecoder {
    /* Set before it is opened: */
    const char *path, *role; /* the latter is for messages, as in "photograph" */
    InputOptions options;
    int is_picture; /* a plain file whose first picture is wanted as stored; it has no options */
    int refuses_damage;
    int threads;         /* 0 means one for each core */
    AVBufferRef *device; /* decodes there if it can */

    Input input;
    AVFormatContext *file; /* the input's */
    AVStream *stream;
    AVCodecContext *decoder;
    Autorotate autorotate;
    AVPacket *packet;
    AVFrame *first;
    AVRational rate;
    int64_t packets, next_pts, shift;
    int lacks_timestamps;
    double time;              /* of the latest frame */
    atomic_int logged_errors; /* that FFmpeg has logged */

    double start, end;
    int reads_on;  /* while it is set, frames past the range are given without limit */
    AVFifo *ahead; /* frames to be given out next */
    int has_range, samples, sample;
    int64_t sampled_pts;
    double sample_seconds, duration;
    DecodeStats decoded;
} VideoDecoder;

/* Unless one says otherwise, these return 0, or an exit status after a message. */

/* The name needs no escaping. It decodes `first`, which stays. */
int decoder_open(VideoDecoder *reader);

/* Whether opening its input again gives the same frames: not so for a pipe or a live stream. */
int decoder_can_reopen(const VideoDecoder *reader);

/* Refuses an open reader for which that is not so. `user` is as in input_need_reopen(). */
int decoder_need_reopen(const VideoDecoder *reader, const char *user);

void decoder_close(VideoDecoder *reader);

static inline double decoder_time(const VideoDecoder *reader, int64_t pts)
{
    return ((double)pts - (double)reader->first->pts) * av_q2d(reader->stream->time_base);
}

static inline int decoder_covers(const VideoDecoder *reader, double time)
{
    return time >= reader->start && time < reader->end;
}

/* Frames and packets that were damaged; or if none was marked so, the errors that were logged. */
static inline int64_t decoder_errors(const VideoDecoder *reader)
{
    return reader->decoded.errors ? reader->decoded.errors : reader->logged_errors;
}

/* ---- For decoder_range.c ---- */

#define DECODER_JUMPS "its time stamps jump, so it can be taken only whole"

int decoder_decode(VideoDecoder *reader, AVFrame *frame);
int decoder_rewind(VideoDecoder *reader);
int decoder_fail(const VideoDecoder *reader, const char *cause);

#endif
