/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A ring buffer of one video's recent frames, with their times, thumbnails and matches. */
#ifndef FOVEA_SYNC_FRAME_QUEUE_H
#define FOVEA_SYNC_FRAME_QUEUE_H

#include <fovea/pairing.h>

#include "image/signature.h"
#include "sync/thumbnail.h"

enum {
    SIDES = 2,
    MAX_FRAME_STEP = 8, /* the most reference frames over which motion is measured */
    CACHED_PRODUCTS = 32,
};

/* Special values of Match.reference. */
#define BEFORE_START INT64_C(-1)
#define PAST_END     INT64_MAX

/*
 * Thumbnail variances, in squared 8-bit steps: below FLAT_VARIANCE a frame is blank, and above
 * DETAILED_VARIANCE it can be recognised.
 */
#define FLAT_VARIANCE     1.0
#define DETAILED_VARIANCE 16.0

/* The reference frame that a distorted frame shows. */
typedef struct Match {
    int64_t reference;
    int is_added;          /* it repeats that reference frame, or was inserted after it */
    int is_moved;          /* its timestamp points to another reference frame */
    int is_unmatched;      /* it is unlike that reference frame, and no other was found */
    int is_edit;           /* frames were lost or added just before it */
    int is_by_index;       /* it follows the frame before, whatever their times */
    double time, duration; /* of the reference frame */
    float distance;
} Match;

typedef struct QueuedFrame {
    FoveaPairingFrame given; /* with `time` and `duration` filled in */
    double time, duration;   /* on the clock that pairs the frames */

    int16_t cells[SIGNATURE_CELLS]; /* the thumbnail minus its mean, in quarter steps */
    double variance;
    double banding;                /* see fovea_banding_error() */
    float changes[MAX_FRAME_STEP]; /* distance from the frames 1, 2... before it; -1 until needed */
    struct {
        int64_t reference;
        float value;
    } products[CACHED_PRODUCTS]; /* a cache of covariances with reference frames */

    Match match;
} QueuedFrame;

/* Holds the frames numbered [first, end). Initialise it to zeros. */
typedef struct FrameQueue {
    QueuedFrame *frames;
    int capacity; /* a power of two */
    int64_t first, end;
    int has_ended;
} FrameQueue;

static inline QueuedFrame *queued(const FrameQueue *queue, int64_t number)
{
    return &queue->frames[number & (queue->capacity - 1)];
}

/* Adds a frame, which the caller then fills in. Returns NULL if memory ran out. */
QueuedFrame *fovea_frame_queue_append(FrameQueue *queue);
void fovea_frame_queue_free(FrameQueue *queue);

/* Computes a frame's thumbnail from this area of its picture. `scratch` is overwritten. */
int fovea_frame_set_thumbnail(QueuedFrame *frame, Thumbnailer *thumbnailer, Thumbnail *scratch,
                              const FoveaPicture *picture, Area area);

#endif
