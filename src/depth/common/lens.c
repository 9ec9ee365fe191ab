/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/common/lens.h"

#include <math.h>

#include "base/util.h"

enum {
    ANGLE_STEPS = 4096,
    MAX_ITERATIONS = 50,
};

#define TOLERANCE 1e-11 /* in focal lengths */

int fovea_lens_is_distorted(const FoveaLens *lens)
{
    int has_terms = lens->tangential[0] != 0 || lens->tangential[1] != 0;

    for (int i = 0; i < COUNT_OF(lens->radial); i++)
        has_terms |= lens->radial[i] != 0;
    return has_terms || lens->is_fisheye;
}

/*
 * The radial polynomials take a radius, which is the angle from the axis for a fisheye, and
 * otherwise its tangent.
 */
static double radius_of(const FoveaLens *lens, double angle)
{
    return lens->is_fisheye ? angle : tan(angle);
}

static double radial_gain(const FoveaLens *lens, double r2)
{
    const double *k = lens->radial;

    if (lens->is_fisheye)
        return 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3])));
    return (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[2]))) /
           (1 + r2 * (k[3] + r2 * (k[4] + r2 * k[5])));
}

static void distort(double out[2], const FoveaLens *lens, double x, double y)
{
    const double *p = lens->tangential, r2 = x * x + y * y, gain = radial_gain(lens, r2);

    out[0] = x * gain + 2 * p[0] * x * y + p[1] * (r2 + 2 * x * x);
    out[1] = y * gain + 2 * p[1] * x * y + p[0] * (r2 + 2 * y * y);
}

/*
 * A fitted rational model often has a pole next to a zero, inside the picture, which disturbs only
 * a thin ring. So the model ends at a peak only if the radius stays below it for some degrees.
 */
double fovea_lens_max_angle(const FoveaLens *lens)
{
    const double step = (lens->is_fisheye ? M_PI : M_PI / 2) / ANGLE_STEPS;
    double previous = 0;
    int last_rise = 0;

    for (int i = 1; i < ANGLE_STEPS && i - last_rise < ANGLE_STEPS / 64; i++) {
        const double r = radius_of(lens, i * step), distorted = r * radial_gain(lens, r * r);

        if (distorted > previous && distorted > 0)
            last_rise = i;
        else if (!(distorted > 0) && !(previous > 0))
            break;
        previous = distorted;
    }
    return last_rise * step;
}

int fovea_lens_project(double pixel[2], const FoveaCamera *camera, const FoveaLens *lens,
                       double max_angle, const double point[3])
{
    const double off_axis = sqrt(point[0] * point[0] + point[1] * point[1]);
    const double angle = atan2(off_axis, point[2]);
    double at[2];

    pixel[0] = pixel[1] = NAN;
    if (!(angle <= max_angle) || !(point[2] > 0 || (lens->is_fisheye && off_axis > 0)))
        return 0;
    const double scale = lens->is_fisheye && off_axis > 0 ? angle / off_axis : 1 / point[2];

    distort(at, lens, point[0] * scale, point[1] * scale);
    pixel[0] = camera->cx + camera->fx * at[0];
    pixel[1] = camera->cy + camera->fy * at[1];
    return 1;
}

static double miss(double error[2], const FoveaLens *lens, const double at[2],
                   const double target[2])
{
    distort(error, lens, at[0], at[1]);
    error[0] -= target[0];
    error[1] -= target[1];
    return sqrt(error[0] * error[0] + error[1] * error[1]);
}

/* Newton's method from the centre. A step is halved until it is valid and reduces the error. */
static int undistort(double at[2], const FoveaLens *lens, double max_radius, const double target[2])
{
    const double h = 1e-7;
    double e[2], ex[2], ey[2];

    at[0] = at[1] = 0;
    double distance = miss(e, lens, at, target);

    for (int i = 0; i < MAX_ITERATIONS && distance > TOLERANCE; i++) {
        miss(ex, lens, (const double[]){ at[0] + h, at[1] }, target);
        miss(ey, lens, (const double[]){ at[0], at[1] + h }, target);
        const double a = ex[0] - e[0], b = ey[0] - e[0], c = ex[1] - e[1], d = ey[1] - e[1];
        const double scale = h / (a * d - b * c), before = distance;
        const double step[2] = { scale * (d * e[0] - b * e[1]), scale * (a * e[1] - c * e[0]) };
        double next[2];

        for (int halvings = 0;; halvings++) {
            if (halvings == 16)
                return 0;
            next[0] = at[0] - ldexp(step[0], -halvings);
            next[1] = at[1] - ldexp(step[1], -halvings);
            distance = miss(e, lens, next, target);
            if (distance < before &&
                next[0] * next[0] + next[1] * next[1] <= max_radius * max_radius)
                break;
        }
        at[0] = next[0];
        at[1] = next[1];
    }
    return distance <= TOLERANCE;
}

int fovea_lens_unproject(double ray[3], const FoveaCamera *camera, const FoveaLens *lens,
                         double max_angle, const double pixel[2])
{
    const double target[2] = { (pixel[0] - camera->cx) / camera->fx,
                               (pixel[1] - camera->cy) / camera->fy };
    double at[2];

    ray[0] = ray[1] = ray[2] = NAN;
    if (!undistort(at, lens, radius_of(lens, max_angle), target))
        return 0;
    const double r = sqrt(at[0] * at[0] + at[1] * at[1]);

    ray[2] = lens->is_fisheye ? cos(r) : 1 / sqrt(1 + r * r);
    const double scale = lens->is_fisheye && r > 0 ? sin(r) / r : ray[2];

    ray[0] = at[0] * scale;
    ray[1] = at[1] * scale;
    return 1;
}
