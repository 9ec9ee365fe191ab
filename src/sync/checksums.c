/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Hashes the pairing state that decides the next pairs. Runs over adjacent ranges compare the
 * hashes at their common boundary, to tell whether they join as a single run would.
 */
#include <string.h>

#include "sync/context.h"

/* FNV-1a. */
static uint32_t add_numbers(uint32_t hash, const double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        uint64_t bits;

        memcpy(&bits, &numbers[i], sizeof(bits));
        for (int shift = 0; shift < 64; shift += 8)
            hash = (hash ^ (uint8_t)(bits >> shift)) * 16777619;
    }
    return hash;
}

#define ADD(hash, ...)                                                                             \
    add_numbers(hash, (const double[]){ __VA_ARGS__ }, COUNT_OF(((double[]){ __VA_ARGS__ })))

static uint32_t add_frame(uint32_t hash, const QueuedFrame *frame)
{
    const Match *match = &frame->match;
    const int is_real = match->reference != BEFORE_START && match->reference != PAST_END;

    return ADD(hash, frame->given.time, is_real ? match->time : -1, match->is_added,
               match->is_moved);
}

/* Uses times rather than frame numbers, which a run that begins with a seek does not know. */
static uint32_t checksum_of(const FoveaPairing *p)
{
    const FoveaRegistration *r = &p->registration;
    const Matcher *m = &p->matcher;
    uint32_t hash = 2166136261;

    if (p->shown < 0 && p->queues[FOVEA_DISTORTED].has_ended &&
        p->next[FOVEA_DISTORTED] == p->queues[FOVEA_DISTORTED].end)
        return hash;
    for (int side = 0; side < SIDES; side++)
        hash = ADD(hash, r->areas[side].x, r->areas[side].y, r->areas[side].width,
                   r->areas[side].height, r->tags[side].matrix, r->tags[side].transfer,
                   r->tags[side].range);
    hash = ADD(hash, r->drops_frames, m->rates_differ, m->mode, m->shift, m->level);
    if (r->drops_frames)
        hash =
            ADD(hash, p->dropped, p->paired_time, (double)(int64_t)(p->distorted_interval * 1e4));
    if (p->shown >= 0)
        hash = ADD(hash, frame_of(p, FOVEA_DISTORTED, p->shown)->given.time, p->shown_is_paired);
    for (int64_t number = MIN(m->history, p->next[FOVEA_DISTORTED]); number < m->decided; number++)
        hash = add_frame(hash, frame_of(p, FOVEA_DISTORTED, number));
    return hash;
}

void fovea_take_checksums(FoveaPairing *p, double time)
{
    const double bounds[2] = { p->params.start_time, p->params.end_time };

    for (int i = 0; i < 2; i++)
        if (bounds[i] > 0 && time >= bounds[i] && !p->stats.checksums[i])
            p->stats.checksums[i] = checksum_of(p) | 1;
}
