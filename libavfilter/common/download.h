/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies hardware frames to system memory. */
#ifndef AVFILTER_FOVEA_COMMON_DOWNLOAD_H
#define AVFILTER_FOVEA_COMMON_DOWNLOAD_H

#include "libavutil/frame.h"

typedef struct Download {
    AVFrame *input, *output; /* the latest frame, so that a held frame is downloaded once */
} Download;

/* Replaces a hardware frame by a copy in system memory, which is valid until the next call. */
int ff_fovea_download(Download *download, const AVFrame **frame);

void ff_fovea_download_uninit(Download *download);

#endif
