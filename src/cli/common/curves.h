/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Curves of quality against bit rate. */
#ifndef FOVEA_CLI_COMMON_CURVES_H
#define FOVEA_CLI_COMMON_CURVES_H

enum {
    MAX_POINTS = 1024
};

typedef struct RatePoint {
    double kbps, quality; /* higher quality is better */
    int index;            /* for the caller's use */
} RatePoint;

void curve_sort(RatePoint *points, int count);

/* Moves the points of the upper convex hull to the front, by rising rate. Returns their number. */
int curve_hull(RatePoint *points, int count);

/* A monotone cubic (Fritsch and Butland) through at least two points with rising x. */
typedef struct Cubic {
    double x[MAX_POINTS], y[MAX_POINTS];
    int count;
} Cubic;

/* The arguments must lie within the curve's range of x. */
double cubic_at(const Cubic *cubic, double x);
double cubic_mean(const Cubic *cubic, double from, double to);

#endif
