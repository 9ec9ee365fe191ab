#include <inttypes.h>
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
        NOTE_WARNING(notes, r,
                     "The %s video has %.5g frames a second and the %s %.5g. If it was only "
                     "retimed, pair the frames with sync=index",
                     role, rate_of(own), other, rate_of(reference));
    if (p->sync == SYNC_AUTO &&
        fabs(own->start - reference->start) > reference->latest.duration / 2)
        NOTE_CONVERSION(notes, r,
                        "The starts differ: the %s video's is at %.3f s and the %s's at %.3f s. "
                        "Each is timed from its own",
                        role, own->start, other, reference->start);
    if (lane->skipped || lane->added)
        NOTE_CONVERSION(notes, r,
                        "Aligned by content from frame %" PRId64
                        " on: the %s video has lost %" PRId64 " frames and added %" PRId64,
                        lane->first_edit, role, lane->skipped, lane->added);
}

static void note_rest(Notes *notes, int r, const char *role, const char *other)
{
    NOTE_WARNING(notes, r,
                 "More than %d %s frames lie past the %s video's end. They were not %s, and the "
                 "rest was not read",
                 PAIRING_MAX_COUNTED, role, other, notes->done);
}

/* A count, the count that it is out of, and their role. */
#define FRAMES "%" PRId64 " of %" PRId64 " %s frames "

static void note_unmatched(Notes *notes, const Pairing *p, int r)
{
    const Lane *lane = &p->lanes[r];
    const int64_t all = p->reference.counted;
    const char *role = notes->roles[FOVEA_DISTORTED], *other = notes->roles[FOVEA_REFERENCE];

    if (lane->before_start)
        NOTE_WARNING(notes, r, FRAMES "lie before the %s video's start, and were not %s",
                     lane->before_start, all, other, role, notes->done);
    if (lane->in_gaps)
        NOTE_WARNING(notes, r,
                     FRAMES "have no %s frame at their time. These unmatched frames were %s%s%s",
                     lane->in_gaps, all, other, role, p->hold ? "" : "not ", notes->done,
                     p->hold ? " against the one before" : "");
    if (p->reference.was_cut_off)
        note_rest(notes, r, other, role);
    else if (lane->after_end)
        NOTE_WARNING(notes, r, FRAMES "lie past the %s video's end, and were not %s",
                     lane->after_end, all, other, role, notes->done);
    if (lane->input.was_cut_off)
        note_rest(notes, r, role, other);
    else if (lane->extra)
        NOTE_WARNING(notes, r, FRAMES "have no %s frame at their time, and were not %s",
                     lane->extra, lane->input.counted, role, other, notes->done);
}

void ff_fovea_note_pairing(Notes *notes, const Pairing *p, int lane)
{
    note_unmatched(notes, p, lane);
    note_timing(notes, p, lane);
}
