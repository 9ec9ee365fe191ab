/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a whole title once, to number its frames and to find its shots and any interlacing. */
#ifndef FOVEA_CLI_TITLE_ANALYSIS_H
#define FOVEA_CLI_TITLE_ANALYSIS_H

#include "cli/common/cache.h"
#include "cli/common/status.h"
#include "cli/title/title.h"

enum {
    MAX_TITLE_FRAMES = 10000000
};

/*
 * Completes an open title. `deinterlace` is 1, 0, or -1 to decide by the pictures. Returns 0, or an
 * exit status after an error message.
 */
int title_analyse(Title *title, int deinterlace, const Cache *cache, Status *status);

#endif
