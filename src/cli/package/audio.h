/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Encodes a source's audio as AAC that starts and ends with its video. Functions return 0, or an
 * exit status after an error message.
 */
#ifndef FOVEA_CLI_PACKAGE_AUDIO_H
#define FOVEA_CLI_PACKAGE_AUDIO_H

#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>

#include "cli/media/decoder.h"
#include "cli/media/encoder.h"
#include "cli/media/input.h"

typedef struct AudioTrack {
    /* Set by audio_choose(): */
    const VideoDecoder *source;
    const AVStream *stream; /* NULL if there is no audio */
    int others;             /* the number of audio streams that are left out */

    /* Optional: what the video's decoder has added to its time stamps, between their jumps. */
    const double *shifts;
    int shift_count;

    Encoder encoder;    /* the caller sets its callback */
    int errors;         /* packets that could not be decoded */
    int drops_channels; /* it has channels of unknown meaning, of which the first two are used */

    Input input;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *decoded, *converted, *output;
    SwrContext *resampler;
    AVAudioFifo *queue;
    double origin; /* the time stamp of the video's start, in seconds */
    double shift;
    int64_t queued, encoded, length; /* in samples from that start */
    int64_t silence, surplus;        /* samples to add or to drop before `converted` */
} AudioTrack;

/* `specifier` is an ffmpeg stream specifier, "none", or NULL for the stream that ffmpeg plays. */
int audio_choose(AudioTrack *audio, const VideoDecoder *source, const char *specifier);

/* Decodes a first frame, and opens the encoder. Call audio_close() in any case. */
int audio_open(AudioTrack *audio, double seconds);

/* Encodes up to this time. Infinity also flushes the encoder. */
int audio_encode(AudioTrack *audio, double time);

void audio_close(AudioTrack *audio);

#endif
