/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/ladder/prediction.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

#define RATE_PER_SIDE 1.5  /* the exponent by which the bit rate grows with the side, at one CRF */
#define UNTRIED       0.03 /* a size is taken to cost this much more than a neighbour with trials */
#define MIN_BASELINE  0.15 /* doublings; trials that are closer give no slope */

/* A trial, in the coordinates in which a size's curve is nearly straight. */
typedef struct Point {
    double crf, loss, log_rate;
} Point;

/* Per unit of CRF. */
typedef struct Slope {
    double loss, log_rate;
} Slope;

typedef struct Curve {
    Point points[MAX_POINTS]; /* by rising CRF */
    int count;
} Curve;

static int by_crf(const void *first, const void *second)
{
    const Point *a = first, *b = second;

    return (a->crf > b->crf) - (a->crf < b->crf);
}

/* With --cap-ratio, the first trials have too loose a cap, and count only until there are others.
 */
static void list_points(Curve *curve, const Ladder *ladder, int size)
{
    curve->count = 0;
    for (int is_strict = ladder->cap_ratio > 0; is_strict >= 0 && !curve->count; is_strict--) {
        for (int i = 0; i < ladder->count; i++) {
            const Trial *t = ladder->trials[i];

            if (is_search_trial(t, ladder->sizes[size]) &&
                (!is_strict || (double)t->encoding.max_rate <= 1300 * ladder->cap_ratio * t->kbps))
                curve->points[curve->count++] =
                    (Point){ t->encoding.crf, score_to_loss(&ladder->score, t->score),
                             log(MAX(t->kbps, 1e-3)) };
        }
    }
    qsort(curve->points, curve->count, sizeof(Point), by_crf);
}

/* From the end in `direction`, 1 for high CRFs, to the nearest point that is far enough. */
static int find_slope(Slope *slope, const Ladder *ladder, const Curve *curve, int direction)
{
    const double doubling = ladder->settings.profile.crf.doubling;
    const int end = direction > 0 ? curve->count - 1 : 0;

    for (int i = end; i >= 0 && i < curve->count; i -= direction) {
        const Point *a = &curve->points[end], *b = &curve->points[i];
        const double doublings = (a->crf - b->crf) / doubling;

        if (fabs(doublings) < MIN_BASELINE)
            continue;
        slope->loss = CLAMP((a->loss - b->loss) / doublings / LOSS_PER_DOUBLING, 0.05, 4) *
                      LOSS_PER_DOUBLING / doubling;
        slope->log_rate = -CLAMP((b->log_rate - a->log_rate) / doublings, 0.02, 3) / doubling;
        return 1;
    }
    return 0;
}

/* For a size whose own trials give none: that of the nearest size that does, or a typical one. */
static Slope borrow_slope(const Ladder *ladder, int size, int direction)
{
    const double doubling = ladder->settings.profile.crf.doubling;
    const Slope typical = { LOSS_PER_DOUBLING / doubling, -M_LN2 / doubling };
    Slope slope;
    Curve curve;

    for (int i = 1; i < 2 * ladder->size_count; i++) {
        const int other = size + (i % 2 ? -(i + 1) / 2 : i / 2);

        if (other < 0 || other >= ladder->size_count)
            continue;
        list_points(&curve, ladder, other);
        /* That size may be near the best that it can do, where its curve is flat. */
        if (find_slope(&slope, ladder, &curve, direction))
            return (Slope){ (slope.loss + typical.loss) / 2,
                            (slope.log_rate + typical.log_rate) / 2 };
    }
    return typical;
}

static Prediction follow_curve(const Ladder *ladder, int size, const Curve *curve, double loss)
{
    for (const Point *a = curve->points, *b = a + 1; b < curve->points + curve->count; a++, b++) {
        if (!(a->loss <= loss && loss < b->loss) || a->crf == b->crf)
            continue;
        const double t = (loss - a->loss) / (b->loss - a->loss), rise = b->log_rate - a->log_rate;
        const double log_rate = a->log_rate + t * rise, doubt = 0.1 * t * (1 - t) * rise * rise;

        return (Prediction){ a->crf + t * (b->crf - a->crf), log_rate, doubt, log_rate - doubt,
                             (b->loss - a->loss) / (b->crf - a->crf) };
    }
    const int direction = loss < curve->points->loss ? -1 : 1;
    const Point *end = &curve->points[direction > 0 ? curve->count - 1 : 0];
    Slope slope;
    const int is_own = find_slope(&slope, ladder, curve, direction);

    if (!is_own)
        slope = borrow_slope(ladder, size, direction);
    const double step = (loss - end->loss) / slope.loss, rise = step * slope.log_rate;

    /* The log rate is convex in the loss, so it is not below the line through a size's own trials.
     */
    return (Prediction){ end->crf + step, end->log_rate + rise, (is_own ? 0.12 : 0.2) * fabs(rise),
                         end->log_rate + rise - (is_own ? 0 : 0.2) * fabs(rise), slope.loss };
}

Prediction predict(const Ladder *ladder, int size, double score)
{
    Curve curve;
    int known = size;

    list_points(&curve, ladder, size);
    for (int i = 1; !curve.count; i++) {
        known = CLAMP(size + (i % 2 ? -(i + 1) / 2 : i / 2), 0, ladder->size_count - 1);
        list_points(&curve, ladder, known);
    }
    Prediction p = follow_curve(ladder, known, &curve, score_to_loss(&ladder->score, score));

    if (known == size)
        return p;
    p.crf += RATE_PER_SIDE * ladder->settings.profile.crf.doubling *
             log2((double)ladder->sizes[size].height / ladder->sizes[known].height);
    p.log_rate += UNTRIED * abs(size - known);
    p.doubt = INFINITY;
    p.least = -INFINITY;
    return p;
}

/* Bisects for the score at which the CRF, or else the negated log rate, has a value. */
static double solve(const Ladder *ladder, int size, int is_rate, double value)
{
    double low = -40, high = 40;

    for (int i = 0; i < 50; i++) {
        const double loss = (low + high) / 2;
        const Prediction p = predict(ladder, size, score_from_loss(&ladder->score, loss));

        *((is_rate ? -p.log_rate : p.crf) < value ? &low : &high) = loss;
    }
    return score_from_loss(&ladder->score, low);
}

double predict_score_at_crf(const Ladder *ladder, int size, double crf)
{
    return solve(ladder, size, 0, crf);
}

double predict_score_at_rate(const Ladder *ladder, int size, double kbps)
{
    return solve(ladder, size, 1, -log(kbps));
}

double predict_slope(const Ladder *ladder, const Trial *trial)
{
    const double typical = LOSS_PER_DOUBLING / ladder->settings.profile.crf.doubling;
    int size = 0;

    while (!is_same_size(ladder->sizes[size], trial->encoding.size))
        size++;
    return CLAMP(predict(ladder, size, trial->score).loss_per_crf, typical / 2, 2 * typical);
}
