/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the parts of the LiDAR's calibration share: the public interface (lidar.c), scoring poses
 * (lidar_score.c) with histograms from the CPU or a GPU (lidar_cpu.c, lidar_gpu.c), the search
 * (lidar_search.c), its stages and its verdict (lidar_fit.c), and its files (lidar_files.c).
 */
#ifndef FOVEA_DEPTH_LIDAR_LIDAR_H
#define FOVEA_DEPTH_LIDAR_LIDAR_H

#include "base/arena.h"
#include "base/profile.h"
#include "base/slice_threads.h"
#include "depth/common/geometry.h"
#include "depth/lidar/lidar_dsp.h"

typedef enum LidarStage {
    LIDAR_STAGE_INITIALISATION,
    LIDAR_STAGE_PROJECTION,
    LIDAR_STAGE_VISIBILITY,
    LIDAR_STAGE_HISTOGRAM,
    LIDAR_STAGES
} LidarStage;

/* A rough score is of every fourth point, with half as many bins. */
typedef enum Detail {
    DETAIL_FULL,
    DETAIL_COARSE,
    DETAILS
} Detail;

enum {
    AGREEING_BINS = 3,              /* apart at most */
    MAX_POSES = 2 * FOVEA_POSE_AXES /* that are scored at once */
};

/* Around a block's points. */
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
    uint8_t *bins; /* of each pixel, over `binned` */
    PointSet sets[DETAILS];
    Interval values, ranges, binned; /* the first two are its own depths' and points' */
    int64_t stamp;                   /* differs whenever its points or bins do */
} Frame;

typedef struct HistogramBackend HistogramBackend;

struct HistogramBackend {
    /* Fills in a histogram for each pose of each frame, a frame's side by side, and adds to the
     * stages' times. */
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

/* Each sets `counter`, even if it then fails. */
int fovea_lidar_cpu_open(FoveaLidar *lidar);
int fovea_lidar_gpu_open(FoveaLidar *lidar);

/* Failure shows in the arena. */
void fovea_lidar_init_scoring(FoveaLidar *lidar);

/* Checks the slots, settles the spans by the first `fitted` of them, and bins them all. */
int fovea_lidar_prepare(FoveaLidar *lidar, const int *slots, int count, int fitted);

/* Of prepared frames, at each pose. */
int fovea_lidar_evaluate(FoveaLidar *lidar, FoveaLidarScore *scores, const int *slots, int frames,
                         const FoveaPose *poses, int pose_count, Detail detail);

void fovea_lidar_add_time(FoveaLidar *lidar, LidarStage stage, int64_t ns);

#endif
