/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/synthetic/room.h"

#include <math.h>

#include "base/util.h"

enum {
    X,
    Y,
    Z,
    AXES
};

typedef struct Ray {
    double origin[AXES], direction[AXES];
} Ray;

/* A box, or a sphere whose radius is half_sides[0]. */
typedef struct Solid {
    double centre[AXES], half_sides[AXES];
    double color[3];
    int is_sphere;
    double speed; /* to the right */
} Solid;

static const Solid solids[] = {
    { { 0, 1.9, 4 }, { 50, 1, 4 }, .color = { 0.75, 0.62, 0.45 } },         /* the floor */
    { { 0, 0, 9 }, { 50, 50, 1 }, .color = { 0.62, 0.70, 0.80 } },          /* the wall */
    { { -1.6, 0.2, 5 }, { 0.5, 0.7, 0.5 }, .color = { 0.90, 0.45, 0.35 } }, /* crates */
    { { 1.9, 0.45, 5.5 }, { 0.7, 0.45, 0.6 }, .color = { 0.45, 0.75, 0.45 } },
    { { 0.3, -1.1, 7 }, { 1.2, 0.35, 0.3 }, .color = { 0.80, 0.55, 0.80 } },   /* a shelf */
    { { 1.05, -1, 3.6 }, { 0.04, 1.9, 0.04 }, .color = { 0.90, 0.90, 0.90 } }, /* a pole */
    { { 0.2, 0.35, 4.6 }, { 0.55 }, { 0.40, 0.55, 0.95 }, .is_sphere = 1 },
    { { -0.5, 0.1, 2.3 }, { 0.25 }, { 0.98, 0.82, 0.30 }, .is_sphere = 1, .speed = 0.5 },
};

typedef struct Hit {
    double distance;
    double place[AXES], normal[AXES]; /* relative to the solid's centre */
} Hit;

static double dot(const double *a, const double *b)
{
    return a[X] * b[X] + a[Y] * b[Y] + a[Z] * b[Z];
}

/* Both take a ray relative to the solid's centre. A miss has an infinite distance. */
static Hit hit_sphere(const Ray *ray, double radius)
{
    const double a = dot(ray->direction, ray->direction), b = dot(ray->origin, ray->direction);
    const double square = b * b - a * (dot(ray->origin, ray->origin) - radius * radius);
    Hit hit = { .distance = square < 0 ? INFINITY : (-b - sqrt(square)) / a };

    for (int i = 0; i < AXES && square >= 0; i++)
        hit.normal[i] = (ray->origin[i] + hit.distance * ray->direction[i]) / radius;
    return hit;
}

static Hit hit_box(const Ray *ray, const double *half_sides)
{
    double entry = -INFINITY, exit = INFINITY;
    int face = 0;

    for (int i = 0; i < AXES; i++) {
        const double near_side = copysign(half_sides[i], -ray->direction[i]);
        const double in = (near_side - ray->origin[i]) / ray->direction[i];

        face = in > entry ? i : face;
        entry = MAX(entry, in);
        exit = fmin(exit, (-near_side - ray->origin[i]) / ray->direction[i]);
    }
    Hit hit = { .distance = entry <= exit ? entry : INFINITY };

    hit.normal[face] = copysign(1, -ray->direction[face]);
    return hit;
}

static Hit hit_solid(Ray ray, const Solid *solid, double time)
{
    for (int i = 0; i < AXES; i++)
        ray.origin[i] -= solid->centre[i] + (i == X ? solid->speed * time : 0);
    Hit hit = solid->is_sphere ? hit_sphere(&ray, solid->half_sides[0])
                               : hit_box(&ray, solid->half_sides);

    for (int i = 0; i < AXES; i++)
        hit.place[i] = ray.origin[i] + hit.distance * ray.direction[i];
    return hit;
}

/* Value noise from -1 to 1: random at the corners of a grid, and interpolated between them. */
static double noise_at(const double *place, double cell_size)
{
    static const uint32_t primes[AXES] = { 73856093, 19349663, 83492791 };
    double within[AXES], sum = 0;
    uint32_t cell[AXES];

    for (int i = 0; i < AXES; i++) {
        const double at = place[i] / cell_size;

        within[i] = at - floor(at);
        cell[i] = (uint32_t)(int)floor(at);
    }
    for (int corner = 0; corner < 1 << AXES; corner++) {
        double weight = 1;
        uint32_t hash = 0;

        for (int i = 0; i < AXES; i++) {
            weight *= corner >> i & 1 ? within[i] : 1 - within[i];
            hash ^= (cell[i] + (corner >> i & 1)) * primes[i];
        }
        hash = (hash ^ hash >> 15) * 0x5bd1e995U;
        sum += weight * ((hash >> 24) / 127.5 - 1);
    }
    return sum;
}

/* The finest grain is a few pixels wide at the solid's distance, whatever the picture's size. */
static double brightness(const Hit *hit, const Solid *solid, double focal)
{
    static const double to_light[AXES] = { -0.4, -0.7, -0.59 };
    const double grain = 3 * solid->centre[Z] / focal;
    const double texture = 0.2 * noise_at(hit->place, 0.25) + 0.15 * noise_at(hit->place, grain);

    return (0.75 + texture) * (0.65 + 0.45 * MAX(dot(hit->normal, to_light), 0));
}

/* Returns a pixel's ray, scaled to a length of 1 along the camera's axis. */
static Ray ray_of(const SceneCamera *c, int x, int y)
{
    const double focal = scene_focal(c->width), across = (x + 0.5 - c->width / 2.0) / focal,
                 down = (y + 0.5 - c->height / 2.0) / focal;
    double shrink = 1;

    for (int i = 0; c->radial != 0 && i < 20; i++)
        shrink = 1 / (1 + c->radial * shrink * shrink * (across * across + down * down));
    return (Ray){ { c->position[X], c->position[Y], c->position[Z] },
                  { cos(c->yaw) * shrink * across + sin(c->yaw), shrink * down,
                    cos(c->yaw) - sin(c->yaw) * shrink * across } };
}

static Hit hit_scene(Ray ray, double time, const Solid **seen)
{
    Hit nearest = { .distance = INFINITY };

    for (const Solid *solid = solids; solid < solids + COUNT_OF(solids); solid++) {
        const Hit hit = hit_solid(ray, solid, time);

        if (hit.distance > 0 && hit.distance < nearest.distance) {
            nearest = hit;
            *seen = solid;
        }
    }
    return nearest;
}

double scene_distance(const double *origin, const double *direction)
{
    const Ray ray = { { origin[X], origin[Y], origin[Z] },
                      { direction[X], direction[Y], direction[Z] } };
    const Solid *seen = NULL;

    return hit_scene(ray, 0, &seen).distance;
}

ScenePoint scene_point(const SceneCamera *camera, int x, int y)
{
    const double focal = scene_focal(camera->width);
    const Solid *seen = NULL;
    const Hit nearest = hit_scene(ray_of(camera, x, y), camera->time, &seen);
    ScenePoint point = { .depth = nearest.distance };
    const double light = seen ? brightness(&nearest, seen, focal) : 0;

    for (int c = 0; seen && c < 3; c++)
        point.rgb[c] = (uint8_t)MIN(255 * light * seen->color[c] + 0.5, 255);
    point.gray = (uint8_t)((point.rgb[0] + 2 * point.rgb[1] + point.rgb[2]) / 4);
    return point;
}
