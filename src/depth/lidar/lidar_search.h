/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Local optimisers that maximise mutual information over the pose. */
#ifndef FOVEA_DEPTH_LIDAR_LIDAR_SEARCH_H
#define FOVEA_DEPTH_LIDAR_LIDAR_SEARCH_H

#include "depth/lidar/lidar.h"

enum {
    ROTATION_AXES = 3 /* they come before the translation axes */
};

/*
 * Step sizes in degrees or metres, for a scene that starts at 4 m. Translations are scaled down for
 * a nearer scene.
 */
typedef struct Steps {
    double first, smallest, bound;
} Steps;

/*
 * A rotation about the camera and a sideways translation nearly cancel. Steps along single axes
 * stall on the resulting ridge, unless rotations are about a point this many metres into the scene.
 */
#define PIVOT 10.0

/* A compass search: tries a step each way on every axis, and halves the steps if none improves. */
typedef struct Stage {
    Steps rotation, translation;
    double pivot;
    Detail detail;
    int weights_by_count; /* far from the optimum, a few points alone can score well */
} Stage;

/* `status` keeps the first error, after which nothing more is scored. */
typedef struct Search {
    FoveaLidar *lidar;
    const int *slots;
    int frames, status, evaluations;
    double scale; /* of the scene; multiplies all translations */
    unsigned touched_bounds;
} Search;

/* Prepares all `count` slots, and starts a search over the first `fitted` of them. */
Search fovea_lidar_start_search(FoveaLidar *l, const int *slots, int count, int fitted);

void fovea_lidar_score_poses(Search *s, FoveaLidarScore *scores, const FoveaPose *poses, int count,
                             Detail detail);

/* Runs a compass search from `pose` and updates it. Returns its merit, or -1 if it has no score. */
double fovea_lidar_compass_search(Search *s, const Stage *stage, FoveaPose *pose);

/* Moves a pose that is near the peak to the peak's centre, by Newton's method. */
void fovea_lidar_centre_on_peak(Search *s, FoveaPose *pose);

#endif
