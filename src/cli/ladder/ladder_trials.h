/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes and scores trial encodes. Their files are unlinked at once, so none can be left behind. */
#ifndef FOVEA_CLI_LADDER_LADDER_TRIALS_H
#define FOVEA_CLI_LADDER_LADDER_TRIALS_H

#include "cli/common/size.h"
#include "cli/ladder/ladder.h"

/*
 * Encodes the samples at one size and `count` CRFs from a single decode, and adds the trials to the
 * ladder. Returns 0, or an exit status after an error message.
 */
int ladder_try(Ladder *ladder, Size size, const double *crfs, int count);

#endif
