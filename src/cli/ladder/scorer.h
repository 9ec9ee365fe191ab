/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Scores several trials' pictures against the source's as they are made, with one quality filter.
 * Functions return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_SCORER_H
#define FOVEA_CLI_LADDER_SCORER_H

#include <libavfilter/avfilter.h>

#include "cli/ladder/ladder.h"

/* Input `count` is the source. */
typedef struct Scorer {
    AVFilterGraph *graph;
    AVFilterContext *filter, *inputs[FOVEA_MAX_RENDITIONS + 1], *outputs[FOVEA_MAX_RENDITIONS];
    int64_t frames[FOVEA_MAX_RENDITIONS + 1];
    AVFrame *frame;
    int count;
} Scorer;

/* `firsts` shows the format of each input. Call scorer_close() in any case. */
int scorer_open(Scorer *scorer, const Ladder *ladder, int subsample, const AVFrame *const *firsts,
                int count);

/* Queues an input's next picture. NULL ends the input. */
int scorer_add(Scorer *scorer, int input, const AVFrame *picture);

/* Scores as much as the queued pictures allow. */
int scorer_run(Scorer *scorer);

/* After the inputs have ended and been run, sets `result` and adds its warnings. */
int scorer_result(const Scorer *scorer, int input, EncodeResult *result);

void scorer_close(Scorer *scorer);

#endif
