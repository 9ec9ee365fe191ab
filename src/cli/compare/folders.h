/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea compare` for two folders, whose videos are matched by name. */
#ifndef FOVEA_CLI_COMPARE_FOLDERS_H
#define FOVEA_CLI_COMPARE_FOLDERS_H

#include "cli/compare/comparison.h"
#include "cli/compare/destinations.h"

/*
 * `base` holds the settings, and its first encode holds the input options for all encodes. `paths`
 * are the folders of sources and of encodes. Returns the command's exit status.
 */
int compare_folders(const Comparison *base, char *const *paths, Destinations *to);

#endif
