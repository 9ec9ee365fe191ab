#include <math.h>

#include "pairing.h"

/* Less than the thousandth by which the NTSC rates differ from the whole ones. */
#define SAME_RATE 0.0005

static double rate_of(const PairingInput *in)
{
    if (in->rate.num > 0 && in->rate.den > 0)
        return av_q2d(in->rate);
    return in->latest.time > 0 ? (double)(in->frames - 1) / in->latest.time : NAN;
}

static void note_timing(Notes *notes, const Pairing *p, int r)
{
    const Lane *lane = &p->lanes[r];
    const PairingInput *own = &lane->input, *reference = &p->reference;
    const char *role = notes->roles[FOVEA_DISTORTED], *other = notes->roles[FOVEA_REFERENCE];

    if ((lane->in_gaps || lane->extra > own->past_the_end) &&
        fabs(rate_of(own) / rate_of(reference) - 1) > SAME_RATE)
        NOTE(notes, FOVEA_DIAGNOSTIC_RATES_DIFFER, r, FOVEA_WHOLE_VIDEO, role, rate_of(own), other,
             rate_of(reference));
    if (p->sync == SYNC_AUTO &&
        fabs(own->start - reference->start) > reference->latest.duration / 2)
        NOTE(notes, FOVEA_DIAGNOSTIC_STARTS_DIFFER, r, FOVEA_WHOLE_VIDEO, role, own->start, other,
             reference->start);
    if (lane->skipped || lane->added)
        NOTE(notes, FOVEA_DIAGNOSTIC_ALIGNED, r,
             FOVEA_FRAMES(lane->first_edit, FFMAX(p->rows - 1, lane->first_edit)), lane->first_edit,
             role, lane->skipped, lane->added);
}

static void note_rest(Notes *notes, int r, const char *role, const char *other)
{
    NOTE(notes, FOVEA_DIAGNOSTIC_REST_NOT_READ, r, FOVEA_WHOLE_VIDEO, PAIRING_MAX_COUNTED, role,
         other, notes->done);
}

static void note_unmatched(Notes *notes, const Pairing *p, int r)
{
    const Lane *lane = &p->lanes[r];
    const int64_t all = p->reference.counted;
    const char *role = notes->roles[FOVEA_DISTORTED], *other = notes->roles[FOVEA_REFERENCE];

    if (lane->before_start)
        NOTE(notes, FOVEA_DIAGNOSTIC_FRAMES_BEFORE_START, r, FOVEA_WHOLE_VIDEO, lane->before_start,
             all, other, role, notes->done);
    if (lane->in_gaps)
        NOTE(notes, FOVEA_DIAGNOSTIC_FRAMES_IN_GAPS, r, FOVEA_WHOLE_VIDEO, lane->in_gaps, all,
             other, role, notes->done, !!p->hold);
    if (p->reference.was_cut_off)
        note_rest(notes, r, other, role);
    else if (lane->after_end)
        NOTE(notes, FOVEA_DIAGNOSTIC_FRAMES_PAST_END, r, FOVEA_WHOLE_VIDEO, lane->after_end, all,
             other, role, notes->done);
    if (lane->input.was_cut_off)
        note_rest(notes, r, role, other);
    else if (lane->extra)
        NOTE(notes, FOVEA_DIAGNOSTIC_EXTRA_FRAMES, r, FOVEA_WHOLE_VIDEO, lane->extra,
             lane->input.counted, role, other, notes->done);
}

void ff_fovea_note_pairing(Notes *notes, const Pairing *p, int lane)
{
    note_unmatched(notes, p, lane);
    note_timing(notes, p, lane);
}
