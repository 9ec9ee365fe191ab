/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets libfovea read hardware frames in place, on their own device. */
#ifndef AVFILTER_FOVEA_API_DEVICE_H
#define AVFILTER_FOVEA_API_DEVICE_H

#include <fovea/fovea.h>

#include "libavutil/hwcontext.h"

#define DEVICE_MAX_INPUTS (1 + FOVEA_MAX_RENDITIONS)

/* A zeroed Device selects the CPU. Do not copy or move it after use. */
typedef struct Device {
    FoveaDevice fovea;
    FoveaVulkan vulkan;
    AVBufferRef *context; /* the frames' AVHWDeviceContext; NULL if libfovea opens the device */
    struct {
        const void *frame;
        AVHWFramesContext *pool;
    } borrowed[DEVICE_MAX_INPUTS]; /* each input's latest frame, for Vulkan's callbacks */
} Device;

/* Selects the device of an AVHWFramesContext of CUDA, Vulkan or OpenCL frames. */
int avfilter_fovea_device_adopt(Device *device, const AVBufferRef *pool);

/* Describes a frame on this device. Push the picture before mapping the same input's next frame. */
FoveaPicture avfilter_fovea_device_picture(Device *device, int input, const AVFrame *frame);

void avfilter_fovea_device_uninit(Device *device);

#endif
