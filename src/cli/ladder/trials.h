/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Gets trials: from the cache where they are finished, and otherwise by encoding. Functions return
 * 0, LADDER_WAITS, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_TRIALS_H
#define FOVEA_CLI_LADDER_TRIALS_H

#include "cli/ladder/ladder.h"

/* Sets `whole`, the coverage of all frames. With --per-shot, its parts are runs of shots. */
int trials_cover_title(Ladder *ladder);

/*
 * Sets the trials' results for each frame. They last as long as the ladder. With `needs_packets`,
 * the encodes are in files afterwards, and all are made in one pass whatever memory that takes.
 */
int trials_run(Ladder *ladder, const Coverage *coverage, const Encoding *encodings, int count,
               int needs_packets, Trial **trials);

static inline int coverage_parts(const Coverage *coverage)
{
    return (coverage->count + coverage->spans_per_part - 1) / coverage->spans_per_part;
}

/* The file with the packets of one part of the whole title. */
Path trial_packets_path(const Ladder *ladder, const Trial *trial, int part);

/* The usual rate cap for a size in bits per second, or 0. */
int64_t ladder_rate_cap(const Ladder *ladder, Size size);

#endif
