/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decides which of the differences that pairing corrected are defects: those that a viewer would
 * notice, such as lost frames, pauses, an early end or cropped content. Black bars, a few cropped
 * lines and a leader are not defects.
 */
#include <math.h>

#include "sync/context.h"

#define FEW_LINES          8
#define FEW_LINES_SHARE    0.015 /* of a side, if that is more */
#define FEW_FRAMES         2     /* distorted frames that may be missing at the end */
#define MIN_VISIBLE_CHANGE 0.25  /* in squared 8-bit steps of a thumbnail */
#define PAUSE_SECONDS      0.4

static int64_t current_number(const FoveaPairing *p)
{
    return p->first_number + p->next[FOVEA_REFERENCE];
}

static int counts_as_defect(const FoveaPairing *p, int64_t number)
{
    return number >= p->params.start_frame &&
           (!p->params.end_frame || number < p->params.end_frame);
}

static void count(const FoveaPairing *p, FrameCount *counter)
{
    if (counts_as_defect(p, current_number(p)))
        fovea_count_frame(&counter->count, &counter->frames, current_number(p));
}

static double distance_between(const FoveaPairing *p, const QueuedFrame *a, const QueuedFrame *b)
{
    return a->variance + b->variance - 2 * covariance_of(p->matcher.finder.dsp, a, b);
}

/* ---- Time ---- */

/*
 * Returns whether a viewer would miss this reference frame. That excludes a duplicate that the
 * encoder left out, and a frame lost to rounding in a frame rate conversion.
 */
static int is_visible_loss(const FoveaPairing *p, const QueuedFrame *reference)
{
    const QueuedFrame *shown = p->shown < 0 ? NULL : frame_of(p, FOVEA_DISTORTED, p->shown);
    const int is_converted = shown && p->matcher.rates_differ && !shown->match.is_by_index;
    const double elapsed = reference->given.time - p->defects.paired_time;

    if (shown && !shown->match.is_by_index &&
        elapsed < (is_converted ? 1.45 : 0.9) * p->distorted_interval)
        return 0;
    if (!uses_pictures(p))
        return 1;
    if (!shown)
        return reference->variance >= FLAT_VARIANCE;
    return distance_between(p, reference, &p->defects.paired) > MIN_VISIBLE_CHANGE;
}

void fovea_classify_pair(FoveaPairing *p, const QueuedFrame *reference)
{
    Defects *d = &p->defects;

    if (d->pause_seconds >= PAUSE_SECONDS && p->step.is_in_range &&
        counts_as_defect(p, current_number(p))) {
        d->inserted.frames = FOVEA_FRAMES(
            d->inserted.count ? d->inserted.frames.first : current_number(p), current_number(p));
        d->inserted.count += d->pause_frames;
    }
    d->pause_seconds = 0;
    d->pause_frames = 0;
    d->paired_time = reference->given.time;
    if (uses_pictures(p))
        d->paired = *reference;
}

void fovea_classify_gap(FoveaPairing *p, const QueuedFrame *reference, int is_past_end)
{
    if (is_past_end && (!uses_pictures(p) || reference->variance >= FLAT_VARIANCE))
        count(p, &p->defects.past_end[FOVEA_REFERENCE]);
    else if (!is_past_end && is_visible_loss(p, reference))
        count(p, &p->defects.lost);
}

void fovea_classify_skipped_head(FoveaPairing *p, int64_t frames)
{
    if (counts_as_defect(p, MIN(p->params.start_frame, frames - 1)))
        p->defects.lost =
            (FrameCount){ frames - p->params.start_frame, { p->params.start_frame, frames - 1 } };
}

/*
 * After the reference's end, black frames and a still card are padding. Moving pictures mean that
 * the reference was cut short.
 */
void fovea_classify_extra(FoveaPairing *p, const QueuedFrame *frame, int is_trailing)
{
    Defects *d = &p->defects;

    if (!is_trailing && frame->match.is_added && p->has_shown_picture) {
        d->pause_seconds += frame->given.duration;
        d->pause_frames++;
    }
    if (!is_trailing)
        return;
    if (!uses_pictures(p) || (frame->variance >= FLAT_VARIANCE &&
                              distance_between(p, frame, &d->trailing) > FLAT_VARIANCE)) {
        count(p, &d->past_end[FOVEA_DISTORTED]);
        if (uses_pictures(p))
            d->trailing = *frame;
    }
}

/* ---- Geometry ---- */

int fovea_check_crop(FoveaPairing *p, int64_t number)
{
    const FoveaRect area = p->registration.areas[FOVEA_REFERENCE],
                    whole = p->registration.pictures[FOVEA_REFERENCE];
    const QueuedFrame *frame = frame_of(p, FOVEA_REFERENCE, number);
    FoveaPicture picture;
    Area active;
    if (same_rect(area, whole) || frame->variance < DETAILED_VARIANCE ||
        frame->given.width != whole.width || frame->given.height != whole.height)
        return FOVEA_OK;
    int status = fovea_load_picture(p, FOVEA_REFERENCE, frame->given.frame, &picture);

    if (status < 0 ||
        (status = fovea_find_active_area(&p->thumbnailer, p->scratch, &picture, &active)) < 0)
        return status;
    const double lost[2] = {
        MAX(area.x - active.x, 0) + MAX(active.x + active.width - area.x - area.width, 0),
        MAX(area.y - active.y, 0) + MAX(active.y + active.height - area.y - area.height, 0)
    };

    if (!p->defects.cropped.count && (lost[0] > MAX(FEW_LINES, FEW_LINES_SHARE * whole.width) ||
                                      lost[1] > MAX(FEW_LINES, FEW_LINES_SHARE * whole.height))) {
        count(p, &p->defects.cropped);
        p->defects.lost_columns = (int)lround(lost[0]);
        p->defects.lost_rows = (int)lround(lost[1]);
    }
    return FOVEA_OK;
}

/*
 * Returns the shift along one axis, in distorted samples, from the margins outside the common area.
 * The pictures are shifted if each has a margin at the opposite end.
 */
static int shift_along(int distorted_start, int distorted_end, int reference_start,
                       int reference_end)
{
    return (reference_end ? distorted_start : 0) - (reference_start ? distorted_end : 0);
}

static void report_shift(const FoveaPairing *p, const FoveaPairingReport *to)
{
    const FoveaRect *areas = p->registration.areas, *whole = p->registration.pictures;
    int right[SIDES], bottom[SIDES];

    for (int side = 0; side < SIDES; side++) {
        right[side] = whole[side].width - areas[side].x - areas[side].width;
        bottom[side] = whole[side].height - areas[side].y - areas[side].height;
    }
    const int x = shift_along(areas[0].x, right[0], areas[1].x, right[1]);
    const int y = shift_along(areas[0].y, bottom[0], areas[1].y, bottom[1]);

    if (x || y)
        FOVEA_DIAGNOSE(to->list, FOVEA_DIAGNOSTIC_PICTURE_SHIFTED, to->rendition, FOVEA_WHOLE_VIDEO,
                       x, y);
}

void fovea_report_defects(const FoveaPairing *p, const FoveaPairingReport *to)
{
    const Defects *d = &p->defects;
    const double ratio =
        fovea_frame_rate(p, FOVEA_REFERENCE) / fovea_frame_rate(p, FOVEA_DISTORTED);

    if (d->lost.count)
        FOVEA_DIAGNOSE(to->list, FOVEA_DIAGNOSTIC_FRAMES_LOST, to->rendition, d->lost.frames,
                       to->roles[FOVEA_DISTORTED], d->lost.count);
    if (d->inserted.count)
        FOVEA_DIAGNOSE(to->list, FOVEA_DIAGNOSTIC_FRAMES_INSERTED, to->rendition,
                       d->inserted.frames, to->roles[FOVEA_DISTORTED], d->inserted.count);
    for (int side = 0; side < SIDES; side++) {
        /* At a lower rate, the last frame stands for several of the other video. */
        const double each = ceil(fmax((side == FOVEA_REFERENCE ? ratio : 1 / ratio) - 0.01, 1));

        if ((double)d->past_end[side].count > (FEW_FRAMES + 1) * each - 1 ||
            (side == FOVEA_REFERENCE && d->past_end[side].count > p->stats.pairs * (int64_t)each))
            FOVEA_DIAGNOSE(to->list, FOVEA_DIAGNOSTIC_ENDS_EARLY, to->rendition,
                           d->past_end[side].frames, to->roles[!side], to->roles[side]);
    }
    if (d->cropped.count)
        FOVEA_DIAGNOSE(to->list, FOVEA_DIAGNOSTIC_PICTURE_LOST, to->rendition, d->cropped.frames,
                       d->lost_columns, d->lost_rows);
    report_shift(p, to);
}
