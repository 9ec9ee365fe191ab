/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/checker.h"

#include <math.h>
#include <string.h>

#include "quality/picture_defects.h"

enum {
    REACH = FOVEA_MAX_SLIP,
    OFFSETS = 2 * REACH + 1,
    SLIP_FRAMES = 3, /* the fewest that can prove a slip */
};

#define SLIP_EVIDENCE 4.0F /* in the units of a Similarity */

/* The case that a rendition lies at some other offset than it did. */
typedef struct Suspicion {
    float evidence;
    int frames;
    int64_t since;
} Suspicion;

typedef struct Track {
    FoveaFindings findings;
    Signature signatures[REACH + 1]; /* a ring, of the frames that wait for later references */
    int offset;
    Suspicion suspicions[OFFSETS];
    DefectFinder finder;
} Track;

struct Checker {
    const SignatureDsp *dsp;
    int renditions, with_levels;
    int64_t added, checked;
    struct {
        Signature reference;
        int64_t number;
        double time;
        uint64_t scored;
    } frames[OFFSETS]; /* a ring */
    Track *tracks;
};

void fovea_check_frame(FrameCheck *checks, const SignatureContext *signature_context,
                       const FoveaPicture *pictures, uint64_t wanted)
{
    fovea_signature_compute(&checks->signature, signature_context, pictures);
    for (int p = 1; wanted; p++, wanted >>= 1) {
        if (!(wanted & 1))
            continue;
        fovea_signature_compute(&checks[p].signature, signature_context, &pictures[p]);
        checks[p].is_identical = checks[p].signature.variance == checks->signature.variance &&
                                 fovea_pictures_equal(signature_context, pictures, &pictures[p]);
    }
}

Checker *fovea_checker_new(int renditions, int with_levels, FoveaCpuLevel cpu, Arena *arena)
{
    Checker *in = ARENA_NEW(arena, Checker, 1);

    if (!in)
        return NULL;
    in->dsp = DSP_FOR_LEVEL(fovea_signature_dsp, cpu);
    in->renditions = renditions;
    in->with_levels = with_levels;
    in->tracks = ARENA_NEW(arena, Track, renditions);
    return in;
}

/*
 * Evidence for an offset adds up while it fits as well as any, and clearly better than the one in
 * force. So a frozen or held picture, which fits another offset each time, proves none.
 */
static void follow_offset(Track *track, const Similarity *at, int best, int64_t frame)
{
    const float in_force = at[track->offset].distance;
    Suspicion *suspicions = track->suspicions + REACH;
    int strongest = 0;

    for (int k = -REACH; k <= REACH; k++) {
        Suspicion *s = &suspicions[k];
        const float gain = in_force - at[k].distance - SIGNATURE_DOUBT;

        if (at[k].correlation < SIGNATURE_RELATED || s->evidence + gain <= 0 ||
            at[k].distance > at[best].distance + SIGNATURE_DOUBT)
            *s = (Suspicion){ .frames = 0 };
        else
            *s = (Suspicion){ s->evidence + gain, s->frames + 1, s->frames ? s->since : frame };
        if (s->evidence > suspicions[strongest].evidence)
            strongest = k;
    }
    if (suspicions[strongest].evidence < SLIP_EVIDENCE ||
        suspicions[strongest].frames < SLIP_FRAMES)
        return;
    if (!track->findings.slips++) {
        track->findings.slip_frame = suspicions[strongest].since;
        track->findings.slip_offset = strongest;
        track->findings.slipped_frames = FOVEA_FRAMES(suspicions[strongest].since, frame);
    }
    track->offset = strongest;
    memset(track->suspicions, 0, sizeof(track->suspicions));
}

static const Signature *reference_at(const Checker *in, int64_t index)
{
    return index >= 0 && index < in->added ? &in->frames[index % OFFSETS].reference : NULL;
}

static void check_picture(const Checker *in, Track *track, int64_t index)
{
    const Signature *own = &track->signatures[index % COUNT_OF(track->signatures)];
    const Signature *reference = reference_at(in, index + track->offset);
    Similarity similarities[OFFSETS], *at = similarities + REACH;
    FoveaFindings *found = &track->findings;
    const int64_t frame = in->frames[index % OFFSETS].number;
    int best = track->offset;

    if (track->offset)
        found->slipped_frames.last = frame;
    if (!reference)
        return;
    for (int k = -REACH; k <= REACH; k++) {
        const Signature *other = reference_at(in, index + k);
        at[k] = other ? fovea_signature_compare(in->dsp, own, other) : (Similarity){ 0, INFINITY };
    }
    for (int k = -REACH; k <= REACH; k++)
        best = at[k].distance < at[best].distance ? k : best;

    const SignaturePair pair = { own,
                                 reference,
                                 frame,
                                 in->frames[index % OFFSETS].time,
                                 at[track->offset].correlation,
                                 at[best].correlation >= SIGNATURE_RELATED };

    fovea_find_defects(&track->finder, found, in->dsp, &pair);
    follow_offset(track, at, best, frame);
}

static void check_frame(Checker *in)
{
    for (int r = 0; r < in->renditions; r++)
        if (in->frames[in->checked % OFFSETS].scored >> r & 1)
            check_picture(in, &in->tracks[r], in->checked);
    in->checked++;
}

void fovea_checker_add(Checker *in, int64_t frame, double time, const FrameCheck *checks,
                       uint64_t scored)
{
    const Signature *reference = &checks->signature;

    in->frames[in->added % OFFSETS].reference = *reference;
    in->frames[in->added % OFFSETS].number = frame;
    in->frames[in->added % OFFSETS].time = time;
    in->frames[in->added % OFFSETS].scored = scored;
    for (int r = 0; r < in->renditions; r++) {
        Track *track = &in->tracks[r];

        if (!(scored >> r & 1))
            continue;
        track->signatures[in->added % COUNT_OF(track->signatures)] = checks[1 + r].signature;
        track->findings.identical += checks[1 + r].is_identical;
        if (signature_is_flat(reference))
            fovea_count_frame(&track->findings.flat, &track->findings.flat_frames, frame);
    }
    if (++in->added > REACH)
        check_frame(in);
}

const FoveaFindings *fovea_checker_findings(Checker *in, int rendition, int is_over)
{
    Track *track = &in->tracks[rendition];

    while (is_over && in->checked < in->added)
        check_frame(in);
    fovea_finish_levels(&track->finder, &track->findings, in->with_levels);
    return &track->findings;
}
