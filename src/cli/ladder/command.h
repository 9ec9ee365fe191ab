/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the ffmpeg command that encodes a rung. */
#ifndef FOVEA_CLI_LADDER_COMMAND_H
#define FOVEA_CLI_LADDER_COMMAND_H

#include "cli/ladder/ladder.h"

/* Returns it quoted for a POSIX shell, or NULL if memory ran out. Free it with av_free(). */
char *ladder_command(const Ladder *ladder, const Encoding *encoding);

#endif
