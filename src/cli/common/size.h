/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture size in pixels. */
#ifndef FOVEA_CLI_COMMON_SIZE_H
#define FOVEA_CLI_COMMON_SIZE_H

typedef struct Size {
    int width, height;
} Size;

#endif
