/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Refines a geometry by Lucas-Kanade registration, from coarse thumbnails to fine ones. The four
 * unknowns are the positions of the common area's edges in the reference. The result is then
 * rounded to whole samples, preferring no crop and no scaling.
 */
#include "sync/geometry.h"

#include <math.h>

enum {
    EDGES = 4, /* left, right, top and bottom */
    COARSEST = 32,
    FINEST = 512,
    MAX_ITERATIONS = 6,
    MARGIN = 3, /* cells that smoothing and the gradients leave out */
};

#define MIN_SHARE     0.15  /* of either picture's side that must be common */
#define LOOSE_SHARE   0.008 /* of a side */
#define ABOUT_AS_GOOD 1.15  /* a ratio of two errors */
#define CONVERGED     0.08  /* cells: a smaller correction ends a level */
/* Smoothed cells are correlated, so least squares underestimates the error by about this factor. */
#define UNCERTAINTY_FACTOR 6.0

static int side_of(const FoveaPicture *picture, int axis)
{
    return axis ? picture->height : picture->width;
}

Transform fovea_transform_between(Area distorted, Area reference)
{
    const double x = reference.width / distorted.width, y = reference.height / distorted.height;

    return (Transform){ { { reference.x - x * distorted.x, x },
                          { reference.y - y * distorted.y, y } } };
}

static Transform transform_of(const Geometry *g)
{
    return fovea_transform_between(area_of(g->areas[FOVEA_DISTORTED]),
                                   area_of(g->areas[FOVEA_REFERENCE]));
}

/* Returns whether the pictures overlap enough. */
static int find_overlap(const PicturePair *pair, const Transform *t, Area *areas)
{
    double starts[SIDES][2], lengths[SIDES][2];

    for (int axis = 0; axis < 2; axis++) {
        const AxisMap map = t->axes[axis];
        const double distorted = side_of(&pair->pictures[FOVEA_DISTORTED], axis) * map.scale;
        const double reference = side_of(&pair->pictures[FOVEA_REFERENCE], axis);
        const double start = MAX(map.offset, 0),
                     length = MIN(map.offset + distorted, reference) - start;

        if (!(length > MIN_SHARE * MAX(distorted, reference)))
            return 0;
        starts[FOVEA_REFERENCE][axis] = start;
        lengths[FOVEA_REFERENCE][axis] = length;
        starts[FOVEA_DISTORTED][axis] = (start - map.offset) / map.scale;
        lengths[FOVEA_DISTORTED][axis] = length / map.scale;
    }
    for (int side = 0; side < SIDES; side++)
        areas[side] =
            (Area){ starts[side][0], starts[side][1], lengths[side][0], lengths[side][1] };
    return 1;
}

/* ---- One step ---- */

/* A binomial filter of three taps each way, in place. It leaves the outermost cells wrong. */
static void smooth(const Thumbnail *t)
{
    const int count = t->width * t->height;
    float *v = t->values;

    for (int i = 0; i < count - t->width - 1; i++)
        v[i] = 0.25F * (v[i] + v[i + 1] + v[i + t->width] + v[i + t->width + 1]);
    for (int i = count - 1; i > t->width; i--)
        v[i] = 0.25F * (v[i] + v[i - 1] + v[i - t->width] + v[i - t->width - 1]);
}

/* The normal equations for the corrections of the four edges, in cells. */
typedef struct Equations {
    double matrix[EDGES][2 * EDGES + 1]; /* augmented with the identity and the right side */
    double residual, weights;
    double gradients[SIDES], gradient_product;
} Equations;

/* Builds the equations. Outliers, such as cells under a logo or subtitle, get less weight. */
static void accumulate(Equations *e, const Thumbnail *distorted, const Thumbnail *reference)
{
    const LinearFit fit = fovea_thumbnail_fit(reference, distorted);
    const float gain = fit.gain > 0.2 ? (float)(1 / fit.gain) : 1, bias = (float)fit.bias;
    const float softness = (float)(1 / (8 * fit.error * gain * gain + 0.05));
    const int width = distorted->width, height = distorted->height,
              step = width > FINEST / 4 ? 2 : 1;

    *e = (Equations){ .residual = 0 };
    for (int y = MARGIN; y < height - MARGIN; y += step) {
        for (int x = MARGIN; x < width - MARGIN; x += step) {
            const float *d = distorted->values + y * width + x,
                        *r = reference->values + y * width + x;
            const float dx = (d[1] - d[-1]) * gain, dy = (d[width] - d[-width]) * gain;
            const float rx = r[1] - r[-1], ry = r[width] - r[-width];
            const float residual = (*d - bias) * gain - *r;
            const float weight = 1 / (1 + residual * residual * softness);
            const float u = ((float)x + 0.5F) / (float)width, v = ((float)y + 0.5F) / (float)height;
            const float gx = (dx + rx) / 4, gy = (dy + ry) / 4;
            const float slopes[EDGES] = { gx * (1 - u), gx * u, gy * (1 - v), gy * v };

            for (int i = 0; i < EDGES; i++) {
                for (int j = 0; j < EDGES; j++)
                    e->matrix[i][j] += weight * slopes[i] * slopes[j];
                e->matrix[i][2 * EDGES] += weight * slopes[i] * residual;
            }
            e->residual += weight * residual * residual;
            e->weights += weight;
            e->gradients[FOVEA_DISTORTED] += dx * dx + dy * dy;
            e->gradients[FOVEA_REFERENCE] += rx * rx + ry * ry;
            e->gradient_product += dx * rx + dy * ry;
        }
    }
}

/* Gauss-Jordan elimination. Damping makes the matrix positive definite, so it needs no pivoting. */
static void solve(Equations *e)
{
    for (int i = 0; i < EDGES; i++) {
        e->matrix[i][i] += 1e-3 * e->matrix[i][i] + 1e-3 * (e->weights + 1);
        e->matrix[i][EDGES + i] = 1;
    }
    for (int i = 0; i < EDGES; i++) {
        for (int j = 2 * EDGES; j >= i; j--)
            e->matrix[i][j] /= e->matrix[i][i];
        for (int row = 0; row < EDGES; row++)
            for (int j = 2 * EDGES; row != i && j >= i; j--)
                e->matrix[row][j] -= e->matrix[row][i] * e->matrix[i][j];
    }
}

typedef struct Step {
    double error;          /* before the step */
    double size;           /* in cells */
    double uncertainty[2]; /* of each axis's edges, in the reference's samples */
} Step;

static int shrink_both(const PicturePair *pair, const Area *areas, int width)
{
    const Area *distorted = &areas[FOVEA_DISTORTED], *reference = &areas[FOVEA_REFERENCE];
    const double cell = MAX(reference->width, reference->height) / width;
    ThumbnailSpec spec = {
        .width = (int)MIN(reference->width / cell, MIN(distorted->width, reference->width)),
        .height = (int)MIN(reference->height / cell, MIN(distorted->height, reference->height)),
        .skips_rows = 1
    };

    spec.width = MAX(spec.width, 4 * MARGIN);
    spec.height = MAX(spec.height, 4 * MARGIN);
    for (int side = 0; side < SIDES; side++) {
        spec.area = areas[side];
        const int status = fovea_thumbnail_luma(pair->thumbnailer, &pair->scratch[side],
                                                &pair->pictures[side], &spec);

        if (status < 0)
            return status;
        smooth(&pair->scratch[side]);
    }
    return FOVEA_OK;
}

static int take_step(const PicturePair *pair, Transform *t, int width, Step *step)
{
    const Thumbnail *thumbnails = pair->scratch;
    Area areas[SIDES];
    Equations e;

    *step = (Step){ 1, 0, { INFINITY, INFINITY } };
    if (!find_overlap(pair, t, areas))
        return FOVEA_OK;
    const int status = shrink_both(pair, areas, width);

    if (status < 0)
        return status;
    accumulate(&e, &thumbnails[FOVEA_DISTORTED], &thumbnails[FOVEA_REFERENCE]);
    solve(&e);
    step->error = 1 - e.gradient_product / sqrt(e.gradients[0] * e.gradients[1] + 1e-9);

    Area *moved = &areas[FOVEA_REFERENCE];
    const double cells[2] = { moved->width / thumbnails->width,
                              moved->height / thumbnails->height };
    const double noise = (e.residual + 0.01 * e.weights) / (e.weights + 1);
    double shifts[EDGES];

    step->uncertainty[0] = step->uncertainty[1] = 0;
    for (int i = 0; i < EDGES; i++) {
        const double shift = CLAMP(e.matrix[i][2 * EDGES], -1.5, 1.5);
        const double spread =
            UNCERTAINTY_FACTOR * sqrt(noise * e.matrix[i][EDGES + i]) * cells[i / 2];

        shifts[i] = shift * cells[i / 2];
        step->size = MAX(step->size, fabs(shift));
        step->uncertainty[i / 2] = MAX(step->uncertainty[i / 2], spread);
    }
    *moved = (Area){ moved->x + shifts[0], moved->y + shifts[2],
                     moved->width + shifts[1] - shifts[0], moved->height + shifts[3] - shifts[2] };
    *t = fovea_transform_between(areas[FOVEA_DISTORTED], *moved);
    return FOVEA_OK;
}

/* ---- Rounding to whole samples ---- */

typedef struct Span {
    int starts[SIDES], ends[SIDES];
} Span;

/* Crops are nearly always even. */
static int round_crop(double samples, double tolerance)
{
    const double even = 2 * round(samples / 2);

    if (samples < tolerance)
        return 0;
    return (int)(fabs(samples - even) < MAX(tolerance, 0.7) ? even : round(samples));
}

/*
 * Rounds one axis to the simplest case within tolerance: scaled only, cropped only, or both.
 * `is_loose` allows for the small shifts that a very low bit rate causes.
 */
static Span round_axis(AxisMap map, int distorted, int reference, double uncertainty, int is_loose,
                       int *is_precise)
{
    const double start = map.offset, end = map.offset + map.scale * distorted;
    const double tight =
        CLAMP(3 * uncertainty, 0.55 * MAX(1, map.scale / 1.5), 3 * MAX(1, map.scale));
    const double tolerance =
        is_loose ? MAX(tight, MAX(1.5 * map.scale, LOOSE_SHARE * reference)) : tight;
    const int unit = is_loose ? 2 : 1,
              shift = unit * (int)lround((start + end - distorted) / (2 * unit));
    const double from_whole = MAX(fabs(start), fabs(end - reference));
    const double from_unscaled = MAX(fabs(start - shift), fabs(end - distorted - shift));

    *is_precise &=
        uncertainty < (MIN(from_whole, from_unscaled) < tolerance ? 1 : 0.4) * MAX(1, map.scale);
    if (from_whole < tolerance &&
        from_whole <= from_unscaled + (distorted == reference ? tolerance : 0))
        return (Span){ { 0, 0 }, { distorted, reference } };
    if (from_unscaled < tolerance)
        return (Span){ { MAX(-shift, 0), MAX(shift, 0) },
                       { MIN(distorted, reference - shift), MIN(distorted + shift, reference) } };
    const double min_crop = is_loose ? MAX(tight, 1.5) : tight;

    return (Span){ { round_crop(-start / map.scale, min_crop / map.scale),
                     round_crop(start, min_crop) },
                   { distorted - round_crop((end - reference) / map.scale, min_crop / map.scale),
                     reference - round_crop(reference - end, min_crop) } };
}

static void round_transform(const PicturePair *pair, const Transform *t, const Step *step,
                            int is_loose, Geometry *g)
{
    Span spans[2];
    Area overlap[SIDES];

    *g = (Geometry){ { whole_picture(&pair->pictures[0]), whole_picture(&pair->pictures[1]) },
                     1,
                     0 };
    if (!find_overlap(pair, t, overlap))
        return;
    g->is_precise = 1;
    for (int axis = 0; axis < 2; axis++) {
        spans[axis] = round_axis(t->axes[axis], side_of(&pair->pictures[FOVEA_DISTORTED], axis),
                                 side_of(&pair->pictures[FOVEA_REFERENCE], axis),
                                 step->uncertainty[axis], is_loose, &g->is_precise);
        for (int side = 0; side < SIDES; side++)
            if (spans[axis].ends[side] <= spans[axis].starts[side])
                return;
    }
    for (int side = 0; side < SIDES; side++)
        g->areas[side] = (FoveaRect){ spans[0].starts[side], spans[1].starts[side],
                                      spans[0].ends[side] - spans[0].starts[side],
                                      spans[1].ends[side] - spans[1].starts[side] };
}

/* ---- Fitting ---- */

static int measure(const PicturePair *pair, Geometry *g, int width)
{
    Transform t = transform_of(g);
    Step step;
    const int status = take_step(pair, &t, width, &step);

    g->error = step.error;
    return status;
}

int fovea_geometry_measure(const PicturePair *pair, Geometry *g)
{
    return measure(pair, g, FINEST);
}

int fovea_geometry_fit(const PicturePair *pair, Transform t, int max_width, Geometry *g)
{
    Step step = { .error = 1 };

    max_width = MIN(max_width, FINEST);
    for (int width = COARSEST; width <= max_width; width *= 2) {
        for (int i = 0; i < MAX_ITERATIONS && (!i || step.size > CONVERGED); i++) {
            const int status = take_step(pair, &t, width, &step);

            if (status < 0)
                return status;
        }
    }
    Geometry loose;

    round_transform(pair, &t, &step, 0, g);
    round_transform(pair, &t, &step, 1, &loose);
    int status = measure(pair, g, max_width);

    if (status < 0 || same_areas(g->areas, loose.areas))
        return status;
    if ((status = measure(pair, &loose, max_width)) < 0)
        return status;
    if (loose.error < ABOUT_AS_GOOD * g->error)
        *g = loose;
    return FOVEA_OK;
}

/* Most pairs need no correction, which one step at the finest level shows. */
int fovea_geometry_refine(const PicturePair *pair, Geometry *g)
{
    Transform t = transform_of(g);
    Geometry found;
    Step step;
    int status = take_step(pair, &t, FINEST, &step);

    if (status < 0)
        return status;
    round_transform(pair, &t, &step, 0, &found);
    g->error = step.error;
    g->is_precise = found.is_precise;
    if (same_areas(found.areas, g->areas) && step.size < 0.25 && step.error < 0.3)
        return FOVEA_OK;
    if ((status = fovea_geometry_fit(pair, transform_of(g), FINEST, &found)) < 0)
        return status;
    if (found.error <= g->error || same_areas(found.areas, g->areas))
        *g = found;
    return FOVEA_OK;
}
