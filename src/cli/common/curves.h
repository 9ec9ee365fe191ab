/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Curves of quality against bit rate. */
#ifndef FOVEA_CLI_COMMON_CURVES_H
#define FOVEA_CLI_COMMON_CURVES_H

enum {
    MAX_POINTS = 1024
};

typedef struct RatePoint {
    double kbps, quality; /* more is better */
    int index;            /* the caller's */
} RatePoint;

void curve_sort(RatePoint *points, int count);

/*
 * Leaves at the front, by rising rate, those that no other point or mix of two beats. Returns how
 * many.
 */
int curve_hull(RatePoint *points, int count);

/* Fritsch and Butland's monotone cubic, through at least two points whose x rises. */
typedef struct Cubic {
    double x[MAX_POINTS], y[MAX_POINTS];
    int count;
} Cubic;

/* Both need places within its range. */
double cubic_at(const Cubic *cubic, double x);
double cubic_mean(const Cubic *cubic, double from, double to);

#endif
