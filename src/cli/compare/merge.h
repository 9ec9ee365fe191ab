/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins segment files into the result of a single pass. */
#ifndef FOVEA_CLI_COMPARE_MERGE_H
#define FOVEA_CLI_COMPARE_MERGE_H

#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"

/*
 * Writes the results, after opening the destinations if `opens_destinations` is set. `c` has at
 * most the settings that replace the stored ones, and is freed. Returns an exit status.
 */
int merge_segments(Comparison *c, Destinations *to, char **paths, int count,
                   int opens_destinations);

#endif
