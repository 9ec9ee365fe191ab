/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Returns the frames in pairs. It works like a player: for each reference frame it advances the
 * distorted video to that time, and pairs the reference with the frame then on screen. Where the
 * matcher has moved a frame, the matched time replaces the timestamp.
 */
#include <math.h>
#include <stdlib.h>

#include "base/abi.h"
#include "sync/context.h"

/* Times this close are the same, even where no duration is known. */
#define SAME_TIME 1e-6

/* ---- Opening, and taking frames ---- */

static int check_params(FoveaPairingParams *params, FoveaDevice *device, const Log *log)
{
    if ((unsigned)params->sync > FOVEA_SYNC_INDEX || (unsigned)params->hold > FOVEA_HOLD_ALWAYS)
        return FAIL(log, FOVEA_ERROR_INVALID, "The value of sync or hold is unknown");
    if (params->align < FOVEA_ALIGN_OFF || params->align > FOVEA_MAX_ALIGN)
        return FAIL(log, FOVEA_ERROR_INVALID,
                    "The alignment range can be at most %d frames, not %d", FOVEA_MAX_ALIGN,
                    params->align);
    if (params->align != FOVEA_ALIGN_OFF && !params->get_picture)
        return FAIL(log, FOVEA_ERROR_INVALID, "Alignment needs get_picture");
    if (!isfinite(params->offset))
        return FAIL(log, FOVEA_ERROR_INVALID, "The offset is not a finite number");
    if (params->device && !IMPORT_STRUCT(FoveaDevice, device, params->device, vulkan))
        return FAIL(log, FOVEA_ERROR_INVALID, "The device lacks its struct_size");
    return fovea_cpu_resolve(&params->cpu, log);
}

int fovea_pairing_open(FoveaPairing **pairing, const FoveaPairingParams *given)
{
    FoveaDevice device = { FOVEA_DEVICE_INIT };
    FoveaPairingParams params;

    *pairing = NULL;
    if (!IMPORT_STRUCT(FoveaPairingParams, &params, given, log_opaque))
        return FOVEA_ERROR_INVALID;
    const Log log = { params.log, params.log_opaque };
    const int status = check_params(&params, &device, &log);

    if (status < 0)
        return status;
    FoveaPairing *p = *pairing = calloc(1, sizeof(*p));

    if (!p)
        return FAIL_MEMORY(&log);
    p->params = params;
    p->log = log;
    p->shown = -1;
    fovea_thumbnailer_init(&p->thumbnailer, params.cpu, &device, &log);
    fovea_matcher_init(&p->matcher, p->queues, params.cpu, &log);
    p->matcher.reach = MAX(params.align, 0);
    p->matcher.is_fixed = params.align == FOVEA_ALIGN_AUTO && params.sync != FOVEA_SYNC_AUTO;
    return FOVEA_OK;
}

static int is_in_range(const FoveaPairing *p, double time)
{
    return (p->params.start_time == 0 || time >= p->params.start_time) &&
           (p->params.end_time == 0 || time < p->params.end_time);
}

/* Fills in a missing time or duration from the frame before, and sets the frame's clock. */
static void set_times(FoveaPairing *p, FoveaSide side, QueuedFrame *frame)
{
    const int64_t number = p->queues[side].end - 1;
    const FoveaPairingFrame *before =
        number ? &frame_of(p, side, number - 1)->given : &(FoveaPairingFrame){ 0 };
    const double rate = p->params.frame_rates[side];
    FoveaPairingFrame *given = &frame->given;

    if (!isfinite(given->time))
        given->time = before->time + before->duration;
    if (!(given->duration > 0))
        given->duration = given->time > before->time ? given->time - before->time
                                                     : (rate > 0 ? 1 / rate : before->duration);
    frame->time = given->time + (p->params.sync == FOVEA_SYNC_TIME ? given->start : 0) +
                  (side == FOVEA_DISTORTED ? p->params.offset : 0);
    frame->duration = given->duration;
    if (p->params.sync == FOVEA_SYNC_INDEX) {
        frame->time = (double)number;
        frame->duration = 1;
    }
}

static void count_skipped(FoveaPairing *p, FoveaSide side, int64_t count)
{
    Counters *t = &p->counters;

    p->stats.frames[side] += count;
    p->stats.has_moved |= p->params.offset != 0;
    if (!count)
        return;
    t->edits = (FrameCount){ 1, { 0, 0 } };
    if (side == FOVEA_REFERENCE) {
        t->before_start = (FrameCount){ count, { 0, count - 1 } };
        p->stats.missing = t->lost = p->first_number = count;
        fovea_classify_skipped_head(p, count);
    } else {
        t->extra = (FrameCount){ count, { 0, 0 } };
        p->stats.extra = t->added = count;
    }
}

static int take_first_frame(FoveaPairing *p, FoveaSide side, const FoveaPairingFrame *first)
{
    const FoveaRect area = p->params.areas[side], whole = { 0, 0, first->width, first->height };

    if (MAX(whole.width, whole.height) > FOVEA_MAX_SIDE)
        return FAIL(&p->log, FOVEA_ERROR_UNSUPPORTED,
                    "A picture of %dx%d is too large: the limit is %d on a side", whole.width,
                    whole.height, FOVEA_MAX_SIDE);
    p->stats.starts[side] = first->start;
    count_skipped(p, side, MAX(first->skipped, 0));
    p->registration.pictures[side] = whole;
    p->registration.areas[side] = area.width > 0 ? area : whole;
    if (area.width > 0 &&
        (area.height < 1 || area.x < 0 || area.y < 0 || area.x > whole.width - area.width ||
         area.y > whole.height - area.height))
        return FAIL(&p->log, FOVEA_ERROR_INVALID,
                    "The area %dx%d+%d+%d does not lie within a picture of %dx%d", area.width,
                    area.height, area.x, area.y, whole.width, whole.height);
    return FOVEA_OK;
}

static int aligns_next_frames(const FoveaPairing *p)
{
    return uses_pictures(p) && !p->stats.is_over[FOVEA_DISTORTED] &&
           !p->stats.is_over[FOVEA_REFERENCE];
}

int fovea_pairing_add(FoveaPairing *p, FoveaSide side, const FoveaPairingFrame *given)
{
    FoveaPairingFrame imported;

    if (!IMPORT_STRUCT(FoveaPairingFrame, &imported, given, skipped) || !imported.frame)
        return FAIL(&p->log, FOVEA_ERROR_INVALID, "A frame lacks its struct_size or its pointer");
    if ((unsigned)side >= SIDES || p->queues[side].has_ended ||
        MIN(imported.width, imported.height) <= 0) {
        release_frame(p, &imported.frame);
        return FAIL(&p->log, FOVEA_ERROR_INVALID,
                    "A frame is empty, or comes after its video's end");
    }
    QueuedFrame *frame = fovea_frame_queue_append(&p->queues[side]);

    if (!frame) {
        release_frame(p, &imported.frame);
        return FAIL_MEMORY(&p->log);
    }
    if (!(imported.sample_aspect_ratio > 0))
        imported.sample_aspect_ratio = 1;
    frame->given = imported;
    frame->variance = 0;
    set_times(p, side, frame);
    p->wants[side] = 0;
    p->stats.frames[side] += is_in_range(p, frame->given.time);
    const int64_t number = p->stats.added[side]++;
    const int status = number ? FOVEA_OK : take_first_frame(p, side, &imported);

    if (status < 0 || !uses_pictures(p))
        return status;
    return fovea_make_thumbnail(p, side, number);
}

void fovea_pairing_end(FoveaPairing *p, FoveaSide side)
{
    p->queues[side].has_ended = 1;
    p->wants[side] = 0;
}

int fovea_pairing_wants(const FoveaPairing *p, FoveaSide side)
{
    return p->wants[side];
}

const FoveaPairingStats *fovea_pairing_stats(const FoveaPairing *p)
{
    return &p->stats;
}

void fovea_pairing_close(FoveaPairing **pairing)
{
    FoveaPairing *p = *pairing;

    if (!p)
        return;
    fovea_thumbnailer_uninit(&p->thumbnailer);
    for (int side = 0; side < SIDES; side++) {
        for (int64_t number = p->queues[side].first; number < p->queues[side].end; number++)
            release_frame(p, &frame_of(p, side, number)->given.frame);
        release_frame(p, &p->borrowed[side]);
        fovea_frame_queue_free(&p->queues[side]);
    }
    for (int i = 0; i < COUNT_OF(p->scratch); i++)
        fovea_thumbnail_free(&p->scratch[i]);
    fovea_matcher_uninit(&p->matcher);
    free(p);
    *pairing = NULL;
}

/* ---- What is on screen ---- */

typedef struct Span {
    double time, duration;
} Span;

static Span span_of(const QueuedFrame *frame)
{
    const Match *match = &frame->match;

    if (!match->is_moved || isnan(match->time))
        return (Span){ frame->time, frame->duration };
    return (Span){ match->time, match->is_by_index ? match->duration : frame->duration };
}

/* Returns half of the shorter duration: above any timestamp rounding, and below a real step. */
static double tolerance(Span a, Span b)
{
    return MAX(MIN(a.duration, b.duration) / 2 - SAME_TIME, SAME_TIME);
}

static const QueuedFrame *shown_frame(const FoveaPairing *p)
{
    return p->shown < 0 ? NULL : frame_of(p, FOVEA_DISTORTED, p->shown);
}

/*
 * Returns whether the last distorted frame has ended by this reference frame's time. A frame that
 * has not been paired yet gets some slack.
 */
static int last_frame_is_gone(const FoveaPairing *p, Span reference)
{
    const Span shown = span_of(shown_frame(p));
    const double slack = tolerance(shown, reference) * (p->shown_is_paired ? -1 : 1);

    return !p->params.repeats_last && reference.time >= shown.time + shown.duration + slack;
}

/*
 * Returns whether the next frame should replace the one on screen. Its time alone is not enough,
 * since containers give nominal durations and even duplicate timestamps.
 */
static int is_due_by_time(const FoveaPairing *p, Span next, Span reference)
{
    if (next.time > reference.time + tolerance(next, reference))
        return 0;
    if (!shown_frame(p))
        return 1;
    const Span shown = span_of(shown_frame(p));
    const double shown_gap = fabs(shown.time - reference.time);

    if (fabs(next.time - reference.time) < shown_gap - SAME_TIME)
        return 1;
    if (!p->shown_is_paired && shown_gap <= tolerance(shown, reference))
        return 0;
    return next.time <= MAX(shown.time, reference.time) + SAME_TIME;
}

/* What to do with the next distorted frame before the next reference frame's step. */
typedef enum Action {
    ACTION_WAIT,
    ACTION_SHOW,
    ACTION_SKIP, /* it is unmatched */
} Action;

static Action action_for(const FoveaPairing *p, const QueuedFrame *next,
                         const QueuedFrame *reference)
{
    const Match *match = &next->match;
    const QueuedFrame *shown = shown_frame(p);

    if (!match->is_moved)
        return is_due_by_time(p, span_of(next), span_of(reference)) ? ACTION_SHOW : ACTION_WAIT;
    if (match->reference < p->next[FOVEA_REFERENCE])
        return ACTION_SKIP;
    if (match->reference > p->next[FOVEA_REFERENCE] || match->is_added)
        return ACTION_WAIT;
    /* Of two frames for one reference frame the first stays, unless the second is much closer. */
    if (shown && !p->shown_is_paired && shown->match.reference == match->reference)
        return match->distance < shown->match.distance / 2 ? ACTION_SHOW : ACTION_WAIT;
    return ACTION_SHOW;
}

/* ---- Steps ---- */

static void count(FoveaPairing *p, FrameCount *counter)
{
    fovea_count_frame(&counter->count, &counter->frames,
                      p->first_number + p->next[FOVEA_REFERENCE]);
}

/* Stops reading after FOVEA_MAX_TRAILING_FRAMES, since the longer video may be endless. */
static void count_trailing(FoveaPairing *p, FoveaSide side)
{
    if (++p->counters.trailing[side] <= FOVEA_MAX_TRAILING_FRAMES || p->params.reads_all[side] ||
        p->params.repeats_last || p->queues[side].has_ended)
        return;
    p->queues[side].has_ended = p->stats.was_cut_off[side] = 1;
}

/* Fills in the step for a distorted frame that was never paired. */
static void step_unpaired(FoveaPairing *p, int64_t number, int is_trailing)
{
    QueuedFrame *frame = frame_of(p, FOVEA_DISTORTED, number);
    const Match *match = &frame->match;
    const int repeats =
        is_trailing && (match->reference != p->next[FOVEA_REFERENCE] - 1 || !uses_pictures(p))
            ? p->params.repeats_last
            : p->params.pairs_repeats && !match->is_added &&
                  match->reference == p->next[FOVEA_REFERENCE] - 1;
    FoveaPairingStep *step = &p->step;

    step->distorted = p->borrowed[FOVEA_DISTORTED] = frame->given.frame;
    step->reference = repeats ? p->borrowed[FOVEA_REFERENCE] : NULL;
    step->is_repeat = step->reference != NULL;
    step->is_held = 0;
    step->is_unscored = frame->given.is_unscored;
    frame->given.frame = NULL;
    if (step->is_repeat)
        return;
    if (is_trailing)
        count_trailing(p, FOVEA_DISTORTED);
    if (!is_in_range(p, frame->given.time + p->params.offset + p->matcher.shift))
        return;
    p->stats.extra++;
    fovea_classify_extra(p, frame, is_trailing);
    count(p, &p->counters.extra);
    if (match->is_added || (match->is_moved && match->reference == BEFORE_START)) {
        p->counters.added++;
        count(p, &p->counters.edits);
    }
}

/* Takes the current frame off the screen. Returns whether that produced a step. */
static int clear_screen(FoveaPairing *p, int is_trailing)
{
    const int64_t shown = p->shown;

    p->shown = -1;
    if (shown >= 0 && p->shown_is_paired)
        release_frame(p, &frame_of(p, FOVEA_DISTORTED, shown)->given.frame);
    else if (shown >= 0)
        step_unpaired(p, shown, is_trailing);
    return shown >= 0 && !p->shown_is_paired;
}

/*
 * Advances the distorted video to a reference frame, or to its end if that is NULL. Returns
 * FOVEA_END once it is there, FOVEA_OK with the step of an unmatched frame, FOVEA_AGAIN or an
 * error.
 */
static int advance_distorted(FoveaPairing *p, const QueuedFrame *reference)
{
    for (int64_t *number = &p->next[FOVEA_DISTORTED]; request_frame(p, FOVEA_DISTORTED, *number);) {
        const QueuedFrame *next = frame_of(p, FOVEA_DISTORTED, *number);

        if (reference && uses_pictures(p) && *number >= p->matcher.decided) {
            const int status = matcher_result(p, fovea_matcher_decide(&p->matcher));

            if (status != FOVEA_OK)
                return status == MATCH_NOT_DUE ? FOVEA_END : status;
        }
        const Action action = reference ? action_for(p, next, reference) : ACTION_SKIP;

        if (action == ACTION_WAIT)
            return FOVEA_END;
        /* Frames leave in their order, so one on screen that is still unpaired goes first. */
        if ((action == ACTION_SHOW || !reference || !p->shown_is_paired) &&
            clear_screen(p, !reference))
            return FOVEA_OK;
        p->stats.has_moved |= next->match.is_moved;
        if (action == ACTION_SKIP) {
            step_unpaired(p, (*number)++, !reference);
            return FOVEA_OK;
        }
        p->shown = (*number)++;
        p->shown_is_paired = 0;
    }
    if (p->wants[FOVEA_DISTORTED])
        return FOVEA_AGAIN;
    if (p->shown >= 0 && (!reference || last_frame_is_gone(p, span_of(reference))) &&
        clear_screen(p, !reference))
        return FOVEA_OK;
    return FOVEA_END;
}

static int distorted_is_over(const FoveaPairing *p)
{
    const FrameQueue *queue = &p->queues[FOVEA_DISTORTED];

    return queue->has_ended && p->next[FOVEA_DISTORTED] == queue->end && p->shown < 0;
}

/* Counts an unmatched reference frame. Returns whether the frame on screen is held for it. */
static int count_gap(FoveaPairing *p, const QueuedFrame *reference)
{
    const QueuedFrame *shown = shown_frame(p);
    const int64_t next = p->next[FOVEA_DISTORTED];
    const int is_lost =
        next < p->matcher.decided && frame_of(p, FOVEA_DISTORTED, next)->match.is_moved;
    const int is_converted = shown && p->registration.drops_frames && !shown->match.is_by_index &&
                             fovea_is_dropped_by_conversion(p);
    /* No frame is held for black frames that were trimmed from the encode. */
    const int is_trimmed =
        is_lost && shown && MAX(shown->variance, reference->variance) < FLAT_VARIANCE;
    const int is_after_loss = p->paired_time > p->defects.paired_time && !distorted_is_over(p);
    Counters *t = &p->counters;
    FrameCount *kind = &t->in_gaps;

    if (is_converted)
        kind = &t->converted;
    else if (distorted_is_over(p))
        kind = &t->past_end;
    else if (!p->stats.pairs || (is_trimmed && !p->has_shown_picture))
        kind = &t->before_start;
    p->dropped = is_converted ? p->dropped + 1 : 0;
    p->paired_time = is_converted ? p->paired_time : reference->given.time;
    if (p->step.is_in_range) {
        count(p, kind);
        if (!is_converted || is_after_loss)
            fovea_classify_gap(p, reference, kind == &t->past_end);
        p->stats.missing += !is_converted;
        p->stats.past_end = t->past_end.count;
        t->lost += is_lost && !is_converted;
        if (is_lost && !is_converted)
            count(p, &t->edits);
    }
    return shown && !is_converted && !is_trimmed && p->params.hold != FOVEA_HOLD_NEVER;
}

static int count_pair(FoveaPairing *p, const QueuedFrame *reference)
{
    const QueuedFrame *shown = shown_frame(p);
    const int64_t numbers[SIDES] = { p->shown, p->next[FOVEA_REFERENCE] };
    const int status = uses_pictures(p) ? fovea_registration_recheck(p, numbers) : FOVEA_OK;

    p->dropped = 0;
    p->paired_time = reference->given.time;
    fovea_classify_pair(p, reference);
    p->has_shown_picture |= shown->variance >= FLAT_VARIANCE;
    if (!p->step.is_in_range)
        return status;
    p->stats.compared++;
    p->stats.unmatched += shown->match.is_unmatched;
    if (shown->match.is_by_index)
        count(p, &p->counters.by_index);
    if (p->progress.contradicted_matrix) {
        count(p, &p->counters.contradicted);
        p->counters.contradicted_matrix = p->progress.contradicted_matrix;
    }
    return status;
}

static int step_reference(FoveaPairing *p, QueuedFrame *reference)
{
    const QueuedFrame *shown = shown_frame(p);
    const int is_first = shown && !p->shown_is_paired;
    int status = FOVEA_OK;

    p->step = (FoveaPairingStep){ .reference = reference->given.frame,
                                  .number = p->first_number + p->next[FOVEA_REFERENCE],
                                  .time = reference->given.time,
                                  .is_in_range = is_in_range(p, reference->given.time),
                                  .is_unscored = shown && shown->given.is_unscored };
    if (is_first)
        status = count_pair(p, reference);
    else
        p->step.is_held = count_gap(p, reference);
    if (shown && (is_first || p->step.is_held))
        p->step.distorted = shown->given.frame;
    p->shown_is_paired = 1;
    p->stats.pairs += p->step.distorted != NULL;
    p->stats.steps = p->step.number + 1;
    p->matcher.next_reference = ++p->next[FOVEA_REFERENCE];
    release_frame(p, &p->borrowed[FOVEA_REFERENCE]);
    p->borrowed[FOVEA_REFERENCE] = reference->given.frame;
    reference->given.frame = NULL;
    if (distorted_is_over(p))
        count_trailing(p, FOVEA_REFERENCE);
    return status;
}

static int take_step(FoveaPairing *p)
{
    const int64_t number = p->next[FOVEA_REFERENCE];
    QueuedFrame *reference =
        request_frame(p, FOVEA_REFERENCE, number) ? frame_of(p, FOVEA_REFERENCE, number) : NULL;

    if (p->registration.drops_frames)
        request_frame(p, FOVEA_REFERENCE, number + 1);
    if (p->wants[FOVEA_REFERENCE]) {
        request_frame(p, FOVEA_DISTORTED, p->next[FOVEA_DISTORTED]);
        return FOVEA_AGAIN;
    }
    const int status = advance_distorted(p, reference);

    if (status != FOVEA_END || !reference)
        return status;
    fovea_take_checksums(p, reference->given.time);
    return step_reference(p, reference);
}

int fovea_pairing_next(FoveaPairing *p, const FoveaPairingStep **step)
{
    const FrameQueue *references = &p->queues[FOVEA_REFERENCE];
    const FoveaRegistration *registration = NULL;
    int status = fovea_pairing_register(p, &registration);

    *step = NULL;
    if (status != FOVEA_OK)
        return status;
    if (registration->fields.deinterlacer)
        return FAIL(&p->log, FOVEA_ERROR_INVALID,
                    "The reference must be deinterlaced before it is paired");
    p->wants[FOVEA_DISTORTED] = p->wants[FOVEA_REFERENCE] = 0;
    release_frame(p, &p->borrowed[FOVEA_DISTORTED]);
    if (!aligns_next_frames(p))
        p->matcher.history = p->matcher.decided = p->next[FOVEA_DISTORTED];
    fovea_matcher_trim(&p->matcher, p->shown < 0 ? p->next[FOVEA_DISTORTED] : p->shown);
    status = take_step(p);
    p->stats.is_over[FOVEA_DISTORTED] = distorted_is_over(p);
    p->stats.is_over[FOVEA_REFERENCE] =
        references->has_ended && p->next[FOVEA_REFERENCE] == references->end;
    p->stats.lost_start = p->matcher.lost_start;
    *step = status == FOVEA_OK ? &p->step : NULL;
    return status;
}
