/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Feeds a filter's inputs to libfovea's pairing, one for each distorted input. For stereo, the left
 * view is the reference, and there is one distorted input or none.
 */
#ifndef AVFILTER_FOVEA_COMMON_PAIRING_H
#define AVFILTER_FOVEA_COMMON_PAIRING_H

#include "libavfilter/filters.h"
#include "libavutil/fifo.h"

#include "../api/converter.h"
#include "../api/quality_results.h"
#include "deinterlacer.h"
#include "frame_mapper.h"

/* The option `sync`. A word's place is its FoveaSync. */
#define SYNC_NAMES "auto,time,index"

/* The options `hold` and `align` have this for auto. */
#define PAIRING_AUTO (-1)

typedef struct InputLink {
    AVFilterLink *link;
    AVRational time_base;
    int64_t frames, first_pts, end_pts;
    int has_ended, is_wanted;
} InputLink;

/* Arrays are by FoveaSide. */
typedef struct DistortedInput {
    struct Pairing *owner;
    InputLink input;
    FoveaPairing *pairing;
    const FoveaRegistration *registration; /* NULL until that is final */
    const FoveaPairingStats *stats;
    AVFrame *first[2]; /* as they are paired, until the filter has started */

    AVFifo *queues[2]; /* frames from the links. Until the registration is final they stay there, */
    size_t read[2];    /* and so many have been read */
    int64_t skipped[2]; /* by the hints */

    FoveaFields fields;
    Deinterlacer deinterlacer;
    AVFifo *interlaced; /* the AVFrames that went into it, if the reference is passed on */
    Converter readable[2];
} DistortedInput;

typedef struct Pairing {
    /* Set by the filter: */
    FoveaSync sync;
    int hold, align;
    double start_time, end_time;
    int64_t start_frame, end_frame;
    int reference_is_first;              /* of the inputs, and not last */
    int passes_reference, passes_distorted; /* a side that is passed on is read to its end */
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

static inline int pairing_has_range(const Pairing *p)
{
    return p->start_time > 0 || p->end_time > 0;
}

int ff_fovea_pairing_init(Pairing *pairing, AVFilterContext *ctx);

/* Returns AVERROR(EAGAIN) until every input's registration is final. */
int ff_fovea_pairing_register(Pairing *pairing);

/* Returns 0 with a step of that input, AVERROR_EOF or AVERROR(EAGAIN). Its frames are AVFrames. */
int ff_fovea_pairing_next(Pairing *pairing, int index, const FoveaPairingStep **step);

/* After AVERROR(EAGAIN), asks the links for what is missing. */
void ff_fovea_pairing_request(Pairing *pairing);

/* With `is_pushed`: copies a frame for each side; or takes NULLs for the end. */
int ff_fovea_pairing_push(Pairing *pairing, const AVFrame *distorted, const AVFrame *reference);

/* Frees the `first` frames. */
void ff_fovea_pairing_free_first_frames(Pairing *pairing);

/* Adds what has been corrected, and at the end which frames found no partner. */
int ff_fovea_pairing_diagnose(const Pairing *pairing, int index, int is_final, Diagnostics *diag);

void ff_fovea_pairing_uninit(Pairing *pairing);

/* ---- pairing_callbacks.c: those of FoveaPairingParams, whose opaque is the DistortedInput ---- */

int ff_fovea_pairing_get_picture(void *opaque, FoveaSide side, void *frame, FoveaPicture *picture);
int ff_fovea_pairing_deinterlace(void *opaque, const FoveaFields *fields, void *const *frames,
                                 int count, void **output);

/* The filter's input that a side comes from. */
static inline int input_index(const DistortedInput *in, FoveaSide side)
{
    return FF_INLINK_IDX(side == FOVEA_REFERENCE ? in->owner->reference.link : in->input.link);
}

#endif
