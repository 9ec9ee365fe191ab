/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the frames of a Y4M or raw YUV file, which may be a pipe. */
#ifndef FOVEA_COMPAT_VMAF_INPUT_H
#define FOVEA_COMPAT_VMAF_INPUT_H

#include <stdio.h>

#include "base/log.h"
#include "compat/pictures.h"

#define Y4M_SIGNATURE "YUV4MPEG2 "

typedef struct Input {
    const char *path;
    const Log *log;
    FILE *file;
    PictureFormat format;
    int is_y4m;
    unsigned frames; /* read so far */
    /* The start of a raw file, which was read in search of the signature. */
    char head[sizeof(Y4M_SIGNATURE) - 1];
    size_t head_size, head_used;
} Input;

/* `raw` is the format from the command line, or zeros. Close the input even after a failure. */
int input_open(Input *input, const char *path, PictureFormat raw, const Log *log);

/*
 * Reads a frame into a picture of the input's format, or of a higher depth, to which the samples
 * are shifted. Returns FOVEA_OK, FOVEA_END or an error.
 */
int input_read(Input *input, VmafPicture *picture);

void input_close(Input *input);

#endif
