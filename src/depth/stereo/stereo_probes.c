/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds a probe: an exhaustive search on the coarsest level, and then Lucas-Kanade on the finer
 * ones. Neither depends on the exposure.
 */
#include "depth/stereo/stereo_probes.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLE_COLUMNS = 4,
    SAMPLE_ROWS = PATCH_SAMPLES / SAMPLE_COLUMNS,
    SAMPLE_SPACING = 2,
    MAX_MATCH_COST = 18 * PATCH_SAMPLES, /* the best of many chance matches costs more */
    MAX_SEARCHED_DY = 12,
    PATCH = 16, /* the side of the patch that is refined */
    MAX_ITERATIONS = 6,
};

#define MIN_CORRELATION 0.8
#define MIN_DEVIATION   256.0 /* of a patch's samples: one 8-bit step */
#define MIN_DY_VARIANCE 0.004 /* for the errors that the residual does not show */

typedef struct Position {
    int x, y;
} Position;

/* Returns the lesser of the horizontal and the vertical detail around a pixel. */
static int corner_strength(const GrayPlane *plane, Position at)
{
    int across = 0, down = 0;

    for (int y = -2; y <= 2; y += 2) {
        const int16_t *row = gray_row(plane, at.y + y) + at.x;

        for (int x = -2; x <= 2; x += 2) {
            across += abs(row[x + 1] - row[x - 1]);
            down += abs(row[x + plane->pitch] - row[x - plane->pitch]);
        }
    }
    return MIN(across, down);
}

/* Each probe takes the best of nine places in its part of the picture. */
static Position place_probe(const GrayPlane *plane, int index)
{
    Position best = { 0, 0 };

    for (int i = 0, strongest = -1; i < 9; i++) {
        const int column = 3 * (index % PROBE_COLUMNS) + i % 3,
                  row = 3 * (index / PROBE_COLUMNS) + i / 3;
        const Position at = { PATCH_MARGIN + (2 * column + 1) * (plane->width - 2 * PATCH_MARGIN) /
                                                 (6 * PROBE_COLUMNS),
                              PATCH_MARGIN + (2 * row + 1) * (plane->height - 2 * PATCH_MARGIN) /
                                                 (6 * PROBE_ROWS) };
        const int strength = corner_strength(plane, at);

        best = strength > strongest ? at : best;
        strongest = MAX(strongest, strength);
    }
    return best;
}

uint32_t fovea_patch_search(const StereoDsp *dsp, const Features *features, const GrayPlane *plane,
                            int x, int y, int dy, int first, int count)
{
    const uint8_t *ref[PATCH_SAMPLES], *other[PATCH_SAMPLES];

    UNROLL
    for (int i = 0; i < PATCH_SAMPLES; i++) {
        const int column = x + (2 * (i % SAMPLE_COLUMNS) + 1 - SAMPLE_COLUMNS) * SAMPLE_SPACING / 2,
                  row = y + (i / SAMPLE_COLUMNS - SAMPLE_ROWS / 2) * SAMPLE_SPACING;

        ref[i] = features_at(features[LEFT], column, row);
        other[i] = features_at(features[RIGHT], plane->width - 1 - column + first,
                               CLAMP(row + dy, 0, plane->height - 1));
    }
    return dsp->search(ref, other, features[LEFT].stride, PATCH_SAMPLES, count);
}

/* A match is refused if a distant row has one nearly as good, as in a repeating pattern. */
static int search(double move[2], const Pyramid *p, const StereoDsp *dsp, Position at)
{
    const GrayPlane *plane = p->planes[p->coarsest];
    const int reach =
        CLAMP(MAX(plane->height / 30, MAX_SEARCHED_DY >> p->coarsest), 4, MAX_SEARCHED_DY);
    const int first = MAX(at.x + PATCH_MARGIN - plane->width, -plane->width / 2),
              last = MIN(at.x - PATCH_MARGIN + 1, plane->width / 2);
    uint32_t found[2 * MAX_SEARCHED_DY + 1] = { 0 };
    int best = 0;

    for (int i = 0; i <= 2 * reach; i++) {
        found[i] = fovea_patch_search(dsp, p->features, plane, at.x, at.y, i - reach, first,
                                      last + 1 - first);
        best = found[i] < found[best] ? i : best;
    }
    for (int i = 0; i <= 2 * reach; i++)
        if (abs(i - best) > 2 && 9 * (found[i] >> 16) <= 10 * (found[best] >> 16))
            return 0;
    move[0] = -(first + (int)(found[best] & 0xffff));
    move[1] = best - reach;
    return found[best] >> 16 <= MAX_MATCH_COST;
}

/* ---- Refinement. Sums run down each column first, so that they vectorise. ---- */

typedef struct Patch {
    float samples[PATCH][PATCH];
} Patch;

static double dot(const Patch *a, const Patch *b)
{
    float sums[PATCH] = { 0 };
    double total = 0;

    for (int y = 0; y < PATCH; y++)
        for (int x = 0; x < PATCH; x++)
            sums[x] += a->samples[y][x] * b->samples[y][x];
    for (int x = 0; x < PATCH; x++)
        total += sums[x];
    return total;
}

/* Subtracts the mean, and returns it. */
static double centre(Patch *patch)
{
    float sums[PATCH] = { 0 }, mean = 0;

    for (int y = 0; y < PATCH; y++)
        for (int x = 0; x < PATCH; x++)
            sums[x] += patch->samples[y][x];
    for (int x = 0; x < PATCH; x++)
        mean += sums[x] / (PATCH * PATCH);
    for (int y = 0; y < PATCH; y++)
        for (int x = 0; x < PATCH; x++)
            patch->samples[y][x] -= mean;
    return mean;
}

/* Returns 0 if the patch is not wholly inside the plane. */
static int sample_patch(Patch *patch, const GrayPlane *plane, double left, double top)
{
    if (!(left >= 0 && top >= 0 && left + PATCH < plane->width && top + PATCH < plane->height))
        return 0;
    const float across = (float)(left - floor(left)), down = (float)(top - floor(top));
    float rows[PATCH + 1][PATCH];

    for (int y = 0; y <= PATCH; y++) {
        const int16_t *row = gray_row(plane, (int)top + y) + (int)left;

        for (int x = 0; x < PATCH; x++)
            rows[y][x] = (float)row[x] + across * (float)(row[x + 1] - row[x]);
    }
    for (int y = 0; y < PATCH; y++)
        for (int x = 0; x < PATCH; x++)
            patch->samples[y][x] = rows[y][x] + down * (rows[y + 1][x] - rows[y][x]);
    return 1;
}

typedef struct Template {
    Patch values, dx, dy;
    double mean, energy, xx, xy, yy, value_dx, value_dy;
} Template;

static void make_template(Template *t, const GrayPlane *plane, Position corner)
{
    for (int y = 0, pitch = plane->pitch; y < PATCH; y++) {
        const int16_t *row = gray_row(plane, corner.y + y) + corner.x;

        for (int x = 0; x < PATCH; x++) {
            t->values.samples[y][x] = row[x];
            t->dx.samples[y][x] = 0.5F * (float)(row[x + 1] - row[x - 1]);
            t->dy.samples[y][x] = 0.5F * (float)(row[x + pitch] - row[x - pitch]);
        }
    }
    t->mean = centre(&t->values);
    centre(&t->dx);
    centre(&t->dy);
    t->energy = dot(&t->values, &t->values);
    t->xx = dot(&t->dx, &t->dx);
    t->xy = dot(&t->dx, &t->dy);
    t->yy = dot(&t->dy, &t->dy);
    t->value_dx = dot(&t->values, &t->dx);
    t->value_dy = dot(&t->values, &t->dy);
}

/* Improves `move` until a step is below `tolerance`. Returns 0 if the patches do not agree. */
static int refine(Probe *probe, double move[2], const GrayPlane *planes, Position at,
                  double tolerance)
{
    const Position corner = { CLAMP(at.x - PATCH / 2, 1, planes->width - PATCH - 1),
                              CLAMP(at.y - PATCH / 2, 1, planes->height - PATCH - 1) };
    const double pixels = PATCH * PATCH;
    Template t;
    Patch other;

    make_template(&t, &planes[LEFT], corner);
    const double determinant = t.xx * t.yy - t.xy * t.xy;

    if (t.energy < pixels * MIN_DEVIATION * MIN_DEVIATION || !(determinant > 0))
        return 0;
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        if (!sample_patch(&other, &planes[RIGHT], corner.x + move[0], corner.y + move[1]))
            return 0;
        const double mean = centre(&other), energy = dot(&other, &other) + 1;
        const double gain = sqrt(t.energy / energy), damping = i < 2 ? 1 : 0.6;
        const double ex = gain * dot(&other, &t.dx) - t.value_dx,
                     ey = gain * dot(&other, &t.dy) - t.value_dy;
        const double step[2] = { (t.yy * ex - t.xy * ey) / determinant,
                                 (t.xx * ey - t.xy * ex) / determinant };

        for (int axis = 0; axis < 2; axis++)
            move[axis] -= damping * CLAMP(step[axis], -1, 1);
        if (fabs(step[0]) > 2 * tolerance || fabs(step[1]) > tolerance)
            continue;
        const double correlation = gain * dot(&other, &t.values) / t.energy;
        /* The residual is correlated over about eight pixels. */
        const double noise = 16 * MAX(1 - correlation, 0) * t.energy / pixels;

        *probe = (Probe){ 1 / (noise * t.xx / determinant + MIN_DY_VARIANCE),
                          corner.x + move[0] + (PATCH - planes->width) / 2.0,
                          corner.y + (PATCH - planes->height) / 2.0,
                          move[1],
                          { t.mean, mean },
                          { t.energy / pixels, energy / pixels },
                          .disparity = -move[0] };
        return correlation >= MIN_CORRELATION;
    }
    return 0;
}

static int track(Probe *probe, int index, const Pyramid *p, const StereoDsp *dsp)
{
    const GrayPlane *coarse = p->planes[p->coarsest];
    double move[2];

    if (MIN(coarse->width, coarse->height) < PATCH + 2)
        return 0;
    const Position start = place_probe(coarse, index);
    Position at = start;

    if (!search(move, p, dsp, at))
        return 0;
    for (int level = p->coarsest - 1; level >= 0; level--) {
        at = (Position){ 2 * at.x + 1, 2 * at.y + 1 };
        move[0] *= 2;
        move[1] *= 2;
        if (level && !refine(probe, move, p->planes[level], at, 0.3))
            return 0;
    }
    const int is_found = refine(probe, move, p->planes[0], at, 0.08);

    probe->column = start.x;
    probe->row = start.y;
    return is_found;
}

void fovea_probe_find(Probe *probe, int index, const Pyramid *pyramid, const StereoDsp *dsp)
{
    if (!track(probe, index, pyramid, dsp))
        *probe = (Probe){ .weight = 0 };
}
