/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Encodes the frames of one trial, and gives back what a player would show: the encoder's own
 * reconstruction if it offers that, and otherwise a decoder's frames. Functions return 0, or an
 * exit status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_TRIAL_ENCODER_H
#define FOVEA_CLI_LADDER_TRIAL_ENCODER_H

#include <libavformat/avformat.h>

#include "cli/ladder/ladder.h"
#include "cli/media/encoder.h"
#include "cli/package/muxer.h"

/* The frames that an encoder is given, with the gaps between samples closed. */
typedef struct Timeline {
    int count;
    int64_t *ticks;
    int *shots;
    uint8_t *is_key;
    AVRational rate;
} Timeline;

typedef struct TrialEncoder {
    /* Set by the caller: */
    const EncoderSettings *settings;
    const Encoding *encoding;
    const Timeline *timeline;
    int threads;
    const char *path; /* of a file for the packets, as package/muxer.h reads it; or NULL */
    int *bytes;       /* receives the size of each frame */
    int (*on_picture)(void *opaque, AVFrame *picture); /* in the order of display */
    void *opaque;

    Encoder encoder;
    AVCodecContext *decoder;
    AVFormatContext *file;
    AVFrame *input;
    AVFrame *waiting[PACKAGE_MAX_DELAY]; /* reconstructed frames, by number modulo the size */
    AVBufferRef *headers;                /* of the first shot */
    int sent, packets, shown;
    int first, last_key; /* the first frame since the encoder was opened, and its last key frame */
    int delay;
    int status; /* of a failed callback */
} TrialEncoder;

/* Whether the pictures are the encoder's own. Their format is then NV12. */
int trial_encoder_reconstructs(const EncoderSettings *settings);

/* Encodes one frame, to find bad options early. */
int trial_encoder_test(const EncoderSettings *settings, const AVFrame *frame, AVRational rate);

int trial_encoder_write(TrialEncoder *e, const AVFrame *frame);
int trial_encoder_finish(TrialEncoder *e);
void trial_encoder_close(TrialEncoder *e);

#endif
