/*
 * Pairs each reference frame with the distorted frame that a player would show at its time.
 * Each input's time runs from its own first frame, so containers and start offsets do not matter.
 */
#ifndef AVFILTER_FOVEA_PAIRING_H
#define AVFILTER_FOVEA_PAIRING_H

#include "libavfilter/avfilter.h"

/* The rest of a longer reference is read to count it, but only this far: it may be endless. */
#define PAIRING_MAX_COUNTED 1000

typedef struct TimedFrame {
    AVFrame *frame;
    double time, duration; /* seconds; the duration is 0 if nothing tells it */
} TimedFrame;

typedef struct PairingInput {
    AVFilterLink *link;
    TimedFrame next; /* keeps its times after its frame has been taken */
    int64_t first_pts, end_pts;
    int64_t frames;
    int ended;
} PairingInput;

typedef struct Pairing {
    PairingInput distorted, reference;
    TimedFrame shown; /* the distorted frame on screen */
    int shown_is_paired;
    int64_t pairs;
    int64_t repeats;      /* pairs whose distorted frame was in the pair before too */
    int64_t past_the_end; /* reference frames after the distorted video's end */
} Pairing;

/* Both frames belong to the caller. Each distorted frame comes once with `is_first` set. */
typedef struct Pair {
    AVFrame *distorted;
    AVFrame *reference; /* NULL for a distorted frame that has no partner */
    double time;
    int is_first;
} Pair;

/*
 * Returns 0 with the next pair; AVERROR_EOF once both inputs have ended; or AVERROR(EAGAIN), and
 * then ff_fovea_pairing_request() asks for what is missing.
 */
int ff_fovea_pairing_next(Pairing *pairing, Pair *pair);
void ff_fovea_pairing_request(Pairing *pairing);

void ff_fovea_pairing_uninit(Pairing *pairing);

#endif
