/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ways uphill in mutual information. */
#ifndef FOVEA_DEPTH_LIDAR_LIDAR_SEARCH_H
#define FOVEA_DEPTH_LIDAR_LIDAR_SEARCH_H

#include "depth/lidar/lidar.h"

enum {
    ROTATION_AXES = 3 /* the first of the axes */
};

/* In degrees and metres, for a scene that starts at 4 m. Shifts shrink with a nearer one. */
typedef struct Steps {
    double first, smallest, bound;
} Steps;

/* A turn and a shift across it nearly cancel, and steps on single axes stall on that ridge, unless
 * turns are about a point out in the scene. */
#define PIVOT 10.0

/* A compass search: a step each way on every axis, and half the steps when none gains. */
typedef struct Stage {
    Steps rotation, translation;
    double pivot;
    Detail detail;
    int weights_by_count; /* far from the answer, a few points alone can score well */
} Stage;

/* The first failure stays. */
typedef struct Search {
    FoveaLidar *lidar;
    const int *slots;
    int frames, status, evaluations;
    double scale; /* of the scene */
    unsigned touched_bounds;
} Search;

/* Over the first `fitted` of the slots. */
Search fovea_lidar_start_search(FoveaLidar *l, const int *slots, int count, int fitted);

void fovea_lidar_score_poses(Search *s, FoveaLidarScore *scores, const FoveaPose *poses, int count,
                             Detail detail);

/* Moves the pose, and returns its merit, which is negative if it has no score. */
double fovea_lidar_compass_search(Search *s, const Stage *stage, FoveaPose *pose);

/* Moves a pose that is near the peak to its middle. */
void fovea_lidar_centre_on_peak(Search *s, FoveaPose *pose);

#endif
