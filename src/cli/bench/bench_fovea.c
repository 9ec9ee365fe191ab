/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets the benchmark's frames to libfovea. Every failure is a message, which becomes the reason. */
#include "cli/bench/bench.h"

void runner_keep_error(void *timing, FoveaLogLevel level, const char *message)
{
    if (level == FOVEA_LOG_ERROR)
        snprintf(((Timing *)timing)->reason, REASON_SIZE, "%s", message);
}

FoveaPicture runner_picture(Runner *r, int side, int index)
{
    const AVFrame *frame = r->clip->frames[side][index];
    FoveaPicture picture = frame->hw_frames_ctx
                               ? avfilter_fovea_device_picture(&r->device, side, frame)
                               : avfilter_fovea_picture(frame);

    picture.color = (FoveaColor){ 0 }; /* the peers get no tags either */
    return picture;
}

static int find_frames(Runner *r, Clip *copy)
{
    const Place *place = &r->cell->place;
    FoveaDeviceInfo info;

    if (place->backend == FOVEA_BACKEND_CPU || place->uploads)
        return 1;
    if (fovea_device_describe(place->backend, 0, &info) != FOVEA_OK) {
        snprintf(r->timing->reason, REASON_SIZE, "there is no device: %s", info.fault);
        return 0;
    }
    const int ret = clip_upload(copy, &r->device, r->clip, SIDE_ENCODE + renditions_of(r->cell),
                                place->backend);

    if (ret < 0)
        snprintf(r->timing->reason, REASON_SIZE, "FFmpeg cannot put the frames on the device: %s",
                 av_err2str(ret));
    r->clip = copy;
    return ret >= 0;
}

void time_fovea(const Cell *cell, Timing *timing)
{
    Runner r = { cell, cell->clip,
                 .device.fovea = { FOVEA_DEVICE_INIT, .backend = cell->place.backend },
                 .timing = timing };
    Clip copy = { .count = 0 };

    if (cell->workload->is_lidar)
        time_lidar(&r);
    else if (find_frames(&r, &copy))
        (cell->workload->is_stereo ? time_stereo : time_quality)(&r);
    clip_free(&copy);
    avfilter_fovea_device_uninit(&r.device);
}
