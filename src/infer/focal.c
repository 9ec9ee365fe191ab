/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "infer/focal.h"

#include <math.h>

#include "base/util.h"

enum {
    MAX_STEPS = 50,
    MAX_HALVINGS = 20,
};

/*
 * Only differences in depth separate the focal length from the shift. Their spread must exceed this
 * fraction of the depth, and this multiple of the fit's relative error.
 */
#define MIN_SPREAD          1e-3
#define MIN_SPREAD_TO_ERROR 3

typedef struct Problem {
    const PointSample *samples;
    int count;
    double focal; /* 0 if it is fitted */
    double nearest;
} Problem;

/* The sums over the samples at one shift. With w = 1 / (z + shift) and p = w * (x, y): */
typedef struct Sums {
    double shift, focal, cost;
    double pp[3]; /* of p.p, times 1, w and w^2 */
    double pu[2]; /* of p.(u, v), times 1 and w */
    double uu;
} Sums;

/* The cost is infinite if a point would lie behind the camera, or the picture be mirrored. */
static Sums evaluate(const Problem *p, double shift)
{
    Sums s = { shift, .cost = INFINITY };

    if (!(p->nearest + shift > 0))
        return s;
    for (const PointSample *a = p->samples; a < p->samples + p->count; a++) {
        const double w = 1 / (a->z + shift), x = a->x * w, y = a->y * w;
        const double pp = x * x + y * y, pu = x * a->u + y * a->v;

        s.pp[0] += pp;
        s.pp[1] += pp * w;
        s.pp[2] += pp * w * w;
        s.pu[0] += pu;
        s.pu[1] += pu * w;
        s.uu += (double)a->u * a->u + (double)a->v * a->v;
    }
    s.focal = p->focal > 0 ? p->focal : s.pu[0] / s.pp[0];
    if (s.focal > 0 && s.pu[0] > 0)
        s.cost = fmax(s.focal * (s.focal * s.pp[0] - 2 * s.pu[0]) + s.uu, 0);
    return s;
}

/* Solves focal * x - u * shift = u * z, and the same for y and v, by least squares. */
static double linear_shift(const Problem *p, double focal)
{
    double xx = 0, xu = 0, uu = 0, xuz = 0, uuz = 0;

    for (const PointSample *a = p->samples; a < p->samples + p->count; a++) {
        const double along = (double)a->x * a->u + (double)a->y * a->v,
                     square = (double)a->u * a->u + (double)a->v * a->v;

        xx += (double)a->x * a->x + (double)a->y * a->y;
        xu += along;
        uu += square;
        xuz += along * a->z;
        uuz += square * a->z;
    }
    if (focal == 0)
        focal = (xuz * uu - xu * uuz) / (xx * uu - xu * xu);
    return (focal * xu - uuz) / uu;
}

/* Gauss-Newton steps in the shift. A fitted focal length follows it, which lessens the curvature.
 */
static Sums refine(const Problem *p, Sums s)
{
    for (int i = 0; i < MAX_STEPS && isfinite(s.cost); i++) {
        const double curvature = s.pp[2] - (p->focal > 0 ? 0 : s.pp[1] * s.pp[1] / s.pp[0]);
        double step = (s.focal * s.pp[1] - s.pu[1]) / (s.focal * curvature);
        Sums next = evaluate(p, s.shift + step);

        for (int j = 0; j < MAX_HALVINGS && !(next.cost <= s.cost); j++)
            next = evaluate(p, s.shift + (step /= 2));
        if (!(next.cost < s.cost))
            break;
        s = next;
        if (fabs(step) < 1e-7 * (p->nearest + s.shift))
            break;
    }
    return s;
}

static int has_depth_spread(const Sums *s)
{
    const double spread = sqrt(fmax(s->pp[2] * s->pp[0] / (s->pp[1] * s->pp[1]) - 1, 0));

    return spread > MIN_SPREAD && spread > MIN_SPREAD_TO_ERROR * sqrt(s->cost / s->uu);
}

FocalFit fovea_fit_focal(const PointSample *samples, int count, double focal)
{
    const double usual_focal = 1.5; /* about 60 degrees across 16:9 */
    Problem p = { samples, count, focal, INFINITY };

    if (count < 2)
        return (FocalFit){ focal > 0 ? focal : 1, 0, 0 };
    for (int i = 0; i < count; i++)
        p.nearest = MIN(p.nearest, samples[i].z);
    /* MoGe's own code starts from no shift, and stays there if the shift is not determined. */
    Sums guess = evaluate(&p, p.nearest > 0 ? 0 : linear_shift(&p, usual_focal));

    if (!isfinite(guess.cost))
        guess = evaluate(&p, 1 - p.nearest);
    const Sums linear = evaluate(&p, linear_shift(&p, focal));
    const Sums best = refine(&p, linear.cost < guess.cost ? linear : guess);

    if (isfinite(best.cost) && (focal > 0 || has_depth_spread(&best)))
        return (FocalFit){ best.focal, best.shift, 1 };
    return (FocalFit){ isfinite(guess.cost) ? guess.focal : usual_focal, guess.shift, 0 };
}
