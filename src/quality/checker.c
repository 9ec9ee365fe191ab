/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "quality/checker.h"

#include <math.h>
#include <string.h>

#include "quality/picture_defects.h"

enum {
    REACH = FOVEA_MAX_SLIP,
    OFFSETS = 2 * REACH + 1,
    SLIP_FRAMES = 3, /* the fewest frames that can prove a slip */
};

#define SLIP_EVIDENCE 4.0F /* in the units of a Similarity */

/* The evidence that a rendition has slipped to one particular offset from the reference. */
typedef struct OffsetCandidate {
    float evidence;
    int frames;
    int64_t since;
} OffsetCandidate;

typedef struct RenditionState {
    FoveaFindings findings;
    Signature signatures[REACH + 1]; /* a ring of frames that wait for later references */
    int offset;
    OffsetCandidate candidates[OFFSETS];
    DefectFinder finder;
} RenditionState;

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
    RenditionState *states;
};

void fovea_check_frame(FrameCheck *checks, const SignatureContext *signature_context,
                       const PictureView *views, uint64_t wanted)
{
    fovea_signature_compute(&checks->signature, signature_context, views);
    for (int p = 1; wanted; p++, wanted >>= 1) {
        if (!(wanted & 1))
            continue;
        fovea_signature_compute(&checks[p].signature, signature_context, &views[p]);
        checks[p].is_identical = checks[p].signature.variance == checks->signature.variance &&
                                 fovea_pictures_equal(signature_context, views, &views[p]);
    }
}

Checker *fovea_checker_new(int renditions, int with_levels, FoveaCpuLevel cpu, Arena *arena)
{
    Checker *checker = ARENA_NEW(arena, Checker, 1);

    if (!checker)
        return NULL;
    checker->dsp = DSP_FOR_LEVEL(fovea_signature_dsp, cpu);
    checker->renditions = renditions;
    checker->with_levels = with_levels;
    checker->states = ARENA_NEW(arena, RenditionState, renditions);
    return checker;
}

/*
 * Evidence for an offset accumulates while it fits about as well as the best, and clearly better
 * than the current one. A frozen or held picture fits a different offset each time, so it proves
 * none.
 */
static void track_offset(RenditionState *state, const Similarity *at, int best, int64_t frame)
{
    const float current = at[state->offset].distance;
    OffsetCandidate *candidates = state->candidates + REACH;
    int strongest = 0;

    for (int k = -REACH; k <= REACH; k++) {
        OffsetCandidate *s = &candidates[k];
        const float gain = current - at[k].distance - SIGNATURE_DOUBT;

        if (at[k].correlation < SIGNATURE_RELATED || s->evidence + gain <= 0 ||
            at[k].distance > at[best].distance + SIGNATURE_DOUBT)
            *s = (OffsetCandidate){ .frames = 0 };
        else
            *s = (OffsetCandidate){ s->evidence + gain, s->frames + 1,
                                    s->frames ? s->since : frame };
        if (s->evidence > candidates[strongest].evidence)
            strongest = k;
    }
    if (candidates[strongest].evidence < SLIP_EVIDENCE ||
        candidates[strongest].frames < SLIP_FRAMES)
        return;
    if (!state->findings.slips++) {
        state->findings.slip_frame = candidates[strongest].since;
        state->findings.slip_offset = strongest;
        state->findings.slipped_frames = FOVEA_FRAMES(candidates[strongest].since, frame);
    }
    state->offset = strongest;
    memset(state->candidates, 0, sizeof(state->candidates));
}

static const Signature *reference_at(const Checker *checker, int64_t index)
{
    return index >= 0 && index < checker->added ? &checker->frames[index % OFFSETS].reference
                                                : NULL;
}

static void check_picture(const Checker *checker, RenditionState *state, int64_t index)
{
    const Signature *distorted = &state->signatures[index % COUNT_OF(state->signatures)];
    const Signature *reference = reference_at(checker, index + state->offset);
    Similarity similarities[OFFSETS], *at = similarities + REACH;
    FoveaFindings *found = &state->findings;
    const int64_t frame = checker->frames[index % OFFSETS].number;
    int best = state->offset;

    if (state->offset)
        found->slipped_frames.last = frame;
    if (!reference)
        return;
    for (int k = -REACH; k <= REACH; k++) {
        const Signature *other = reference_at(checker, index + k);
        at[k] = other ? fovea_signature_compare(checker->dsp, distorted, other)
                      : (Similarity){ 0, INFINITY };
    }
    for (int k = -REACH; k <= REACH; k++)
        best = at[k].distance < at[best].distance ? k : best;

    const SignaturePair pair = { distorted,
                                 reference,
                                 frame,
                                 checker->frames[index % OFFSETS].time,
                                 at[state->offset].correlation,
                                 at[best].correlation >= SIGNATURE_RELATED };

    fovea_find_defects(&state->finder, found, checker->dsp, &pair);
    track_offset(state, at, best, frame);
}

static void check_frame(Checker *checker)
{
    for (int r = 0; r < checker->renditions; r++)
        if (checker->frames[checker->checked % OFFSETS].scored >> r & 1)
            check_picture(checker, &checker->states[r], checker->checked);
    checker->checked++;
}

void fovea_checker_add(Checker *checker, int64_t frame, double time, const FrameCheck *checks,
                       uint64_t scored)
{
    const Signature *reference = &checks->signature;

    checker->frames[checker->added % OFFSETS].reference = *reference;
    checker->frames[checker->added % OFFSETS].number = frame;
    checker->frames[checker->added % OFFSETS].time = time;
    checker->frames[checker->added % OFFSETS].scored = scored;
    for (int r = 0; r < checker->renditions; r++) {
        RenditionState *state = &checker->states[r];

        if (!(scored >> r & 1))
            continue;
        state->signatures[checker->added % COUNT_OF(state->signatures)] = checks[1 + r].signature;
        state->findings.identical += checks[1 + r].is_identical;
        if (signature_is_flat(reference))
            fovea_count_frame(&state->findings.flat, &state->findings.flat_frames, frame);
    }
    if (++checker->added > REACH)
        check_frame(checker);
}

const FoveaFindings *fovea_checker_findings(Checker *checker, int rendition, int is_over)
{
    RenditionState *state = &checker->states[rendition];

    while (is_over && checker->checked < checker->added)
        check_frame(checker);
    fovea_finish_levels(&state->finder, &state->findings, checker->with_levels);
    return &state->findings;
}
