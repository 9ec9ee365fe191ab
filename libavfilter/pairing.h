/*
 * Pairs each reference frame with the frame of each distorted video that a player would show at its
 * time. For stereo, the left view is the reference, and there is one lane or none.
 */
#ifndef AVFILTER_FOVEA_PAIRING_H
#define AVFILTER_FOVEA_PAIRING_H

#include "libavutil/fifo.h"

#include "converter.h"
#include "device.h"
#include "notes.h"

/* The rest of a longer video that is not passed on is read to count it, but it may be endless. */
#define PAIRING_MAX_COUNTED 1000

#define SYNC_WORDS "auto,time,index"

typedef enum SyncMode {
    SYNC_AUTO,  /* each input's clock runs from its own first frame */
    SYNC_TIME,  /* the time stamps as they are */
    SYNC_INDEX, /* a tick for each frame */
} SyncMode;

/* A moment, and how long a frame lasts from there: 0 if nothing tells it. */
typedef struct Span {
    double time, duration;
} Span;

typedef struct TimedFrame {
    AVFrame *frame;
    Span clock;      /* by which it is paired */
    double seconds;  /* from its input's first frame */
    int is_disabled; /* by the option `enable` */
} TimedFrame;

typedef struct PairingInput {
    AVFilterLink *link;
    AVFifo *ahead; /* TimedFrames: the next, and those after it that alignment looks at */
    size_t wanted;
    Span latest; /* in seconds */
    int64_t first_pts, end_pts;
    double start;            /* seconds */
    AVRational rate;         /* kept, since the links are gone by uninit */
    int64_t frames, counted; /* the latter are those within the range */
    int64_t past_the_end;    /* of the other side */
    int ended, was_cut_off;
    Download download; /* these two are for the aligner */
    Converter readable;
} PairingInput;

/* One distorted video's way through the reference. */
typedef struct Lane {
    PairingInput input;
    TimedFrame shown; /* the frame on screen */
    int shown_is_paired;
    FoveaAligner *aligner;
    int next_is_placed;

    int64_t pairs;
    /* Reference frames with no distorted frame of their own: */
    int64_t before_start, in_gaps, after_end;
    int64_t extra;                      /* distorted frames that had no reference */
    int64_t first_edit, skipped, added; /* what alignment did, and at which reference it began */
} Lane;

typedef struct Pairing {
    SyncMode sync;
    int hold, align;
    double start_time,
        end_time;           /* rows outside are disabled, and frames not counted. Both 0 is all */
    int reference_is_first; /* of the inputs, and not last */
    int passes_reference, passes_others; /* a side that is passed on is read to its end */

    PairingInput reference;
    Lane *lanes;
    int nb_lanes;
    int64_t rows;
    AVFrame *lent; /* to the latest step */
    int lent_counts;
} Pairing;

typedef struct Partner {
    const AVFrame *frame; /* NULL if the rendition has none to be scored here */
    int is_first;         /* each distorted frame is this once, or else is loose */
} Partner;

/* Either a reference frame with its partners, or a loose one. It is valid until the next step. */
typedef struct PairingStep {
    const AVFrame *reference;
    int64_t number;
    double seconds;
    int is_disabled;
    Partner partners[FOVEA_MAX_RENDITIONS];
    const AVFrame *loose; /* a distorted frame that has no partner */
    int lane;
} PairingStep;

static inline int pairing_has_range(const Pairing *p)
{
    return p->start_time > 0 || p->end_time > 0;
}

/* The options must be set. */
int ff_fovea_pairing_init(Pairing *pairing, AVFilterContext *ctx);

/* Takes what the links have. Returns AVERROR(EAGAIN) unless each input has enough or has ended. */
int ff_fovea_pairing_fill(Pairing *pairing);

/* The next frame of an input, or NULL. */
const AVFrame *ff_fovea_pairing_peek(const PairingInput *input);

/*
 * Returns 0 with a step; AVERROR_EOF once all inputs have ended; or AVERROR(EAGAIN), and then
 * ff_fovea_pairing_request() asks for what is missing.
 */
int ff_fovea_pairing_next(Pairing *pairing, PairingStep *step);
void ff_fovea_pairing_request(const Pairing *pairing);

/* Whether all its frames have been in a step. */
static inline int input_is_over(const PairingInput *input)
{
    return input->ended && !av_fifo_can_read(input->ahead);
}

static inline int lane_is_over(const Lane *lane)
{
    return input_is_over(&lane->input) && !lane->shown.frame;
}

/* Reference frames with no frame of their own in a lane. */
static inline int64_t lane_missing(const Lane *lane)
{
    return lane->before_start + lane->in_gaps + lane->after_end;
}

/* Says, at the end, which frames found no partner, and how the timing differs: pairing_notes.c. */
void ff_fovea_note_pairing(Notes *notes, const Pairing *pairing, int lane);

void ff_fovea_pairing_uninit(Pairing *pairing);

#endif
