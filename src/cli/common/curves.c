/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/common/curves.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

/* Among equal rates, the best quality comes first. */
static int by_rate(const void *first, const void *second)
{
    const RatePoint *a = first, *b = second;

    if (a->kbps != b->kbps)
        return (a->kbps > b->kbps) - (a->kbps < b->kbps);
    return (a->quality < b->quality) - (a->quality > b->quality);
}

void curve_sort(RatePoint *points, int count)
{
    qsort(points, count, sizeof(*points), by_rate);
}

static double gain_of(RatePoint from, RatePoint to)
{
    return (to.quality - from.quality) / (to.kbps - from.kbps);
}

int curve_hull(RatePoint *points, int count)
{
    int kept = 0;

    curve_sort(points, count);
    for (int i = 0; i < count; i++) {
        if (kept && points[i].quality <= points[kept - 1].quality)
            continue;
        while (kept > 1 &&
               gain_of(points[kept - 2], points[kept - 1]) < gain_of(points[kept - 1], points[i]))
            kept--;
        points[kept++] = points[i];
    }
    return kept;
}

/* ---- The cubic ---- */

static double width_of(const Cubic *c, int piece)
{
    return c->x[piece + 1] - c->x[piece];
}

static double secant_slope(const Cubic *c, int piece)
{
    return (c->y[piece + 1] - c->y[piece]) / width_of(c, piece);
}

/*
 * The slope of the parabola through the last three points, limited so that the curve does not
 * overshoot.
 */
static double slope_at_end(const Cubic *c, int outer, int inner)
{
    const double end = secant_slope(c, outer), next = secant_slope(c, inner);
    const double slope =
        end + (end - next) * width_of(c, outer) / (width_of(c, outer) + width_of(c, inner));

    if (slope * end <= 0)
        return 0;
    return end * next <= 0 && fabs(slope) > 3 * fabs(end) ? 3 * end : slope;
}

/* At an inner point, the slope is a weighted harmonic mean of the secants on both sides. */
static double slope_at(const Cubic *c, int point)
{
    if (c->count == 2)
        return secant_slope(c, 0);
    if (point == 0 || point == c->count - 1)
        return point ? slope_at_end(c, point - 1, point - 2) : slope_at_end(c, 0, 1);
    const double left = secant_slope(c, point - 1), right = secant_slope(c, point);
    const double first = width_of(c, point - 1) + 2 * width_of(c, point),
                 second = 2 * width_of(c, point - 1) + width_of(c, point);

    return left * right > 0 ? (first + second) / (first / left + second / right) : 0;
}

double cubic_at(const Cubic *c, double x)
{
    int piece = 0;

    while (piece < c->count - 2 && x > c->x[piece + 1])
        piece++;
    const double t = (x - c->x[piece]) / width_of(c, piece), rise = secant_slope(c, piece);
    const double bend = (1 - t) * (slope_at(c, piece) - rise) - t * (slope_at(c, piece + 1) - rise);

    return c->y[piece] + (x - c->x[piece]) * (rise + (1 - t) * bend);
}

/* Simpson's rule is exact for each piece. */
double cubic_mean(const Cubic *c, double from, double to)
{
    double sum = 0;

    for (int piece = 0; piece < c->count - 1; piece++) {
        const double a = MAX(from, c->x[piece]), b = MIN(to, c->x[piece + 1]);

        if (a < b)
            sum += (b - a) * (cubic_at(c, a) + 4 * cubic_at(c, (a + b) / 2) + cubic_at(c, b)) / 6;
    }
    return sum / (to - from);
}
