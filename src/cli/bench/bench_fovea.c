/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/bench_fovea.h"

#include <stdio.h>

#include "cli/bench/bench_clip.h"
#include "cli/bench/cell.h"
#include "cli/bench/timed_run.h"
#include "cli/bench/workload.h"

/*
 * Uploads the clip into `copy` if the GPU is to hold the frames. Returns whether the run can go on.
 */
static int place_frames(TimedRun *run, Clip *copy)
{
    const Place *place = &run->cell->place;
    FoveaDeviceInfo info;

    if (place->backend == FOVEA_BACKEND_CPU || place->uploads)
        return 1;
    if (fovea_device_describe(place->backend, 0, &info) != FOVEA_OK) {
        snprintf(run->timing->reason, REASON_SIZE, "there is no device: %s", info.fault);
        return 0;
    }
    const int ret = clip_upload(copy, &run->device, run->clip,
                                SIDE_ENCODE + renditions_of(run->cell), place->backend, info.name);

    if (ret < 0)
        snprintf(run->timing->reason, REASON_SIZE, "FFmpeg cannot put the frames on the device: %s",
                 av_err2str(ret));
    run->clip = copy;
    return ret >= 0;
}

/* A GPU gets renditions of real sizes, and scales them. Returns whether the run can go on. */
static int size_rungs(TimedRun *run, Clip *copy)
{
    if (run->cell->place.backend == FOVEA_BACKEND_CPU || !run->cell->workload->is_ladder)
        return 1;
    const int ret = clip_scale_rungs(copy, run->clip);

    if (ret < 0)
        snprintf(run->timing->reason, REASON_SIZE, "FFmpeg cannot scale the frames: %s",
                 av_err2str(ret));
    run->clip = copy;
    return ret >= 0;
}

void time_fovea(const Cell *cell, Timing *timing)
{
    TimedRun run = { cell, cell->clip,
                     .device.fovea = { FOVEA_DEVICE_INIT, .backend = cell->place.backend },
                     .timing = timing };
    Clip scaled = { .count = 0 }, copy = { .count = 0 };

    if (cell->workload->is_command)
        time_compare(cell, timing);
    else if (cell->workload->is_lidar)
        time_lidar(&run);
    else if (size_rungs(&run, &scaled) && place_frames(&run, &copy))
        (cell->workload->is_stereo ? time_stereo : time_quality)(&run);
    clip_free(&scaled);
    clip_free(&copy);
    avfilter_fovea_device_uninit(&run.device);
}
