/* The parts of `fovea bench`. */
#ifndef FOVEA_CLI_BENCH_H
#define FOVEA_CLI_BENCH_H

#include <stdio.h>

#include <fovea/fovea.h>
#include <libavutil/frame.h>

#include "cli/cli.h"

enum {
    BENCH_RUNS = 3,
    BENCH_RUNGS = 5,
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

/* What a metric is measured against. */
typedef enum PeerKind {
    PEER_LIBVMAF,
    PEER_FFMPEG, /* its psnr filter, which is linked in */
    PEER_SSIMULACRA2,
    PEER_KINDS
} PeerKind;

/* One row of the benchmark's metrics. */
typedef struct Workload {
    const char *name;
    const char *metrics;
    const char *models[3];
    const char *series;  /* whose mean is the cell's score */
    const char *feature; /* libvmaf's name for it, unless it has models */
    PeerKind peer;
    int is_slow_in_c;
    int is_ladder; /* BENCH_RUNGS copies of the encode at once, against as many runs of the peer */
} Workload;

typedef struct BenchOptions {
    const char *files[SIDES]; /* NULL for the made-up clip */
    Size sizes[BENCH_MAX_LIST];
    FoveaCpuLevel levels[BENCH_MAX_LIST];
    const Workload *workloads[BENCH_MAX_LIST];
    int threads[BENCH_MAX_LIST];
    int size_count, level_count, workload_count, thread_count;
    int frames, depth; /* a depth of 0 is the clip's own */
    int levels_are_given;
    const char *programs[PEER_KINDS]; /* NULL if not given */
    const char *json, *compare;
    int help;
} BenchOptions;

int bench_parse_options(BenchOptions *options, int argc, char **argv);

static inline int peer_is_at_hand(const BenchOptions *options, PeerKind peer)
{
    return peer == PEER_FFMPEG || options->programs[peer];
}

/* Decoded frames, all in memory: 4:2:0, or packed RGB. */
typedef struct Clip {
    Size size;
    int is_rgb;
    int depth, count;
    AVFrame **frames[SIDE_ENCODE + BENCH_RUNGS];
} Clip;

/* A shorter video is looped. Returns 0, or an exit status after a message. */
int clip_load(Clip *clip, const BenchOptions *options, Size size, int is_rgb);
/* Adds copies of the encode, each in memory of its own as a ladder's renditions are. */
int clip_add_rungs(Clip *clip);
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

/* Each times a peer on the cell's frames. `program` is its path, if it is one. */
void time_libvmaf(const char *program, const Cell *cell, Timing *timing);
void time_psnr_filter(const char *program, const Cell *cell, Timing *timing);
void time_ssimulacra2(const char *program, const Cell *cell, Timing *timing);

/* Both return 0, or an exit status after a message. */
int libvmaf_version(const char *program, char *version, size_t size);
int ssimulacra2_version(const char *program, char *version, size_t size);

#endif
