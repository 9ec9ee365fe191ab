/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command line of `fovea bench`. */
#ifndef FOVEA_CLI_BENCH_BENCH_OPTIONS_H
#define FOVEA_CLI_BENCH_BENCH_OPTIONS_H

#include "cli/bench/workload.h"
#include "cli/common/size.h"

enum {
    BENCH_MAX_LIST = 32
};

typedef struct BenchOptions {
    const char *files[SIDES]; /* NULL for the generated clip */
    Size sizes[BENCH_MAX_LIST];
    FoveaCpuLevel levels[BENCH_MAX_LIST];
    Place backends[BENCH_MAX_LIST];
    const Workload *workloads[BENCH_MAX_LIST];
    int threads[BENCH_MAX_LIST];
    int size_count, level_count, backend_count, workload_count, thread_count;
    int frames, depth; /* a depth of 0 keeps the clip's */
    int disparities;
    int levels_are_given;
    const char *drive;                /* a folder with the LiDAR's frames; NULL for rendered ones */
    const char *programs[PEER_KINDS]; /* NULL if not given */
    const char *hdr_model;
    const char *model; /* a learned model, which is then timed instead of the workloads */
    const char *json, *compare;
} BenchOptions;

static inline int peer_is_available(const BenchOptions *options, PeerKind peer)
{
    return peer == PEER_FFMPEG || (peer != PEER_KINDS && options->programs[peer]);
}

/* Returns as options_parse() does. */
int bench_parse_options(BenchOptions *options, int argc, char **argv);

#endif
