/* Chooses where a filter works, and gets each frame there. */
#ifndef AVFILTER_FOVEA_COMMON_FRAME_MAPPER_H
#define AVFILTER_FOVEA_COMMON_FRAME_MAPPER_H

#include "device.h"
#include "diagnostics.h"

/* The option `backend`. A word's place, plus BACKEND_AUTO, is its FoveaBackend. */
#define BACKEND_WORDS "auto,cpu,cuda,vulkan,opencl"
#define BACKEND_AUTO  (-1) /* that of the frames */

typedef struct Intake {
    Notes *notes;
    int reads_chroma;
    Device device;
    Download downloads[DEVICE_MAX_INPUTS];
} Intake;

/* A negative index prefers the device that the frames are on. */
int ff_fovea_intake_place(Intake *s, int backend, int index);

/* For libfovea's parameters, once it is placed. */
static inline const FoveaDevice *intake_device(const Intake *intake)
{
    return intake->device.fovea.backend != FOVEA_BACKEND_CPU ? &intake->device.fovea : NULL;
}

/* Replaces a hardware frame by its copy on the host, and says so. */
int ff_fovea_intake_fetch(Intake *s, int input, const AVFrame **frame);

/* Gives the picture of a frame whose format libfovea reads. The frame is fetched if it must be. */
int ff_fovea_intake_take(Intake *s, int input, const AVFrame **frame, FoveaPicture *picture);

void ff_fovea_intake_uninit(Intake *s);

#endif
