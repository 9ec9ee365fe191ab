/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * `fovea compare --jobs`: scores segments side by side, each in a process with its own decoders.
 * One decoder keeps only one of a GPU's decoding engines busy.
 */
#ifndef FOVEA_CLI_COMPARE_JOBS_H
#define FOVEA_CLI_COMPARE_JOBS_H

#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"

enum {
    MAX_JOBS = 64
};

/*
 * Scores `c->segments` segments, and writes the merged results to the open destinations. No device
 * may have been opened yet. Returns an exit status.
 */
int jobs_compare(Comparison *c, Destinations *to);

#endif
