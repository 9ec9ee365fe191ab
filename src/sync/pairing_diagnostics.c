/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reports what a pairing has corrected, and which frames were unmatched. */
#include <math.h>
#include <stdio.h>

#include "sync/context.h"

typedef struct Reporter {
    const FoveaPairing *pairing;
    const FoveaPairingReport *to;
    const char *role, *other; /* of the distorted video and of the reference */
} Reporter;

#define REPORT(r, code, ...) FOVEA_DIAGNOSE((r)->to->list, code, (r)->to->rendition, __VA_ARGS__)

const char *fovea_deinterlacer_name(FoveaDeinterlacer deinterlacer)
{
    static const char *const names[] = {
        "none", "bwdif", "yadif", "w3fdif", "estdif", "fieldmatch"
    };

    return (unsigned)deinterlacer < (unsigned)COUNT_OF(names) ? names[deinterlacer] : NULL;
}

/* `is_needed` tells whether a player would guess wrongly without the tag. */
static void report_tag(const Reporter *r, FoveaSide side, const char *tag, const char *value,
                       int is_needed)
{
    const FoveaFrameRange now = FOVEA_FRAMES(r->pairing->step.number, r->pairing->step.number);

    REPORT(r, FOVEA_DIAGNOSTIC_TAG_INFERRED, now, r->to->roles[side], tag, value);
    if (side == FOVEA_DISTORTED && is_needed)
        REPORT(r, FOVEA_DIAGNOSTIC_TAG_LOST, now, tag, value);
}

static void report_registration(const Reporter *r, FoveaSide side)
{
    const FoveaRegistration *found = &r->pairing->registration;
    const FoveaRect area = found->areas[side], whole = found->pictures[side];
    const FoveaTags tags = found->tags[side];
    const char *role = r->to->roles[side];

    if (!same_rect(area, whole))
        REPORT(r, FOVEA_DIAGNOSTIC_CROPPED, FOVEA_WHOLE_VIDEO, role, area.width, area.height,
               area.x, area.y, whole.width, whole.height);
    if (tags.range)
        report_tag(r, side, "range", tags.range == FOVEA_RANGE_FULL ? "full" : "limited",
                   tags.range == FOVEA_RANGE_FULL);
    if (tags.matrix)
        report_tag(r, side, "matrix", fovea_matrix_name(tags.matrix), 0);
    if (tags.transfer)
        report_tag(r, side, "transfer", fovea_transfer_name(tags.transfer), 1);
}

static void report_unpaired(const Reporter *r)
{
    const FoveaPairing *p = r->pairing;
    const Counters *t = &p->counters;
    const int64_t references = p->stats.frames[FOVEA_REFERENCE];
    const char *action = r->to->action;

    if (t->before_start.count)
        REPORT(r, FOVEA_DIAGNOSTIC_FRAMES_BEFORE_START, t->before_start.frames,
               t->before_start.count, references, r->other, r->role, action);
    if (t->in_gaps.count)
        REPORT(r, FOVEA_DIAGNOSTIC_FRAMES_IN_GAPS, t->in_gaps.frames, t->in_gaps.count, references,
               r->other, r->role, action, p->params.hold != FOVEA_HOLD_NEVER);
    if (p->stats.was_cut_off[FOVEA_REFERENCE])
        REPORT(r, FOVEA_DIAGNOSTIC_REST_NOT_READ, FOVEA_WHOLE_VIDEO, FOVEA_MAX_TRAILING_FRAMES,
               r->other, r->role, action);
    else if (t->past_end.count)
        REPORT(r, FOVEA_DIAGNOSTIC_FRAMES_PAST_END, t->past_end.frames, t->past_end.count,
               references, r->other, r->role, action);
    if (p->stats.was_cut_off[FOVEA_DISTORTED])
        REPORT(r, FOVEA_DIAGNOSTIC_REST_NOT_READ, FOVEA_WHOLE_VIDEO, FOVEA_MAX_TRAILING_FRAMES,
               r->role, r->other, action);
    else if (t->extra.count)
        REPORT(r, FOVEA_DIAGNOSTIC_EXTRA_FRAMES, t->extra.frames, t->extra.count,
               p->stats.frames[FOVEA_DISTORTED], r->role, r->other, action);
}

static void report_timing(const Reporter *r)
{
    const FoveaPairing *p = r->pairing;
    const Counters *t = &p->counters;
    const double rate = fovea_frame_rate(p, FOVEA_DISTORTED),
                 other_rate = fovea_frame_rate(p, FOVEA_REFERENCE);
    const double *starts = p->stats.starts;
    const int rates_differ = fabs(rate / other_rate - 1) > SAME_RATE;

    if (t->converted.count)
        REPORT(r, FOVEA_DIAGNOSTIC_RATE_CONVERTED, t->converted.frames, r->role, rate, r->other,
               other_rate);
    else if (rates_differ && 2 * t->by_index.count > p->stats.compared)
        REPORT(r, FOVEA_DIAGNOSTIC_RETIMED, t->by_index.frames, r->role, rate, r->other,
               other_rate);
    else if (rates_differ && (t->in_gaps.count || t->extra.count > t->trailing[FOVEA_DISTORTED]))
        REPORT(r, FOVEA_DIAGNOSTIC_RATES_DIFFER, FOVEA_WHOLE_VIDEO, r->role, rate, r->other,
               other_rate);
    else if (t->by_index.count && p->params.sync != FOVEA_SYNC_INDEX)
        REPORT(r, FOVEA_DIAGNOSTIC_TIME_STAMPS_IGNORED, t->by_index.frames,
               t->by_index.frames.first);
    if (p->params.sync == FOVEA_SYNC_AUTO && fabs(starts[0] - starts[1]) > 0.5 / other_rate)
        REPORT(r, FOVEA_DIAGNOSTIC_STARTS_DIFFER, FOVEA_WHOLE_VIDEO, r->role,
               starts[FOVEA_DISTORTED], r->other, starts[FOVEA_REFERENCE]);
    if (t->edits.count)
        REPORT(r, FOVEA_DIAGNOSTIC_ALIGNED, t->edits.frames, t->edits.frames.first, r->role,
               t->lost, t->added);
}

static void report_failure(const Reporter *r)
{
    const FoveaPairing *p = r->pairing;
    char offsets[64] = "the pairs that the times give";

    if (p->matcher.reach)
        snprintf(offsets, sizeof(offsets), "offsets of up to %d frames", p->matcher.reach);
    else if (!p->matcher.is_fixed)
        snprintf(offsets, sizeof(offsets), "offsets of up to %d seconds", FOVEA_MAX_SEARCH_SECONDS);
    REPORT(r, FOVEA_DIAGNOSTIC_NO_MATCH, FOVEA_WHOLE_VIDEO, p->stats.unmatched, p->stats.compared,
           offsets);
}

int fovea_pairing_diagnose(const FoveaPairing *p, const FoveaPairingReport *to)
{
    const Reporter r = { p, to, to->roles[FOVEA_DISTORTED], to->roles[FOVEA_REFERENCE] };
    const FrameCount *contradicted = &p->counters.contradicted;

    for (int side = 0; side < SIDES; side++)
        report_registration(&r, side);
    if (!to->is_final)
        return fovea_diagnostics_status(to->list);
    report_unpaired(&r);
    report_timing(&r);
    fovea_report_defects(p, to);
    if (2 * contradicted->count > p->stats.compared)
        REPORT(&r, FOVEA_DIAGNOSTIC_MATRIX_CONTRADICTED, contradicted->frames, r.role,
               fovea_matrix_name(p->counters.contradicted_matrix));
    if (fovea_matches_nothing(p->stats.compared, p->stats.unmatched))
        report_failure(&r);
    return fovea_diagnostics_status(to->list);
}
