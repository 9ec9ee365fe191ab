/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One timed run of libfovea on a cell. A failure becomes the `reason` of its Timing. */
#ifndef FOVEA_CLI_BENCH_TIMED_RUN_H
#define FOVEA_CLI_BENCH_TIMED_RUN_H

#include "cli/bench/bench_clip.h"
#include "cli/bench/cell.h"

/* The shortest run on a GPU, which would otherwise finish a clip before reaching full speed. */
#define MIN_GPU_MS 500

typedef struct TimedRun {
    const Cell *cell;
    const Clip *clip; /* the cell's clip, or its copy on the device */
    Device device;
    Timing *timing;
} TimedRun;

/* A FoveaLogCallback that stores an error as the reason of a Timing. */
void timing_log_callback(void *timing, FoveaLogLevel level, const char *message);

FoveaPicture timed_run_picture(TimedRun *run, int side, int index);

#endif
