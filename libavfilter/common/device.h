/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests whether libfovea can read a hardware frame in place, and downloads those that it cannot. */
#ifndef AVFILTER_FOVEA_COMMON_DEVICE_H
#define AVFILTER_FOVEA_COMMON_DEVICE_H

#include "../api/device.h"
#include "av_utils.h"

/* The back end that reads frames of this format in place, or else FOVEA_BACKEND_CPU. */
FoveaBackend ff_fovea_backend_of(enum AVPixelFormat format);

/* Whether a hardware frame is on this device, and whether libfovea can read it there. */
int ff_fovea_device_owns(const Device *device, const AVFrame *frame);
int ff_fovea_device_can_read(const Device *device, const AVFrame *frame);

typedef struct Download {
    AVFrame *input, *output; /* the latest frame, so that a held frame is downloaded once */
} Download;

/* Replaces a hardware frame by a copy in system memory, which is valid until the next call. */
int ff_fovea_download(Download *download, const AVFrame **frame);
void ff_fovea_download_uninit(Download *download);

#endif
