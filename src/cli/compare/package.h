/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* HLS and DASH packages: lists their video variants, and checks their segments. */
#ifndef FOVEA_CLI_COMPARE_PACKAGE_H
#define FOVEA_CLI_COMPARE_PACKAGE_H

#include "cli/compare/comparison.h"
#include "cli/compare/encode.h"

/*
 * Adds each video variant of a package as an encode, with the diagnostics of its checks. Any other
 * video is added as one encode. Returns 0, or an exit status after an error message.
 */
int comparison_add_package(Comparison *c, const Video *video);

#endif
