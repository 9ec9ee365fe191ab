/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each shot of each rung a CRF of its own, so that no shot scores far below the rung. */
#ifndef FOVEA_CLI_LADDER_PER_SHOT_H
#define FOVEA_CLI_LADDER_PER_SHOT_H

#include "cli/ladder/ladder.h"

/*
 * Replaces the rungs' trials by such encodes of the whole title. Returns 0, LADDER_WAITS, or an
 * exit status after an error message.
 */
int per_shot_refine(Ladder *ladder);

#endif
