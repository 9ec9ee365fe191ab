/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times libfovea. */
#ifndef FOVEA_CLI_BENCH_BENCH_FOVEA_H
#define FOVEA_CLI_BENCH_BENCH_FOVEA_H

#include "cli/bench/cell.h"
#include "cli/bench/timed_run.h"

/* Uploads the frames if the cell needs that, and calls one of the three functions below. */
void time_fovea(const Cell *cell, Timing *timing);

void time_compare(const Cell *cell, Timing *timing);
void time_quality(TimedRun *run);
void time_stereo(TimedRun *run);
void time_lidar(TimedRun *run);

#endif
