/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of `fovea ladder`, which all its steps share. */
#ifndef FOVEA_CLI_LADDER_LADDER_H
#define FOVEA_CLI_LADDER_LADDER_H

#include "cli/common/curves.h"
#include "cli/common/size.h"
#include "cli/common/text.h"
#include "cli/compare/encode.h"
#include "cli/media/input.h"

enum {
    MAX_SIZES = 16,
    MAX_CRFS = 16,
    MAX_RUNGS = 16,
    DEFAULT_CRFS = 5
};

#define TARGET_TOLERANCE 0.5 /* the largest accepted distance of a score from its target */

typedef struct Encoder {
    const char *word, *name, *preset; /* as in --encoder; FFmpeg's name; the default preset */
    double crfs[DEFAULT_CRFS];
    double min_crf, max_crf, crf_step;
    double loss_per_crf; /* the typical growth of log(101 - VMAF) per unit of CRF */
    int keeps_depth;     /* players of this codec accept 10 bits */
} Encoder;

typedef struct Trial {
    Size size;
    double crf;
    double kbps, score, p1;
    json_t *means;
} Trial;

typedef struct Ladder {
    const char *source, *preset, *pixel_format;
    const char *matrix;    /* for a source in RGB, or else NULL */
    InputOptions options;  /* of the source */
    char *input_arguments; /* ffmpeg's arguments for the source, quoted; av_free() it */
    const char *metrics, *model;
    const Encoder *encoder;
    int threads, samples;
    double sample_seconds;

    Trial trials[MAX_POINTS];
    int count;
    Text scored_model;     /* as "default" or "auto" was resolved */
    int64_t frames;        /* in a trial */
    EncodeResult warnings; /* only its notes and diagnostics are used */
} Ladder;

#endif
