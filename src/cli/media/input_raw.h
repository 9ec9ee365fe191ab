/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The format of raw video, from the options or from a name such as crowd_1920x1080_50fps.yuv. */
#ifndef FOVEA_CLI_MEDIA_INPUT_RAW_H
#define FOVEA_CLI_MEDIA_INPUT_RAW_H

#include "cli/media/input.h"

typedef struct RawFormat {
    int width, height; /* 0 if unknown */
    enum AVPixelFormat pixel_format;
    AVRational rate; /* 0/0 if unknown */
} RawFormat;

/* The options override the name. They must have passed input_check(). */
RawFormat raw_format_of(const char *path, const InputOptions *options);

#endif
