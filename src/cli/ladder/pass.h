/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One pass over a part of the title: it is read once, scaled once for each size, and encoded and
 * scored for several trials. Functions return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_PASS_H
#define FOVEA_CLI_LADDER_PASS_H

#include "cli/ladder/ladder.h"

typedef struct PassEncode {
    const Encoding *encoding;
    const char *path; /* for the packets, or NULL */
    /*
     * The result, which the caller frees. It has "scores", "vmafs" and "bytes" for each frame, the
     * weighted "sums" of all series and their "weight", the "delay", the "model" and "warnings".
     */
    json_t *record;
} PassEncode;

/* `part` is a coverage of its own. At most FOVEA_MAX_RENDITIONS encodes. */
int pass_run(Ladder *ladder, const Coverage *part, PassEncode *encodes, int count);

/* Fails for a size that the encoder does not take with its options, or that cannot be scored. */
int pass_test(Ladder *ladder, Size size);

#endif
