/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests whether libfovea can read a hardware frame in place. */
#ifndef AVFILTER_FOVEA_COMMON_DEVICE_H
#define AVFILTER_FOVEA_COMMON_DEVICE_H

#include "../api/device.h"
#include "av_utils.h"

/* The back end that reads frames of this format in place, or else FOVEA_BACKEND_CPU. */
FoveaBackend ff_fovea_backend_of(enum AVPixelFormat format);

/* Whether a hardware frame is on this device. */
int ff_fovea_device_owns(const Device *device, const AVFrame *frame);

/* Whether a hardware frame is on this device, in a format that libfovea can read there. */
int ff_fovea_device_can_read(const Device *device, const AVFrame *frame);

/* Whether a hardware frame is one Vulkan image whose size is not a multiple of its subsampling. */
int ff_fovea_lacks_chroma_edge(const AVFrame *frame);

#endif
