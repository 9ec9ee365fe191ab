/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds the rungs of a ladder, or the CRFs for a target. Each round of trials is chosen from the
 * curves so far. Functions return 0, LADDER_WAITS, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_SEARCH_H
#define FOVEA_CLI_LADDER_SEARCH_H

#include "cli/ladder/ladder.h"

/* Sets the rungs. */
int search_rungs(Ladder *ladder);

/* Runs trials, estimates them, and reports those that are new. */
int search_try(Ladder *ladder, const Coverage *coverage, const Encoding *encodings, int count,
               int needs_packets, Trial **trials);

#endif
