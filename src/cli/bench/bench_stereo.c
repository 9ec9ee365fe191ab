/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Times the stereo matcher, from two pictures to a map of floats. The score is the mean disparity.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "cli/bench/bench_fovea.h"
#include "cli/bench/cell.h"
#include "cli/bench/timed_run.h"
#include "cli/bench/workload.h"
#include "cli/common/size.h"

/* Returns the mean disparity, which is 0 if nothing is matched. */
static double match_frame(TimedRun *run, FoveaStereo *stereo, int index,
                          const FoveaStereoDrawing *drawing)
{
    const FoveaPicture left = timed_run_picture(run, SIDE_SOURCE, index),
                       right = timed_run_picture(run, SIDE_ENCODE, index);
    const FoveaStereoMeasures *measures = NULL;

    if (fovea_stereo_match(stereo, &left, &right, &measures) < 0 ||
        fovea_stereo_draw(stereo, drawing) < 0)
        return 0;
    return measures->valid > 0 ? measures->disparity.mean : 0;
}

/* An untimed first pair loads the kernels and makes the system map the memory. */
static void time_frames(TimedRun *run, FoveaStereo *stereo, const FoveaStereoDrawing *drawing)
{
    const char *device = fovea_stereo_info(stereo)->device;
    const int count = run->clip->count;
    int done = 0;

    snprintf(run->timing->device, sizeof(run->timing->device), "%s", device ? device : "");
    match_frame(run, stereo, 0, drawing);
    const double start = bench_now_ms();

    for (; !run->timing->reason[0] &&
           (done < count || (device && bench_now_ms() - start < MIN_GPU_MS));
         done++) {
        const double mean = match_frame(run, stereo, done % count, drawing);

        run->timing->score += done < count ? mean / count : 0;
    }
    run->timing->ms = (bench_now_ms() - start) / MAX(done, 1);
}

void time_stereo(TimedRun *run)
{
    const Size size = run->clip->size;
    const FoveaStereoParams params = {
        FOVEA_STEREO_PARAMS_INIT,
        .width = size.width,
        .height = size.height,
        .disparities = run->cell->disparities,
        .preset = run->cell->workload->preset,
        .threads = run->cell->threads,
        .cpu = run->cell->place.level,
        .device = &run->device.fovea,
        .log = timing_log_callback,
        .log_opaque = run->timing,
    };
    FoveaStereoDrawing drawing = { FOVEA_STEREO_DRAWING_INIT,
                                   .stride = size.width * (ptrdiff_t)sizeof(float) };
    FoveaStereo *stereo = NULL;

    if (fovea_stereo_open(&stereo, &params) < 0)
        return;
    drawing.data = calloc(size.height, drawing.stride);
    if (drawing.data)
        time_frames(run, stereo, &drawing);
    else
        timing_log_callback(run->timing, FOVEA_LOG_ERROR, "out of memory");
    free(drawing.data);
    fovea_stereo_close(&stereo);
}
