/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/synthetic/lidar_rig.h"

#include <stdlib.h>

#include "base/geometry.h"
#include "cli/synthetic/room.h"

enum {
    BEAMS = 64,
    ENLARGEMENT = 3
};

FoveaLidarCalibration rig_calibration(FoveaCameraModel model, int width, int height)
{
    static const double focals[] = { 0.6, 0.3, 0.7, 0.4 }; /* in picture widths */
    const FoveaPose level = { { { 0, -1, 0 }, { 0, 0, -1 }, { 1, 0, 0 } }, { 0, 0, 0 } };
    const int is_mei = model == FOVEA_CAMERA_MEI, is_sphere = model == FOVEA_CAMERA_DOUBLE_SPHERE;
    const int is_fisheye = model == FOVEA_CAMERA_FISHEYE;

    return (FoveaLidarCalibration){
        FOVEA_LIDAR_CALIBRATION_INIT,
        .model = model,
        .width = width,
        .height = height,
        .fx = focals[model] * width,
        .fy = 1.01 * focals[model] * width,
        .cx = 0.49 * width,
        .cy = 0.48 * height,
        .xi = 1.1 * is_mei - 0.2 * is_sphere,
        .alpha = 0.6 * is_sphere,
        .k1 = -0.05 * (is_mei || is_fisheye),
        .k2 = 0.02 * (is_mei || is_fisheye),
        .k3 = 0.01 * is_fisheye,
        .k4 = -0.004 * is_fisheye,
        .p1 = 0.004 * is_mei,
        .p2 = -0.003 * is_mei,
        .has_pose = 1,
        .pose = pose_offset(level, (const double[]){ 0.6, -0.4, 0.8, 0.06, -0.08, -0.27 }, 0),
    };
}

/* Unprojects a pixel to its viewing direction. The result is NaN outside the lens's image. */
static void direction_of(double *out, const FoveaLidarCalibration *c, int x, int y)
{
    const double m = (x - c->cx) / c->fx, n = (y - c->cy) / c->fy;
    double a = m, b = n;

    for (int i = 0; c->k1 != 0 && i < 10; i++) {
        const double e = a * a + b * b, twice = 2 * a * b;
        const double cubic = 1 + e * (c->k1 + e * (c->k2 + e * c->k3));
        const double gain = c->model == FOVEA_CAMERA_FISHEYE
                                ? cubic + c->k4 * e * e * e * e
                                : cubic / (1 + e * (c->k4 + e * (c->k5 + e * c->k6)));

        a = (m - c->p1 * twice - c->p2 * (e + 2 * a * a)) / gain;
        b = (n - c->p2 * twice - c->p1 * (e + 2 * b * b)) / gain;
    }
    if (c->model == FOVEA_CAMERA_FISHEYE) {
        const double angle = hypot(a, b), scale = angle > 0 ? sin(angle) / angle : 0;

        out[0] = scale * a;
        out[1] = scale * b;
        out[2] = cos(angle);
        return;
    }
    /* Undo the second sphere, and then the first. */
    const double square = a * a + b * b, alpha = c->alpha, xi = c->xi;
    const double z =
        (1 - alpha * alpha * square) / (alpha * sqrt(1 - (2 * alpha - 1) * square) + 1 - alpha);
    const double reach = (z * xi + sqrt(z * z + (1 - xi * xi) * square)) / (z * z + square);

    out[0] = reach * a;
    out[1] = reach * b;
    out[2] = reach * z - xi;
}

/*
 * Returns the distance in metres to the nearest surface, for a sensor with the pose `place` in the
 * room.
 */
static double distance_from(const FoveaPose *place, const double *direction)
{
    const double *at = place->translation,
                 origin[] = { at[0] / ENLARGEMENT, at[1] / ENLARGEMENT, at[2] / ENLARGEMENT };
    double rotated[3];

    move_point(rotated, place->rotation, (const double[3]){ 0 }, direction);
    return ENLARGEMENT * scene_distance(origin, rotated);
}

int rig_render(RigFrame *frame, const FoveaLidarCalibration *c, int index, int points)
{
    const double offsets[] = { -6,  14 * sin(2.4 * index),     0, 2.5 * sin(1.1 * index),
                               0.8, 1.5 * cos(1.7 * index) - 1 };
    const FoveaPose camera = pose_offset(
        (FoveaPose){ .rotation = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } }, offsets, 0);
    const FoveaPose lidar = pose_after(&camera, &c->pose);

    *frame = (RigFrame){ calloc((size_t)c->width * c->height, sizeof(float)),
                         { calloc((size_t)BEAMS * points, sizeof(float[3])), 0 } };
    if (!frame->depths || !frame->scan.points)
        return 0;
    for (int at = 0; at < c->width * c->height; at++) {
        double direction[3];

        direction_of(direction, c, at % c->width, at / c->width);
        frame->depths[at] =
            direction[2] > 0 ? (float)(direction[2] * distance_from(&camera, direction)) : 0;
    }
    for (int i = 0; i < BEAMS * points; i++) {
        const int beam = i / points;
        const double up = (14 - 0.5 * beam) * DEGREE,
                     left = M_PI * ((i % points + 0.5) / points - 0.5);
        const double direction[] = { cos(up) * cos(left), cos(up) * sin(left), sin(up) };
        const double distance = distance_from(&lidar, direction);

        for (int axis = 0; axis < 3; axis++)
            frame->scan.points[frame->scan.count][axis] = (float)(distance * direction[axis]);
        frame->scan.count += isfinite(distance);
    }
    return 1;
}

void rig_free(RigFrame *frame)
{
    free(frame->depths);
    free(frame->scan.points);
    *frame = (RigFrame){ .depths = NULL };
}
