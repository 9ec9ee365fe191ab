/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of `fovea ladder`. They return 0, or an exit status after a message. */
#ifndef FOVEA_CLI_LADDER_LADDER_H
#define FOVEA_CLI_LADDER_LADDER_H

#include <libavutil/bprint.h>

#include "cli/common/curves.h"
#include "cli/common/size.h"
#include "cli/compare/encode.h"
#include "cli/media/decoder.h"
#include "cli/media/input.h"

enum {
    MAX_SIZES = 16,
    MAX_CRFS = 16,
    MAX_RUNGS = 16,
    USUAL_CRFS = 5
};

#define NEAR_ENOUGH 0.5 /* of a score to its target */

typedef struct Encoder {
    const char *word, *name, *preset; /* ours, and FFmpeg's */
    double crfs[USUAL_CRFS];
    double min_crf, max_crf, crf_step;
    double fall;     /* of the logarithm of VMAF's distance from its top, for a unit of CRF */
    int keeps_depth; /* its players take ten bits */
} Encoder;

typedef struct Trial {
    Size size;
    double crf;
    double kbps, score, low;
    json_t *means;
} Trial;

typedef struct Ladder {
    const char *source, *preset, *pixel_format;
    InputOptions options;  /* of the source */
    char *input_arguments; /* ffmpeg's for the source's stream, quoted; av_free() it */
    const char *metrics, *model;
    const Encoder *encoder;
    int threads, samples;
    double sample_seconds;

    Trial trials[MAX_POINTS];
    int count;
    int64_t frames;    /* in a trial */
    EncodeResult said; /* only its warnings */
} Ladder;

/* ---- ladder_command.c ---- */

/* Sets `input_arguments` from an open reader of the source. */
int ladder_describe_input(Ladder *ladder, const VideoDecoder *source);

/* Initialises `line` with a rung's ffmpeg command, for a POSIX shell. */
void ladder_command(AVBPrint *line, const Ladder *ladder, const Trial *rung);

/* ---- ladder_trials.c ---- */

/* Encodes the samples at one size and at these CRFs, from one decoding, and adds them as trials. */
int ladder_try(Ladder *ladder, Size size, const double *crfs, int count);

/* ---- ladder_search.c ---- */

/* Makes trials at a size until one is near enough, and gives the nearest. */
int ladder_find(Ladder *ladder, Size size, double target, int max_trials, const Trial **found);

/* Of all trials, or of those of one size. Returns how many points it has. */
int ladder_hull(const Ladder *ladder, const Size *only, RatePoint *points);

typedef struct RungPlan {
    double floor, ceiling;
    int wanted, count;
    const Trial *rungs[MAX_RUNGS];
} RungPlan;

/*
 * At even steps of quality, each at the size that needs the least rate for it. Every size needs
 * trials.
 */
int ladder_find_rungs(Ladder *ladder, const Size *sizes, int size_count, RungPlan *plan);

#endif
