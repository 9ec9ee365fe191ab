/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One cell of the benchmark's table, and the result of timing it once. */
#ifndef FOVEA_CLI_BENCH_CELL_H
#define FOVEA_CLI_BENCH_CELL_H

#include "base/profile.h"
#include "cli/bench/bench_clip.h"
#include "cli/bench/drive.h"
#include "cli/bench/workload.h"

enum {
    BENCH_RUNS = 3,
    REASON_SIZE = 512,
};

typedef struct Cell {
    const Clip *clip;
    const Workload *workload;
    Place place;
    int threads, disparities;
    const Drive *drive;
    const char *hdr_model; /* the file of the HDR workload's model, for libvmaf; or NULL */
} Cell;

typedef struct Timing {
    double ms; /* per frame; per fit; or per pose of a million points */
    double score;
    char reason[REASON_SIZE]; /* why there is no timing; otherwise empty */
    char device[256];
} Timing;

static inline double bench_now_ms(void)
{
    return (double)fovea_clock_ns() * 1e-6;
}

static inline int renditions_of(const Cell *cell)
{
    return cell->workload->is_ladder ? BENCH_RUNGS : 1;
}

#endif
