/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a ladder knows of each encoder, and the FFmpeg options that it sets. "CRF" stands for any
 * encoder's quality setting. Functions return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_ENCODERS_H
#define FOVEA_CLI_LADDER_ENCODERS_H

#include <libavcodec/avcodec.h>

typedef enum RateCap {
    CAP_NONE,
    CAP_VBV,     /* maxrate, with a buffer of one second */
    CAP_BIT_RATE /* constrained quality, where b is the limit */
} RateCap;

typedef struct CrfScale {
    double min, max, step;
    double best, first, worst; /* a ladder's range, and its first trial */
    double doubling;           /* about this many units double the bit rate */
} CrfScale;

typedef struct EncoderProfile {
    const char *word, *name; /* as in --encoder, and FFmpeg's name */
    const char *quality;     /* the option that takes the CRF */
    CrfScale crf;
    const char *preset_option, *preset;
    const char *options; /* for closed GOPs without key frames at scene cuts */
    RateCap cap;
    int keeps_depth; /* players of this codec accept 10 bits */
    int takes_forced_key_frames;
} EncoderProfile;

typedef struct EncoderSettings {
    EncoderProfile profile;
    const AVCodec *codec;
    const char *preset, *pixel_format;
    AVDictionary *extra; /* from --encoder-options */
    int gop;             /* in frames; 0 leaves key frames to the encoder */
    int is_per_shot;     /* each shot is encoded on its own, and they are joined */
} EncoderSettings;

/* `word`, `preset` and `extra` are the options' values, or NULL. */
int encoder_choose(EncoderSettings *settings, const char *word, const char *preset,
                   const char *extra, int is_hdr);

int encoder_takes_format(const AVCodec *codec, enum AVPixelFormat format);

/* The options that decide the result. `max_rate` is in bits per second, or 0. */
int encoder_options(AVDictionary **options, const EncoderSettings *settings, double crf,
                    int64_t max_rate);

/* Adds the options that limit the threads and silence the library. 0 means one per core. */
int encoder_add_run_options(AVDictionary **options, const EncoderSettings *settings, int threads);

/* Rounds to a CRF that the encoder takes. */
double encoder_round_crf(const EncoderSettings *settings, double crf);

#endif
