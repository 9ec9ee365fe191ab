/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selects the device that a filter computes on, and maps or downloads frames for it. */
#ifndef AVFILTER_FOVEA_COMMON_FRAME_MAPPER_H
#define AVFILTER_FOVEA_COMMON_FRAME_MAPPER_H

#include "device.h"
#include "diagnostics.h"
#include "download.h"

/* The values of the option `backend`. A name's index plus BACKEND_AUTO is its FoveaBackend. */
#define BACKEND_NAMES "auto,cpu,cuda,vulkan,opencl"
#define BACKEND_AUTO  (-1) /* the back end of the input frames */

typedef struct FrameMapper {
    Diagnostics *diag;
    int reads_chroma;
    int takes_any_crop; /* not if an output's size must be known before the first frame */
    Device device;
    Download downloads[DEVICE_MAX_INPUTS];
} FrameMapper;

/* Selects the device. A negative index prefers the device that the input frames are on. */
int ff_fovea_mapper_select_device(FrameMapper *s, int backend, int index);

/* The selected device for libfovea's parameters, or NULL for the CPU. */
static inline const FoveaDevice *mapper_device(const FrameMapper *mapper)
{
    return mapper->device.fovea.backend != FOVEA_BACKEND_CPU ? &mapper->device.fovea : NULL;
}

/* Replaces a hardware frame by a copy in system memory, and adds a diagnostic about it. */
int ff_fovea_mapper_download(FrameMapper *s, int input, const AVFrame **frame);

/* Maps a frame in a supported format to a picture. Downloads it if it cannot be read in place. */
int ff_fovea_mapper_map(FrameMapper *s, int input, const AVFrame **frame, FoveaPicture *picture);

void ff_fovea_mapper_uninit(FrameMapper *s);

#endif
