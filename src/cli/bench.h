/* The parts of `fovea bench`. */
#ifndef FOVEA_CLI_BENCH_H
#define FOVEA_CLI_BENCH_H

#include <stdio.h>

#include <fovea/fovea.h>
#include <libavutil/frame.h>

#include "cli/cli.h"

enum {
    BENCH_RUNS = 3,
    BENCH_MAX_LIST = 16,
    REASON_SIZE = 512,
};

enum {
    SIDE_SOURCE,
    SIDE_ENCODE,
    SIDES
};

typedef struct Size {
    int width, height;
} Size;

/* One row of the benchmark's metrics. */
typedef struct Workload {
    const char *name;
    const char *metrics;
    const char *models[3];
    const char *series; /* whose mean is the cell's score */
} Workload;

typedef struct BenchOptions {
    const char *files[SIDES]; /* NULL for the made-up clip */
    Size sizes[BENCH_MAX_LIST];
    FoveaCpuLevel levels[BENCH_MAX_LIST];
    const Workload *workloads[BENCH_MAX_LIST];
    int threads[BENCH_MAX_LIST];
    int size_count, level_count, workload_count, thread_count;
    int frames, depth; /* a depth of 0 is the clip's own */
    const char *libvmaf, *json, *compare;
    int help;
} BenchOptions;

int bench_parse_options(BenchOptions *options, int argc, char **argv);

/* Decoded 4:2:0 frames, all in memory. */
typedef struct Clip {
    Size size;
    int depth, count;
    AVFrame **frames[SIDES];
} Clip;

/* A shorter video is looped. Returns 0, or an exit status after a message. */
int clip_load(Clip *clip, const BenchOptions *options, Size size);
void clip_free(Clip *clip);

typedef struct Cell {
    const Clip *clip;
    const Workload *workload;
    FoveaCpuLevel level;
    int threads;
} Cell;

typedef struct Timing {
    double ms; /* for one frame */
    double score;
    char reason[REASON_SIZE]; /* why there is no timing; otherwise empty */
} Timing;

double bench_now_ms(void);

/* libvmaf's program, and the clip as raw files that are gone once closed. */
typedef struct Peer {
    const char *program;
    FILE *raw[SIDES];
} Peer;

/* Both return 0, or an exit status after a message. */
int peer_version(const char *program, char *version, size_t size);
int peer_open(Peer *peer, const char *program, const Clip *clip);
void peer_time(const Peer *peer, const Cell *cell, Timing *timing);
void peer_close(Peer *peer);

#endif
