/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Encodes a source's audio as AAC that starts and ends with its video. Functions return 0, or an
 * exit status after an error message.
 */
#ifndef FOVEA_CLI_PACKAGE_AUDIO_H
#define FOVEA_CLI_PACKAGE_AUDIO_H

#include <libavfilter/avfilter.h>

#include "cli/media/decoder.h"
#include "cli/media/encoder.h"

typedef struct AudioTrack {
    /* Set by audio_choose(): */
    const VideoDecoder *source;
    const AVStream *stream; /* NULL if there is no audio */
    int others;             /* the number of audio streams that are left out */

    Encoder encoder; /* the caller sets its callback */
    AVFilterGraph *graph;
    AVFilterContext *sink;
    AVFrame *frame; /* the next one; empty at the end */
} AudioTrack;

/* `specifier` is an ffmpeg stream specifier, "none", or NULL for the stream that ffmpeg plays. */
int audio_choose(AudioTrack *audio, const VideoDecoder *source, const char *specifier);

/* With `has_jumps`, time stamps after the first are ignored. Call audio_close() in any case. */
int audio_open(AudioTrack *audio, double seconds, int has_jumps);

/* Encodes up to this time. Infinity also flushes the encoder. */
int audio_encode(AudioTrack *audio, double time);

void audio_close(AudioTrack *audio);

#endif
