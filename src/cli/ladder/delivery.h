/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes a ladder's rungs into a checked package. Functions return 0, LADDER_WAITS, or an exit
 * status after an error message.
 */
#ifndef FOVEA_CLI_LADDER_DELIVERY_H
#define FOVEA_CLI_LADDER_DELIVERY_H

#include "cli/compare/comparison.h"
#include "cli/ladder/ladder.h"
#include "cli/package/audio.h"

/* Encodes the whole title for each rung, and again for those that miss their scores. */
int delivery_encode(Ladder *ladder);

/* Writes the segments and the manifests. */
int delivery_mux(Ladder *ladder, AudioTrack *audio, const char *folder);

/*
 * Reads the package as `fovea compare` does, into a zeroed comparison that the caller frees. It
 * fails for a package that is not what was encoded.
 */
int delivery_check(Ladder *ladder, const char *folder, Comparison *c);

#endif
