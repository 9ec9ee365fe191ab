/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Chooses the samples of a long title. The title is cut into stretches of whole GOPs. Two quick
 * pilot encodes measure how hard each is to encode, and similar stretches form a stratum, for which
 * one is the sample.
 */
#ifndef FOVEA_CLI_LADDER_SAMPLES_H
#define FOVEA_CLI_LADDER_SAMPLES_H

#include "cli/ladder/ladder.h"

enum {
    PILOTS = 2 /* a large and good encode, and a small and poor one */
};

typedef struct Stretch {
    Span span;
    double frames, seconds; /* of the title that it stands for */
    double scores[PILOTS], log_rates[PILOTS];
    int stratum;
} Stretch;

typedef struct Sampling {
    Stretch *stretches; /* those that the pilots covered, in order */
    int count;
    double share;      /* of the title that they are */
    int *samples;      /* each stratum's stretch. Strata are in the order of their samples. */
    Coverage coverage; /* has a span for each stratum */
} Sampling;

/*
 * Sets `searched` and `sampling`. `count` is 0 for the whole title, or -1 for as many samples as
 * the title needs. Returns 0, LADDER_WAITS, or an exit status after an error message.
 */
int samples_choose(Ladder *ladder, int count, double seconds);

#endif
