/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of `fovea bench`. */
#ifndef FOVEA_CLI_BENCH_BENCH_H
#define FOVEA_CLI_BENCH_BENCH_H

#include <stdio.h>

#include <fovea/fovea.h>
#include <libavfilter/fovea/api/device.h>
#include <libavfilter/fovea/api/frames.h>
#include <libavutil/pixdesc.h>

#include "cli/common/cli.h"
#include "cli/synthetic/lidar_rig.h"

enum {
    BENCH_RUNS = 3,
    BENCH_RUNGS = 5,
    BENCH_MAX_LIST = 32,
    REASON_SIZE = 512,
};

enum {
    SIDE_SOURCE,
    SIDE_ENCODE,
    SIDES
};

/* What a metric is measured against. */
typedef enum PeerKind {
    PEER_LIBVMAF,
    PEER_FFMPEG, /* its psnr filter, which is linked in */
    PEER_SSIMULACRA2,
    PEER_LIBVMAF_CUDA,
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
    int has_cuda_peer;
    int is_ladder; /* BENCH_RUNGS copies of the encode at once, against as many runs of the peer */
    int is_stereo; /* the two sides are a left and a right view, and it has no peer */
    FoveaPreset preset;
    int is_lidar, is_fit; /* it has frames of its own, whatever the sizes, and no peer */
} Workload;

/* Where a cell is scored. */
typedef struct Place {
    FoveaBackend backend;
    FoveaCpuLevel level;
    int uploads; /* a GPU gets frames from the host, and not frames that it holds */
    const char *name;
} Place;

typedef struct BenchOptions {
    const char *files[SIDES]; /* NULL for the made-up clip */
    Size sizes[BENCH_MAX_LIST];
    FoveaCpuLevel levels[BENCH_MAX_LIST];
    Place backends[BENCH_MAX_LIST];
    const Workload *workloads[BENCH_MAX_LIST];
    int threads[BENCH_MAX_LIST];
    int size_count, level_count, backend_count, workload_count, thread_count;
    int frames, depth; /* a depth of 0 is the clip's own */
    int disparities;
    int levels_are_given;
    const char *drive;                /* a folder with the LiDAR's frames; NULL for rendered ones */
    const char *programs[PEER_KINDS]; /* NULL if not given */
    const char *json, *compare;
    int help;
} BenchOptions;

int bench_parse_options(BenchOptions *options, int argc, char **argv);

static inline int peer_is_at_hand(const BenchOptions *options, PeerKind peer)
{
    return peer == PEER_FFMPEG || (peer != PEER_KINDS && options->programs[peer]);
}

/* A GPU's only peer is libvmaf's CUDA code, which has VMAF v0. PEER_KINDS is none. */
static inline PeerKind peer_of(const Workload *workload, const Place *place)
{
    if (workload->is_stereo || workload->is_lidar)
        return PEER_KINDS;
    if (place->backend == FOVEA_BACKEND_CPU)
        return workload->peer;
    return place->backend == FOVEA_BACKEND_CUDA && workload->has_cuda_peer ? PEER_LIBVMAF_CUDA
                                                                           : PEER_KINDS;
}

/* All are 4:2:0 but the one of packed RGB. */
typedef enum ClipKind {
    CLIP_YUV,
    CLIP_RGB,
    CLIP_STEREO,
    CLIP_KINDS
} ClipKind;

typedef struct Drive {
    FoveaLidarCalibration calibration;
    RigFrame frames[FOVEA_LIDAR_SLOTS];
    int count;
} Drive;

/* Returns 0, or an exit status after a message. */
int drive_load(Drive *drive, const char *folder);
void drive_free(Drive *drive);

/* Decoded frames, all in memory. */
typedef struct Clip {
    Size size;
    int is_rgb;
    int depth, count;
    AVFrame **frames[SIDE_ENCODE + BENCH_RUNGS];
} Clip;

/* A shorter video is looped. Returns 0, or an exit status after a message. */
int clip_load(Clip *clip, const BenchOptions *options, Size size, ClipKind kind);
/* Adds copies of the encode, each in memory of its own as a ladder's renditions are. */
int clip_add_rungs(Clip *clip);
/* Copies a clip's first `sides` to the back end's first device. Returns 0, or an AVERROR. */
int clip_upload(Clip *copy, Device *device, const Clip *clip, int sides, FoveaBackend backend);
void clip_free(Clip *clip);

typedef struct Cell {
    const Clip *clip;
    const Workload *workload;
    Place place;
    int threads, disparities;
    const Drive *drive;
} Cell;

typedef struct Timing {
    double ms; /* for one frame; for one fit; or for one pose of a million points */
    double score;
    char reason[REASON_SIZE]; /* why there is no timing; otherwise empty */
    char device[256];
} Timing;

double bench_now_ms(void);

static inline int renditions_of(const Cell *cell)
{
    return cell->workload->is_ladder ? BENCH_RUNGS : 1;
}

void time_fovea(const Cell *cell, Timing *timing);

/* What time_fovea() times. */
typedef struct Runner {
    const Cell *cell;
    const Clip *clip; /* the cell's, or its copy on the device */
    Device device;
    Timing *timing;
} Runner;

/* A GPU would be done with a clip before it is up to speed. */
#define MIN_GPU_MS 500

/* A FoveaLogCallback that makes an error the reason of a Timing. */
void runner_keep_error(void *timing, FoveaLogLevel level, const char *message);
FoveaPicture runner_picture(Runner *runner, int side, int index);
void time_quality(Runner *runner);
void time_stereo(Runner *runner);
void time_lidar(Runner *runner);

/* Each times a peer on the cell's frames. `program` is its path, if it is one. */
void time_libvmaf(const char *program, const Cell *cell, Timing *timing);
void time_psnr_filter(const char *program, const Cell *cell, Timing *timing);
void time_ssimulacra2(const char *program, const Cell *cell, Timing *timing);

/* Both return 0, or an exit status after a message. */
int libvmaf_version(const char *program, char *version, size_t size);
int ssimulacra2_version(const char *program, char *version, size_t size);

#endif
