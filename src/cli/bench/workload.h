/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What `fovea bench` times, where it runs, and which other program it is compared with. */
#ifndef FOVEA_CLI_BENCH_WORKLOAD_H
#define FOVEA_CLI_BENCH_WORKLOAD_H

#include <fovea/fovea.h>

enum {
    BENCH_RUNGS = 5,
    BENCH_HELD_FRAMES = 12,
};

enum {
    SIDE_SOURCE,
    SIDE_ENCODE,
    SIDES
};

/* A peer is another implementation of a metric, timed on the same frames. */
typedef enum PeerKind {
    PEER_LIBVMAF,
    PEER_FFMPEG, /* its filter of the same name, which is linked in */
    PEER_SSIMULACRA2,
    PEER_LIBVMAF_CUDA,
    PEER_FFMPEG_LIBVMAF, /* an ffmpeg program with the real libvmaf */
    PEER_ZIMG_LIBVMAF,   /* the program of PEER_LIBVMAF, after zimg */
    PEER_KINDS
} PeerKind;

/* CLIP_RGB is packed RGB, and the others are 4:2:0. */
typedef enum ClipKind {
    CLIP_YUV,
    CLIP_RGB,
    CLIP_STEREO,
    CLIP_LETTERBOX, /* black bars leave a picture of 2.39:1 in 16:9 */
    CLIP_HELD,      /* each picture is shown for BENCH_HELD_FRAMES */
    CLIP_HDR,       /* read as PQ with the matrix and primaries of BT.2020 */
    CLIP_KINDS
} ClipKind;

/* One entry of --metrics. */
typedef struct Workload {
    const char *name;
    const char *metrics;
    const char *models[3];
    const char *series;  /* its mean is reported as the score */
    const char *feature; /* libvmaf's name for the metric, unless the workload has models */
    PeerKind peer;
    ClipKind clip;
    int disables_skipping;
    int is_command; /* the CPU time of fovea compare on H.264 files */
    int is_slow_in_c;
    int has_cuda_peer;
    int is_ladder; /* BENCH_RUNGS copies of the encode at once, against as many runs of the peer */
    int is_stereo; /* the two sides are a left and a right view; there is no peer */
    FoveaPreset preset;
    int is_lidar, is_fit; /* runs on a Drive, whatever --sizes says; there is no peer */
} Workload;

/* A CPU level or a GPU back end to run on. */
typedef struct Place {
    FoveaBackend backend;
    FoveaCpuLevel level;
    int uploads; /* the frames start in host memory, and not on the GPU */
    const char *name;
} Place;

/* Returns PEER_KINDS for none. On a GPU the only peer is libvmaf's CUDA code, which has VMAF v0. */
static inline PeerKind peer_of(const Workload *workload, const Place *place)
{
    if (workload->is_stereo || workload->is_lidar)
        return PEER_KINDS;
    if (place->backend == FOVEA_BACKEND_CPU)
        return workload->peer;
    return place->backend == FOVEA_BACKEND_CUDA && workload->has_cuda_peer ? PEER_LIBVMAF_CUDA
                                                                           : PEER_KINDS;
}

#endif
