/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/bench/timed_run.h"

#include <stdio.h>

#include "cli/bench/cell.h"

void timing_log_callback(void *timing, FoveaLogLevel level, const char *message)
{
    if (level == FOVEA_LOG_ERROR)
        snprintf(((Timing *)timing)->reason, REASON_SIZE, "%s", message);
}

FoveaPicture timed_run_picture(TimedRun *run, int side, int index)
{
    const AVFrame *frame = run->clip->frames[side][index];
    FoveaPicture picture = frame->hw_frames_ctx
                               ? avfilter_fovea_device_picture(&run->device, side, frame)
                               : avfilter_fovea_picture(frame);

    /* The peers do not get the video's own tags either. */
    picture.color =
        (FoveaColor){ .transfer = run->cell->workload->clip == CLIP_HDR ? AVCOL_TRC_SMPTE2084 : 0 };
    return picture;
}
