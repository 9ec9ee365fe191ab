#include "quality/checker.h"

#include <math.h>
#include <string.h>

#include "quality/picture_defects.h"

enum {
    REACH = FOVEA_MAX_SLIP,
    OFFSETS = 2 * REACH + 1,
    SLIP_FRAMES = 3, /* the fewest that can prove a slip */
};

#define SLIP_EVIDENCE 4.0F /* in the units of a Likeness */

/* The case that a rendition lies at some other offset than it did. */
typedef struct Suspicion {
    float evidence;
    int frames;
    int64_t since;
} Suspicion;

typedef struct Track {
    FoveaFindings findings;
    Sketch sketches[REACH + 1]; /* a ring, of the frames that wait for later references */
    int offset;
    Suspicion suspicions[OFFSETS];
    DefectFinder finder;
} Track;

struct Inspector {
    const SketchDsp *dsp;
    int renditions, with_levels;
    int64_t added, judged;
    struct {
        Sketch reference;
        int64_t number;
        double time;
        uint64_t scored;
    } frames[OFFSETS]; /* a ring */
    Track *tracks;
};

void fovea_glance(Glance *glances, const Sketcher *sketcher, const FoveaPicture *pictures,
                  uint64_t wanted)
{
    fovea_sketch(&glances->sketch, sketcher, pictures);
    for (int p = 1; wanted; p++, wanted >>= 1) {
        if (!(wanted & 1))
            continue;
        fovea_sketch(&glances[p].sketch, sketcher, &pictures[p]);
        glances[p].is_identical = glances[p].sketch.variance == glances->sketch.variance &&
                                  fovea_pictures_equal(sketcher, pictures, &pictures[p]);
    }
}

Inspector *fovea_inspector_new(int renditions, int with_levels, FoveaCpuLevel cpu, Arena *arena)
{
    Inspector *in = ARENA_NEW(arena, Inspector, 1);

    if (!in)
        return NULL;
    in->dsp = DSP_FOR_LEVEL(fovea_sketch_dsp, cpu);
    in->renditions = renditions;
    in->with_levels = with_levels;
    in->tracks = ARENA_NEW(arena, Track, renditions);
    return in;
}

/*
 * Evidence for an offset adds up while it fits as well as any, and clearly better than the one in
 * force. So a frozen or held picture, which fits another offset each time, proves none.
 */
static void follow_offset(Track *track, const Likeness *at, int best, int64_t frame)
{
    const float in_force = at[track->offset].distance;
    Suspicion *suspicions = track->suspicions + REACH;
    int strongest = 0;

    for (int k = -REACH; k <= REACH; k++) {
        Suspicion *s = &suspicions[k];
        const float gain = in_force - at[k].distance - SKETCH_DOUBT;

        if (at[k].correlation < SKETCH_RELATED || s->evidence + gain <= 0 ||
            at[k].distance > at[best].distance + SKETCH_DOUBT)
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

static const Sketch *reference_at(const Inspector *in, int64_t index)
{
    return index >= 0 && index < in->added ? &in->frames[index % OFFSETS].reference : NULL;
}

static void judge_picture(const Inspector *in, Track *track, int64_t index)
{
    const Sketch *own = &track->sketches[index % COUNT_OF(track->sketches)];
    const Sketch *reference = reference_at(in, index + track->offset);
    Likeness likenesses[OFFSETS], *at = likenesses + REACH;
    FoveaFindings *found = &track->findings;
    const int64_t frame = in->frames[index % OFFSETS].number;
    int best = track->offset;

    if (track->offset)
        found->slipped_frames.last = frame;
    if (!reference)
        return;
    for (int k = -REACH; k <= REACH; k++) {
        const Sketch *other = reference_at(in, index + k);
        at[k] = other ? fovea_sketch_compare(in->dsp, own, other) : (Likeness){ 0, INFINITY };
    }
    for (int k = -REACH; k <= REACH; k++)
        best = at[k].distance < at[best].distance ? k : best;

    const SketchPair pair = { own,
                              reference,
                              frame,
                              in->frames[index % OFFSETS].time,
                              at[track->offset].correlation,
                              at[best].correlation >= SKETCH_RELATED };

    fovea_find_defects(&track->finder, found, in->dsp, &pair);
    follow_offset(track, at, best, frame);
}

static void judge_frame(Inspector *in)
{
    for (int r = 0; r < in->renditions; r++)
        if (in->frames[in->judged % OFFSETS].scored >> r & 1)
            judge_picture(in, &in->tracks[r], in->judged);
    in->judged++;
}

void fovea_inspector_add(Inspector *in, int64_t frame, double time, const Glance *glances,
                         uint64_t scored)
{
    const Sketch *reference = &glances->sketch;

    in->frames[in->added % OFFSETS].reference = *reference;
    in->frames[in->added % OFFSETS].number = frame;
    in->frames[in->added % OFFSETS].time = time;
    in->frames[in->added % OFFSETS].scored = scored;
    for (int r = 0; r < in->renditions; r++) {
        Track *track = &in->tracks[r];

        if (!(scored >> r & 1))
            continue;
        track->sketches[in->added % COUNT_OF(track->sketches)] = glances[1 + r].sketch;
        track->findings.identical += glances[1 + r].is_identical;
        if (sketch_is_flat(reference))
            fovea_count_frame(&track->findings.flat, &track->findings.flat_frames, frame);
    }
    if (++in->added > REACH)
        judge_frame(in);
}

const FoveaFindings *fovea_inspector_findings(Inspector *in, int rendition, int is_over)
{
    Track *track = &in->tracks[rendition];

    while (is_over && in->judged < in->added)
        judge_frame(in);
    fovea_conclude_levels(&track->finder, &track->findings, in->with_levels);
    return &track->findings;
}
