/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/lidar/lidar_search.h"

#include <string.h>

enum {
    MAX_ROUNDS = 60,
    MAX_NEWTON_STEPS = 8,
    SWEEPS = 100 /* Gauss-Seidel iterations */
};

Search fovea_lidar_start_search(FoveaLidar *l, const int *slots, int count, int fitted)
{
    const double scale = l->view.is_classic ? 1 : MIN(l->params.min_depth / 4, 1);

    return (Search){ l, slots, fitted, fovea_lidar_prepare(l, slots, count, fitted),
                     .scale = scale };
}

void fovea_lidar_score_poses(Search *s, FoveaLidarScore *scores, const FoveaPose *poses, int count,
                             Detail detail)
{
    for (int i = 0; i < count; i++)
        scores[i] = (FoveaLidarScore){ .mi = NAN, .nmi = NAN };
    if (s->status == FOVEA_OK && s->frames && count)
        s->status =
            fovea_lidar_evaluate(s->lidar, scores, s->slots, s->frames, poses, count, detail);
    s->evaluations += count;
}

static double merit_of(const Stage *stage, const FoveaLidarScore *score)
{
    return score->frames ? score->mi * (stage->weights_by_count ? (double)score->binned : 1) : -1;
}

/* ---- The compass search ---- */

/*
 * Lists the offsets to try next and returns their number, which is 0 once every axis has converged.
 * `size` is the step size relative to the stage's first step.
 */
static int list_trials(double trials[][FOVEA_POSE_AXES], const Search *s, const Stage *stage,
                       const double *offsets, double size)
{
    int count = 0;

    for (int i = 0; i < MAX_POSES; i++) {
        const int axis = i / 2;
        const Steps steps = axis < ROTATION_AXES ? stage->rotation : stage->translation;
        const double unit = axis < ROTATION_AXES ? 1 : s->scale;
        const double moved = CLAMP(offsets[axis] + (i % 2 ? size : -size) * steps.first * unit,
                                   -steps.bound * unit, steps.bound * unit);

        if (size * steps.first < steps.smallest || moved == offsets[axis])
            continue;
        memcpy(trials[count], offsets, sizeof(*trials));
        trials[count++][axis] = moved;
    }
    return count;
}

double fovea_lidar_compass_search(Search *s, const Stage *stage, FoveaPose *pose)
{
    const FoveaPose start = *pose;
    const double pivot = stage->pivot * s->scale;
    double offsets[FOVEA_POSE_AXES] = { 0 }, trials[MAX_POSES][FOVEA_POSE_AXES], size = 1;
    FoveaLidarScore scores[MAX_POSES];
    FoveaPose poses[MAX_POSES];

    fovea_lidar_score_poses(s, scores, pose, 1, stage->detail);
    double merit = merit_of(stage, scores);

    for (int round = 0, count = 0;
         round < MAX_ROUNDS && (count = list_trials(trials, s, stage, offsets, size)); round++) {
        const double before = merit;

        for (int i = 0; i < count; i++)
            poses[i] = pose_offset(start, trials[i], pivot);
        fovea_lidar_score_poses(s, scores, poses, count, stage->detail);
        for (int i = 0; i < count; i++) {
            if (merit_of(stage, &scores[i]) <= merit + 1e-9)
                continue;
            merit = merit_of(stage, &scores[i]);
            *pose = poses[i];
            memcpy(offsets, trials[i], sizeof(offsets));
        }
        size = merit > before ? size : size / 2;
    }
    for (int axis = 0; axis < FOVEA_POSE_AXES; axis++)
        if (offsets[axis] != 0 &&
            fabs(offsets[axis]) >= (axis < ROTATION_AXES ? stage->rotation.bound
                                                         : stage->translation.bound * s->scale))
            s->touched_bounds |= 1U << axis;
    return merit;
}

/* ---- Centring on the peak ---- */

/*
 * The top of the peak is noisy, and a compass search stalls on its ridges. Finite differences
 * across these widths, in degrees and metres, are smooth.
 */
static const double peak_widths[FOVEA_POSE_AXES] = { 0.125, 0.125, 0.125, 0.025, 0.025, 0.075 };

/* `position` is in units of peak_widths. */
static FoveaPose pose_at(const Search *s, const FoveaPose *from, const double *position)
{
    double offsets[FOVEA_POSE_AXES];

    for (int i = 0; i < FOVEA_POSE_AXES; i++)
        offsets[i] = position[i] * peak_widths[i] * (i < ROTATION_AXES ? 1 : s->scale);
    return pose_offset(*from, offsets, PIVOT * s->scale);
}

/* Gives the central difference of the score along each axis, and the sum of its two samples. */
static void find_gradient(Search *s, const FoveaPose *pose, double *gradient, double *sums)
{
    FoveaLidarScore scores[MAX_POSES];
    FoveaPose poses[MAX_POSES];

    for (int i = 0; i < MAX_POSES; i++) {
        double position[FOVEA_POSE_AXES] = { 0 };

        position[i / 2] = i % 2 ? 1 : -1;
        poses[i] = pose_at(s, pose, position);
    }
    fovea_lidar_score_poses(s, scores, poses, MAX_POSES, DETAIL_FULL);
    for (int i = 0; i < FOVEA_POSE_AXES; i++) {
        gradient[i] = (scores[2 * i + 1].mi - scores[2 * i].mi) / 2;
        sums[i] = scores[2 * i + 1].mi + scores[2 * i].mi;
    }
}

/* Returns minus the mixed second derivative of the score along two axes. */
static double cross_curvature(Search *s, const FoveaPose *pose, int first, int second)
{
    FoveaLidarScore corners[4];
    FoveaPose poses[4];

    for (int i = 0; i < COUNT_OF(poses); i++) {
        double position[FOVEA_POSE_AXES] = { 0 };

        position[first] = i % 2 ? 1 : -1;
        position[second] = i / 2 ? 1 : -1;
        poses[i] = pose_at(s, pose, position);
    }
    fovea_lidar_score_poses(s, corners, poses, COUNT_OF(poses), DETAIL_FULL);
    return (corners[1].mi + corners[2].mi - corners[0].mi - corners[3].mi) / 4;
}

/*
 * Moves towards the top of the fitted paraboloid, by at most one peak width on each axis. Axes
 * without curvature do not move. Returns the distance moved, in peak widths.
 */
static double newton_step(const Search *s, FoveaPose *pose, double curvatures[][FOVEA_POSE_AXES],
                          const double *gradient)
{
    double position[FOVEA_POSE_AXES] = { 0 };

    for (int sweep = 0; sweep < SWEEPS * FOVEA_POSE_AXES; sweep++) {
        const int i = sweep % FOVEA_POSE_AXES;
        double slope = gradient[i];

        for (int j = 0; j < FOVEA_POSE_AXES; j++)
            slope -= curvatures[i][j] * position[j];
        if (curvatures[i][i] > 0 && isfinite(slope))
            position[i] = CLAMP(position[i] + slope / curvatures[i][i], -1, 1);
    }
    *pose = pose_at(s, pose, position);
    return hypot(length_of(position), length_of(position + ROTATION_AXES));
}

void fovea_lidar_centre_on_peak(Search *s, FoveaPose *pose)
{
    const double min_move = 0.1;
    const double max_loss = 0.003; /* relative; the noise at the top of the peak */
    double curvatures[FOVEA_POSE_AXES][FOVEA_POSE_AXES], gradient[FOVEA_POSE_AXES],
        sums[FOVEA_POSE_AXES];
    FoveaLidarScore before, after;
    FoveaPose centre = *pose;

    fovea_lidar_score_poses(s, &before, pose, 1, DETAIL_FULL);
    for (int step = 0, moves = 1; step < MAX_NEWTON_STEPS && moves; step++) {
        find_gradient(s, &centre, gradient, sums);
        for (int i = 0; !step && i < FOVEA_POSE_AXES; i++) {
            curvatures[i][i] = 2 * before.mi - sums[i];
            for (int j = 0; j < i; j++)
                curvatures[i][j] = curvatures[j][i] = cross_curvature(s, pose, i, j);
        }
        moves = newton_step(s, &centre, curvatures, gradient) > min_move;
    }
    fovea_lidar_score_poses(s, &after, &centre, 1, DETAIL_FULL);
    if (after.mi >= (1 - max_loss) * before.mi)
        *pose = centre;
}
