/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses where a filter works, and gets each frame there. */
#ifndef AVFILTER_FOVEA_COMMON_FRAME_MAPPER_H
#define AVFILTER_FOVEA_COMMON_FRAME_MAPPER_H

#include "device.h"
#include "diagnostics.h"

/* The option `backend`. A word's place, plus BACKEND_AUTO, is its FoveaBackend. */
#define BACKEND_NAMES "auto,cpu,cuda,vulkan,opencl"
#define BACKEND_AUTO  (-1) /* that of the frames */

typedef struct FrameMapper {
    Diagnostics *diag;
    int reads_chroma;
    Device device;
    Download downloads[DEVICE_MAX_INPUTS];
} FrameMapper;

/* A negative index prefers the device that the frames are on. */
int ff_fovea_mapper_select_device(FrameMapper *s, int backend, int index);

/* For libfovea's parameters, once it is placed. */
static inline const FoveaDevice *mapper_device(const FrameMapper *mapper)
{
    return mapper->device.fovea.backend != FOVEA_BACKEND_CPU ? &mapper->device.fovea : NULL;
}

/* Replaces a hardware frame by its copy on the host, and says so. */
int ff_fovea_mapper_download(FrameMapper *s, int input, const AVFrame **frame);

/* Gives the picture of a frame whose format libfovea reads. The frame is fetched if it must be. */
int ff_fovea_mapper_map(FrameMapper *s, int input, const AVFrame **frame, FoveaPicture *picture);

void ff_fovea_mapper_uninit(FrameMapper *s);

#endif
