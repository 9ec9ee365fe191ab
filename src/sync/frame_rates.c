/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Tells a frame rate conversion from lost frames. Each video's frame interval comes from its
 * nominal rate and its first timestamps. A reference frame that falls within one distorted interval
 * of the last pair was dropped by the conversion.
 */
#include <math.h>

#include "sync/context.h"

enum {
    MEASURED_FRAMES = 5
};

#define ROUNDING 0.0015 /* seconds: the error of an interval between millisecond timestamps */

/* Returns the shortest interval among the first frames, or infinity. */
static double shortest_interval(const FoveaPairing *p, FoveaSide side)
{
    double shortest = INFINITY;

    for (int64_t i = 1; i < MIN(p->queues[side].end, MEASURED_FRAMES); i++)
        shortest =
            MIN(shortest, frame_of(p, side, i)->given.time - frame_of(p, side, i - 1)->given.time);
    return shortest;
}

/*
 * Prefers the measured interval where filters such as select have left the nominal rate too high.
 */
static double steady_interval(const FoveaPairing *p, FoveaSide side)
{
    const double rate = p->params.frame_rates[side], shortest = shortest_interval(p, side);

    if (p->queues[side].end < MEASURED_FRAMES)
        return rate > 0 ? 1 / rate : 0;
    return rate > 0 && shortest * rate < 1.1 ? 1 / rate : MAX(shortest, 0);
}

int fovea_compare_frame_rates(FoveaPairing *p)
{
    const FoveaPairingParams *params = &p->params;

    if (params->hold == FOVEA_HOLD_AUTO || uses_pictures(p)) {
        request_frame(p, FOVEA_DISTORTED, MEASURED_FRAMES - 1);
        request_frame(p, FOVEA_REFERENCE, MEASURED_FRAMES - 1);
    }
    if (p->wants[FOVEA_DISTORTED] || p->wants[FOVEA_REFERENCE])
        return FOVEA_AGAIN;
    const double distorted = steady_interval(p, FOVEA_DISTORTED),
                 reference = steady_interval(p, FOVEA_REFERENCE);
    const double shortest = shortest_interval(p, FOVEA_REFERENCE);
    const int is_slower = distorted > reference * (1 + SAME_RATE) ||
                          (shortest < distorted - ROUNDING &&
                           shortest_interval(p, FOVEA_DISTORTED) > shortest + ROUNDING);

    p->distorted_interval = distorted;
    p->matcher.rates_differ = fabs(distorted - reference) > SAME_RATE * reference;
    p->registration.drops_frames =
        params->hold == FOVEA_HOLD_NEVER ||
        (params->hold == FOVEA_HOLD_AUTO && params->sync != FOVEA_SYNC_INDEX && is_slower);
    return FOVEA_OK;
}

double fovea_frame_rate(const FoveaPairing *p, FoveaSide side)
{
    const FrameQueue *queue = &p->queues[side];

    if (side == FOVEA_DISTORTED && p->distorted_interval > 0)
        return 1 / p->distorted_interval;
    if (p->params.frame_rates[side] > 0)
        return p->params.frame_rates[side];
    return queue->end > 1 ? (double)(queue->end - 1) / queued(queue, queue->end - 1)->given.time
                          : NAN;
}

/* Returns whether the next distorted frame follows with no gap in its timestamp or its content. */
static int is_followed_in_time(const FoveaPairing *p)
{
    if (!uses_pictures(p) || p->next[FOVEA_DISTORTED] >= p->matcher.decided)
        return 0;
    const QueuedFrame *next = frame_of(p, FOVEA_DISTORTED, p->next[FOVEA_DISTORTED]);

    return !next->match.is_edit &&
           next->given.time - frame_of(p, FOVEA_DISTORTED, p->shown)->given.time <
               1.5 * p->distorted_interval;
}

/*
 * A frame counts as dropped if it follows the last pair sooner than the next distorted frame can,
 * or if it is shorter than a distorted frame.
 */
int fovea_is_dropped_by_conversion(const FoveaPairing *p)
{
    const int64_t number = p->next[FOVEA_REFERENCE];
    const double time = frame_of(p, FOVEA_REFERENCE, number)->given.time;
    const double interval = p->distorted_interval, elapsed = time - p->paired_time;
    const double ratio = interval * p->params.frame_rates[FOVEA_REFERENCE];

    if (is_followed_in_time(p))
        return 1;
    if (elapsed < interval - ROUNDING ||
        (elapsed < interval + ROUNDING && p->dropped + 1 < ratio - SAME_RATE))
        return 1;
    return !p->dropped && number + 1 < p->queues[FOVEA_REFERENCE].end &&
           frame_of(p, FOVEA_REFERENCE, number + 1)->given.time - time < interval - ROUNDING;
}
