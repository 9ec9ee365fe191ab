/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds a leader or a trimmed start that is too long for the filter's search, by reading the files
 * again.
 */
#ifndef FOVEA_CLI_COMPARE_OFFSET_SEARCH_H
#define FOVEA_CLI_COMPARE_OFFSET_SEARCH_H

#include "cli/compare/comparison.h"

/*
 * Sets `offset` for the PairingHints of encode `index`, or to 0 if none is found. The comparison's
 * decoders must be open. Returns 0, or an exit status after an error message.
 */
int comparison_find_offset(const Comparison *c, int index, double *offset);

#endif
