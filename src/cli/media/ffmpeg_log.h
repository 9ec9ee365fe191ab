/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Captures the messages of FFmpeg's libraries, to count decoding errors and to explain failures. */
#ifndef FOVEA_CLI_MEDIA_FFMPEG_LOG_H
#define FOVEA_CLI_MEDIA_FFMPEG_LOG_H

#include "cli/common/text.h"

/*
 * Stops FFmpeg from printing. If the `opaque` of an AVFormatContext or AVCodecContext is set, it
 * must point to an atomic_int, which counts the errors that the context logs.
 */
void ffmpeg_log_capture(void);

/*
 * Returns the first other error that was logged, or else the text of the AVERROR `error`. Clears
 * the log.
 */
Text ffmpeg_error_text(int error);

int ffmpeg_log_has_error(void);
void ffmpeg_log_clear(void);

#endif
