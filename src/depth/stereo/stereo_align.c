/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Estimates the right view's misalignment and exposure from the probes, some of which are false. */
#include <math.h>

#include "depth/stereo/stereo_probes.h"

enum {
    MIN_PROBES = 6,
    HYPOTHESES = 48,
    REFITS = 4,
    TERMS = 3,
};

#define TOLERANCE     1.0  /* in pixels: a probe further from the fit has no weight */
#define SLOPE_PRIOR   0.03 /* the expected magnitude of roll and zoom */
#define SIGNIFICANCE  3.0  /* in standard errors: a smaller roll or zoom is taken to be 0 */
#define MAX_GAIN      8.0
#define MIN_DEVIATION 512.0 /* below this, the contrast of the views is not compared */

static double residual(const Alignment *a, const Probe *p)
{
    return p->dy - a->offset - a->roll * p->x - a->zoom * p->y;
}

/* Tukey's biweight. */
static double agreement(const Alignment *a, const Probe *p)
{
    const double r = residual(a, p) / TOLERANCE;

    return fabs(r) < 1 ? (1 - r * r) * (1 - r * r) : 0;
}

static double support_of(const Alignment *a, const Probe *probes, int count)
{
    double support = 0;

    for (int i = 0; i < count; i++)
        support += agreement(a, &probes[i]);
    return support;
}

/*
 * Weighted least squares, with a prior of 0 for roll and zoom whose precisions are `priors`. With
 * `guess`, probes are also weighted by their agreement with it. Gives the variances of roll and
 * zoom.
 */
static Alignment solve(const Probe *probes, int count, const Alignment *guess,
                       const double priors[2], double variances[2])
{
    double total = 1e-9, mean[TERMS] = { 0 }, moments[TERMS][TERMS] = { { 0 } };

    for (int i = 0; i < count; i++) {
        const Probe *p = &probes[i];
        const double w = p->weight * (guess ? agreement(guess, p) : 1), v[] = { p->x, p->y, p->dy };

        total += w;
        for (int j = 0; j < TERMS; j++) {
            mean[j] += w * v[j];
            for (int k = 0; k < TERMS; k++)
                moments[j][k] += w * v[j] * v[k];
        }
    }
    for (int j = 0; j < TERMS * TERMS; j++)
        moments[j / TERMS][j % TERMS] -= mean[j / TERMS] * mean[j % TERMS] / total;
    const double xx = moments[0][0] + priors[0], yy = moments[1][1] + priors[1], xy = moments[0][1];
    const double determinant = xx * yy - xy * xy;
    const double roll = (yy * moments[0][2] - xy * moments[1][2]) / determinant,
                 zoom = (xx * moments[1][2] - xy * moments[0][2]) / determinant;

    variances[0] = yy / determinant;
    variances[1] = xx / determinant;
    return (Alignment){ (mean[2] - roll * mean[0] - zoom * mean[1]) / total, roll, zoom };
}

/* RANSAC, with a fixed sequence of samples. Perfect alignment is the first hypothesis. */
static Alignment best_hypothesis(const Probe *probes, int count, const double priors[2])
{
    Alignment best = { 0, 0, 0 };
    double most = support_of(&best, probes, count), variances[2];
    uint32_t state = 1;

    for (int i = 0; i < HYPOTHESES; i++) {
        Probe sample[TERMS];

        for (int j = 0; j < TERMS; j++) {
            state = state * 1664525 + 1013904223;
            sample[j] = probes[(state >> 16) % count];
        }
        const Alignment a = solve(sample, i % 4 ? TERMS : 1, NULL, priors, variances);
        const double support = support_of(&a, probes, count);

        best = support > most ? a : best;
        most = MAX(most, support);
    }
    return best;
}

/* Returns how far the probes scatter about the fit, relative to their own variances. */
static double scatter_of(const Alignment *a, const Probe *probes, int count)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += agreement(a, &probes[i]) * probes[i].weight * pow(residual(a, &probes[i]), 2);
    return MAX(sum / MAX(support_of(a, probes, count) - TERMS, 1), 1);
}

static Alignment fit(const Probe *probes, int count)
{
    double priors[2] = { 1 / (SLOPE_PRIOR * SLOPE_PRIOR), 1 / (SLOPE_PRIOR * SLOPE_PRIOR) };
    double variances[2];
    Alignment a = best_hypothesis(probes, count, priors);

    for (int i = 0; i < REFITS; i++)
        a = solve(probes, count, &a, priors, variances);
    const double limit = SIGNIFICANCE * SIGNIFICANCE * scatter_of(&a, probes, count);
    const int has_roll = a.roll * a.roll > limit * variances[0],
              has_zoom = a.zoom * a.zoom > limit * variances[1];

    priors[0] = has_roll ? priors[0] : 1e30;
    priors[1] = has_zoom ? priors[1] : 1e30;
    a = solve(probes, count, &a, priors, variances);
    return (Alignment){ a.offset, has_roll ? a.roll : 0, has_zoom ? a.zoom : 0 };
}

int fovea_probes_fit(Alignment *alignment, Probe *probes)
{
    Probe found[PROBES];
    int count = 0, agreeing = 0;

    for (int i = 0; i < PROBES; i++)
        if (probes[i].weight > 0)
            found[count++] = probes[i];
    if (count < MIN_PROBES)
        return 0;
    *alignment = fit(found, count);
    for (Probe *p = probes; p < probes + PROBES; p++) {
        p->is_inlier = p->weight > 0 && agreement(alignment, p) > 0;
        agreeing += p->is_inlier;
    }
    return agreeing >= MIN_PROBES && 3 * agreeing > count;
}

Exposure fovea_probes_exposure(const Probe *probes, int count)
{
    double means[VIEWS] = { 0 }, deviations[VIEWS];

    for (int view = 0; view < VIEWS; view++) {
        double squares = 0, used = 0;

        for (const Probe *p = probes; p < probes + count; p++) {
            if (!p->is_inlier)
                continue;
            used++;
            means[view] += p->means[view];
            squares += p->means[view] * p->means[view] + p->variances[view];
        }
        means[view] /= MAX(used, 1);
        deviations[view] = sqrt(MAX(squares / MAX(used, 1) - means[view] * means[view], 0));
    }
    const double gain = MIN(deviations[LEFT], deviations[RIGHT]) < MIN_DEVIATION
                            ? 1
                            : CLAMP(deviations[LEFT] / deviations[RIGHT], 1 / MAX_GAIN, MAX_GAIN);

    return (Exposure){ (int)lround(gain * EXPOSURE_UNIT),
                       (int)lround(means[LEFT] - gain * means[RIGHT]) };
}
