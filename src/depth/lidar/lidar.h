/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Internals of LiDAR-camera calibration. lidar.c is the public interface. lidar_score.c computes
 * mutual information from the histograms of lidar_cpu.c or lidar_gpu.c. lidar_search.c has the
 * optimisers, lidar_fit.c the stages and status of a fit, and lidar_files.c the file formats.
 */
#ifndef FOVEA_DEPTH_LIDAR_LIDAR_H
#define FOVEA_DEPTH_LIDAR_LIDAR_H

#include "base/arena.h"
#include "base/geometry.h"
#include "base/profile.h"
#include "base/slice_threads.h"
#include "depth/lidar/lidar_dsp.h"

typedef enum LidarStage {
    LIDAR_STAGE_INITIALISATION,
    LIDAR_STAGE_PROJECTION,
    LIDAR_STAGE_VISIBILITY,
    LIDAR_STAGE_HISTOGRAM,
    LIDAR_STAGES
} LidarStage;

/* A coarse score uses every fourth point and half as many bins. */
typedef enum Detail {
    DETAIL_FULL,
    DETAIL_COARSE,
    DETAILS
} Detail;

enum {
    AGREEING_BINS = 3,              /* bins at most this far apart agree */
    MAX_POSES = 2 * FOVEA_POSE_AXES /* scored in one call */
};

/* Encloses the points of a block. */
typedef struct BoundingSphere {
    float centre[3], radius;
} BoundingSphere;

typedef struct PointSet {
    PointBlock *blocks;
    BoundingSphere *spheres;
    int count;
} PointSet;

typedef struct Interval {
    double low, high;
} Interval;

typedef struct Frame {
    Arena arena;
    float *depths; /* NULL while the slot is empty */
    uint8_t *bins; /* each pixel's bin, over the range `binned` */
    PointSet sets[DETAILS];
    Interval values, ranges, binned; /* of the depths, of the points' ranges, of the bins */
    int64_t stamp;                   /* changes whenever the points or bins do */
} Frame;

typedef struct HistogramBackend HistogramBackend;

struct HistogramBackend {
    /*
     * Fills in a histogram for each frame and pose, at index frame * pose_count + pose, and adds
     * the time spent to `stage_ns`.
     */
    int (*count)(HistogramBackend *backend, uint32_t *histograms, const int *slots, int frames,
                 const LidarPose *poses, int pose_count, Detail detail, int64_t *stage_ns);
    void (*close)(HistogramBackend *backend);
};

struct FoveaLidar {
    Arena arena;
    Log log;
    FoveaLidarParams params;
    FoveaLidarCalibration calibration;
    FoveaDevice device;
    FoveaLidarInfo info;
    LidarView view;
    SliceThreads slices;
    HistogramBackend *backend;
    Frame frames[FOVEA_LIDAR_SLOTS];
    int64_t stamps;
    uint32_t *histograms;
    double *entropies; /* n ln n, for small n */
    FoveaLidarScore score;
    FoveaLidarFit fit;
    Profile profile;
};

static inline int block_count(const PointSet *set)
{
    return (set->count + LIDAR_BLOCK - 1) / LIDAR_BLOCK;
}

static inline LidarPose pose_to_float(const FoveaPose *pose)
{
    LidarPose single;

    for (int i = 0; i < COUNT_OF(single.rows); i++)
        single.rows[i] =
            (float)(i % 4 < 3 ? pose->rotation[i / 4][i % 4] : pose->translation[i / 4]);
    return single;
}

/* Each sets `lidar->backend` first, so that it can be closed after a failure. */
int fovea_lidar_cpu_open(FoveaLidar *lidar);
int fovea_lidar_gpu_open(FoveaLidar *lidar);

/* Projects the scans through this camera from now on. It must have the context's size. */
void fovea_lidar_set_lens(FoveaLidar *lidar, const FoveaLidarCalibration *calibration);

/* On failure, sets `lidar->arena.failed`. */
void fovea_lidar_init_scoring(FoveaLidar *lidar);

/* Validates the slots, derives the binned ranges from the first `fitted`, and bins every frame. */
int fovea_lidar_prepare(FoveaLidar *lidar, const int *slots, int count, int fitted);

/* Scores prepared frames at each pose. */
int fovea_lidar_evaluate(FoveaLidar *lidar, FoveaLidarScore *scores, const int *slots, int frames,
                         const FoveaPose *poses, int pose_count, Detail detail);

void fovea_lidar_add_time(FoveaLidar *lidar, LidarStage stage, int64_t ns);

#endif
