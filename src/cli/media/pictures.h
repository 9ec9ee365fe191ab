/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures from files and to files, through FFmpeg's libraries. Errors are AVERRORs. */
#ifndef FOVEA_CLI_MEDIA_PICTURES_H
#define FOVEA_CLI_MEDIA_PICTURES_H

#include <stdio.h>

#include <libavfilter/avfilter.h>

/* With a file, the description starts with a movie filter. The name needs no escaping. */
int cli_build_graph(AVFilterGraph *graph, const char *description, const char *file);

/* As gray or RGB, and as it is stored: not turned upright. It returns an exit status, after a
 * message. */
int cli_read_photo(AVFrame *frame, const char *path);

/* Bytes of R, G and B: as JPEG if the name says so, and otherwise as PNG. */
int cli_write_picture(FILE *file, const char *name, const uint8_t *rgb, int width, int height);

/* A JPEG that is as fine as fits in `most` bytes. `bytes` starts as NULL, and is the caller's to
 * free. */
int cli_make_thumbnail(char **bytes, size_t *size, const AVFrame *frame, int width, int height,
                       size_t maximum);

#endif
