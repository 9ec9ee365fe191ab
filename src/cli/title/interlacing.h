/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells from a title's pictures and flags whether it needs a deinterlacer. */
#ifndef FOVEA_CLI_TITLE_INTERLACING_H
#define FOVEA_CLI_TITLE_INTERLACING_H

#include "cli/media/filter_chain.h"

typedef struct InterlaceCheck {
    FilterChain idet;
    int examined, progressive, repeats;
    int combed[2]; /* with the top field first, and the bottom field */
} InterlaceCheck;

/* Takes each frame in turn, and examines some. Returns 0 or an AVERROR. */
int interlace_check_add(InterlaceCheck *check, int number, const AVFrame *frame, int threads);

typedef struct Deinterlacer {
    const char *filters;
    AVRational speed; /* the factor by which it changes the frame rate */
} Deinterlacer;

#define NO_DEINTERLACER ((Deinterlacer){ "", { 1, 1 } })

/* `flags` are those of the first frame. With `is_forced`, the result always has filters. */
Deinterlacer interlace_check_result(const InterlaceCheck *check, int flags, AVRational rate,
                                    int is_forced);

#endif
