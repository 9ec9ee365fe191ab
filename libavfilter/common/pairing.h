/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Feeds a filter's inputs to libfovea's pairing, with one FoveaPairing for each distorted input.
 * For stereo, the left view is the reference, and the right view, if separate, is the distorted
 * input.
 */
#ifndef AVFILTER_FOVEA_COMMON_PAIRING_H
#define AVFILTER_FOVEA_COMMON_PAIRING_H

#include "libavfilter/filters.h"
#include "libavutil/fifo.h"

#include "../api/converter.h"
#include "../api/quality_results.h"
#include "deinterlacer.h"
#include "frame_mapper.h"

/* The values of the option `sync`, in the order of FoveaSync. */
#define SYNC_NAMES "auto,time,index"

/* The value "auto" of the options `hold` and `align`. */
#define PAIRING_AUTO (-1)

typedef struct InputLink {
    AVFilterLink *link;
    AVRational time_base;
    int64_t frames, first_pts, end_pts;
    int has_ended;
    int needs_frame; /* ff_fovea_pairing_request() will request one */
} InputLink;

/* The pairing of one distorted input with the reference. Arrays are indexed by FoveaSide. */
typedef struct DistortedInput {
    struct Pairing *owner;
    InputLink input;
    FoveaPairing *pairing;
    const FoveaRegistration *registration; /* NULL until it is final */
    const FoveaPairingStats *stats;
    AVFrame *first[2]; /* the first frames given to libfovea, kept until the filter has started */

    /* Frames stay queued until the registration is final, since deinterlacing restarts it. */
    AVFifo *queues[2];
    size_t nb_peeked[2]; /* queued frames that libfovea has already been given */
    int64_t skipped[2];  /* frames dropped because of PairingHints.offset */

    FoveaFields fields;
    Deinterlacer deinterlacer;
    AVFifo *interlaced; /* the deinterlacer's input AVFrames, if the reference is passed through */
    Converter converters[2]; /* for pixel formats that libfovea cannot read */
} DistortedInput;

typedef struct Pairing {
    /* Set by the filter. See FoveaPairingParams. */
    FoveaSync sync;
    int hold, align;
    double start_time, end_time;
    int64_t start_frame, end_frame;
    int reference_is_first; /* the reference is the first input instead of the last */
    int passes_reference, passes_distorted; /* a side that is passed through is read to its end */
    int repeats_last, pairs_repeats;
    int is_pushed;       /* the filter reads the links, and calls ff_fovea_pairing_push() */
    FrameMapper *mapper; /* needed unless `align` is 0 */
    PairingHints hints[FOVEA_MAX_RENDITIONS];

    AVFilterContext *ctx;
    InputLink reference;
    DistortedInput *inputs;
    int nb_inputs; /* 1 even for a filter with a single input */
    int error;     /* the AVERROR behind a callback's failure */
} Pairing;

static inline int pairing_has_time_range(const Pairing *p)
{
    return p->start_time > 0 || p->end_time > 0;
}

int ff_fovea_pairing_init(Pairing *pairing, AVFilterContext *ctx);

/* Returns AVERROR(EAGAIN) until every input's registration is final. */
int ff_fovea_pairing_register(Pairing *pairing);

/*
 * Gets an input's next step, whose frames are AVFrames, or returns AVERROR_EOF or AVERROR(EAGAIN).
 */
int ff_fovea_pairing_next(Pairing *pairing, int index, const FoveaPairingStep **step);

/* After AVERROR(EAGAIN), requests the missing frames from the links. */
void ff_fovea_pairing_request(Pairing *pairing);

/* With `is_pushed`: queues a new reference to each frame. Two NULLs end the videos. */
int ff_fovea_pairing_push(Pairing *pairing, const AVFrame *distorted, const AVFrame *reference);

/* The reference's nominal frame rate, after any deinterlacing. It is not positive if unknown. */
AVRational ff_fovea_reference_rate(const DistortedInput *in);

void ff_fovea_pairing_free_first_frames(Pairing *pairing);

/* Adds diagnostics for the corrections so far and, with `is_final`, for unmatched frames. */
int ff_fovea_pairing_diagnose(const Pairing *pairing, int index, int is_final, Diagnostics *diag);

void ff_fovea_pairing_uninit(Pairing *pairing);

/* ---- pairing_callbacks.c: for FoveaPairingParams. `opaque` is the DistortedInput. ---- */

int ff_fovea_pairing_get_picture(void *opaque, FoveaSide side, void *frame, FoveaPicture *picture);
int ff_fovea_pairing_deinterlace(void *opaque, const FoveaFields *fields, void *const *frames,
                                 int count, void **output);

/* The index of the filter input that a side comes from. */
static inline int input_index(const DistortedInput *in, FoveaSide side)
{
    return FF_INLINK_IDX(side == FOVEA_REFERENCE ? in->owner->reference.link : in->input.link);
}

#endif
