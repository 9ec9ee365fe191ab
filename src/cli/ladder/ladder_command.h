/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds the ffmpeg command that encodes a rung. */
#ifndef FOVEA_CLI_LADDER_LADDER_COMMAND_H
#define FOVEA_CLI_LADDER_LADDER_COMMAND_H

#include <libavutil/bprint.h>

#include "cli/ladder/ladder.h"
#include "cli/media/decoder.h"

/*
 * Sets `input_arguments` from an open decoder of the source. Returns 0, or an exit status after an
 * error message.
 */
int ladder_describe_input(Ladder *ladder, const VideoDecoder *source);

/* Initialises `line` with the ffmpeg command for a trial, quoted for a POSIX shell. */
void ladder_command(AVBPrint *line, const Ladder *ladder, const Trial *trial);

/* The filter that makes an encode of this size from the source. */
Text ladder_scale_filter(const Ladder *ladder, Size size);

#endif
