/* Hardware frames: lends their device and their pixels to libfovea, or copies them to the host. */
#ifndef AVFILTER_FOVEA_COMMON_DEVICE_H
#define AVFILTER_FOVEA_COMMON_DEVICE_H

#include "libavutil/hwcontext.h"

#include "av_utils.h"

#define DEVICE_MAX_INPUTS (1 + FOVEA_MAX_RENDITIONS)

/* It starts as zeros, which is the CPU, and must not move. */
typedef struct Device {
    FoveaDevice fovea;
    FoveaVulkan vulkan;
    AVBufferRef *context; /* the frames' AVHWDeviceContext; NULL if libfovea opens the device */
    struct {
        const void *frame;
        AVHWFramesContext *pool;
    } borrowed[DEVICE_MAX_INPUTS]; /* each input's latest, for Vulkan's callbacks */
} Device;

/* The CPU for a format whose frames libfovea cannot read where they are. */
FoveaBackend ff_fovea_backend_of(enum AVPixelFormat format);

/* Takes the device of a pool of frames, which has such a format. */
int ff_fovea_device_adopt(Device *device, const AVBufferRef *pool);

/* Whether a hardware frame is on this device, and whether libfovea can read it there. */
int ff_fovea_device_has(const Device *device, const AVFrame *frame);
int ff_fovea_device_reads(const Device *device, const AVFrame *frame);

/* Of a frame that it reads. It must be pushed before that input's next. */
FoveaPicture ff_fovea_device_picture(Device *device, int input, const AVFrame *frame);

void ff_fovea_device_uninit(Device *device);

typedef struct Download {
    AVFrame *input, *output; /* the latest: a frame that is held is copied once */
} Download;

/* Replaces a hardware frame by its copy on the host, which lasts until the next call. */
int ff_fovea_download(Download *download, const AVFrame **frame);
void ff_fovea_download_uninit(Download *download);

#endif
