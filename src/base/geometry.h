/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Rigid transforms, for the multi-view solver and LiDAR calibration. The camera models that kernels
 * need are in shaders/depth/lenses.h.
 */
#ifndef FOVEA_BASE_GEOMETRY_H
#define FOVEA_BASE_GEOMETRY_H

#include <math.h>

#include <fovea/lidar.h>

#define DEGREE (M_PI / 180)

static inline void move_point(double *out, const double rotation[3][3], const double *translation,
                              const double *point)
{
    for (int i = 0; i < 3; i++)
        out[i] = rotation[i][0] * point[0] + rotation[i][1] * point[1] + rotation[i][2] * point[2] +
                 translation[i];
}

/* Converts a row-major 3x4 matrix. */
static inline FoveaPose pose_of_rows(const double *rows)
{
    FoveaPose pose;

    for (int i = 0; i < 12; i++)
        *(i % 4 < 3 ? &pose.rotation[i / 4][i % 4] : &pose.translation[i / 4]) = rows[i];
    return pose;
}

/* Gives the t of a row-major projection matrix K [I | t]. */
static inline void projection_translation(double t[3], const double p[12])
{
    t[0] = (p[3] - p[2] * p[11]) / p[0];
    t[1] = (p[7] - p[6] * p[11]) / p[5];
    t[2] = p[11];
}

/* Composes two poses: `first` is applied, then `second`. */
static inline FoveaPose pose_after(const FoveaPose *second, const FoveaPose *first)
{
    FoveaPose both;

    for (int i = 0; i < 9; i++) {
        const double *row = second->rotation[i / 3];

        both.rotation[i / 3][i % 3] = row[0] * first->rotation[0][i % 3] +
                                      row[1] * first->rotation[1][i % 3] +
                                      row[2] * first->rotation[2][i % 3];
    }
    move_point(both.translation, second->rotation, second->translation, first->translation);
    return both;
}

/*
 * Rotates about x, then y, then z, with the axes through a point `pivot` metres ahead of the
 * camera, and then translates. The offsets are three angles in degrees and three distances in
 * metres.
 */
static inline FoveaPose pose_offset(FoveaPose pose, const double offsets[FOVEA_POSE_AXES],
                                    double pivot)
{
    pose.translation[2] -= pivot;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        FoveaPose turn = { .translation = { 0 } };

        turn.rotation[i][i] = 1;
        turn.rotation[j][j] = turn.rotation[k][k] = cos(offsets[i] * DEGREE);
        turn.rotation[k][j] = sin(offsets[i] * DEGREE);
        turn.rotation[j][k] = -turn.rotation[k][j];
        pose = pose_after(&turn, &pose);
    }
    for (int i = 0; i < 3; i++)
        pose.translation[i] += offsets[3 + i] + (i == 2 ? pivot : 0);
    return pose;
}

/*
 * Gives the rotation from one pose to the other as an axis-angle vector in degrees, followed by the
 * difference of their translations.
 */
static inline void pose_difference(double out[FOVEA_POSE_AXES], const FoveaPose *from,
                                   const FoveaPose *to)
{
    const FoveaPose inverse = fovea_pose_inverse(from), turn = pose_after(to, &inverse);
    const double(*r)[3] = turn.rotation,
          axis[3] = { r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1] };
    const double sine = hypot(hypot(axis[0], axis[1]), axis[2]),
                 angle = atan2(sine, r[0][0] + r[1][1] + r[2][2] - 1);

    for (int i = 0; i < 3; i++) {
        out[i] = sine > 0 ? axis[i] / sine * angle / DEGREE : 0;
        out[3 + i] = to->translation[i] - from->translation[i];
    }
}

static inline double length_of(const double *three)
{
    return hypot(hypot(three[0], three[1]), three[2]);
}

#endif
