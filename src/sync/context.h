/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The state of a FoveaPairing, and the interfaces between its parts:
 *
 * - pairing.c takes frames in and returns steps.
 * - registration.c finds the common area (geometry.c), the deinterlacer (fields.c) and missing
 *   colour tags (tags.c) from the first frames.
 * - matcher.c decides which reference frame each distorted frame shows (match_path.c).
 * - defects.c and pairing_diagnostics.c report what was corrected.
 *
 * A distorted frame is "on screen" from its own time until the next one's, as in a player.
 */
#ifndef FOVEA_SYNC_CONTEXT_H
#define FOVEA_SYNC_CONTEXT_H

#include "sync/geometry.h"
#include "sync/matcher.h"

#define SAME_RATE 0.0005 /* below the 0.1% between NTSC and integer rates */

/* A number of frames, and the range of reference frames in which they occur. */
typedef struct FrameCount {
    int64_t count;
    FoveaFrameRange frames;
} FrameCount;

typedef struct Counters {
    /* Reference frames with no distorted frame of their own: */
    FrameCount before_start, in_gaps, past_end, converted;
    FrameCount extra; /* distorted frames with no reference frame */
    FrameCount edits; /* where matching by content found lost or added frames */
    int64_t lost, added;
    FrameCount by_index, contradicted;
    int contradicted_matrix;
    int64_t trailing[SIDES]; /* frames past the other video's end, in range or not */
} Counters;

/* The state of defects.c. */
typedef struct Defects {
    FrameCount lost, inserted, cropped;
    FrameCount past_end[SIDES]; /* frames past the other video's end */
    int lost_columns, lost_rows;

    QueuedFrame paired;   /* the latest reference frame that had a distorted frame of its own */
    QueuedFrame trailing; /* the latest new picture past the reference's end */
    double paired_time;
    double pause_seconds; /* of the frames that were added since `paired` */
    int pause_frames;
} Defects;

/* The progress of fovea_pairing_register(). */
typedef struct RegistrationState {
    int has_started, is_done;
    int level;
    int has_searched;
    int64_t searched_cuts[SIDES]; /* the last frame that was checked for a scene cut */
    int cuts[SIDES];
    Geometry fallback;   /* the best so far, if none was good enough to stop at */
    int geometry_checks; /* checks left, if the first frames had too little detail */
    double checked_second, checked_variance; /* the variance is the highest so far */
    int is_transfer_confirmed;               /* it was inferred from pictures with detail */
    int contradicted_matrix; /* the matrix of the distorted pictures, if not their tag's */
} RegistrationState;

struct FoveaPairing {
    FoveaPairingParams params;
    Log log;
    FrameQueue queues[SIDES];
    Matcher matcher;
    Thumbnailer thumbnailer;
    Thumbnail scratch[SIDES * PLANES];

    RegistrationState progress;
    FoveaRegistration registration;
    double distorted_interval; /* the regular interval between distorted frames */

    int wants[SIDES];
    int64_t first_number; /* of the first reference frame that was added */
    int64_t next[SIDES];  /* the first frame that has not been on screen, or in a step */
    int64_t shown;        /* the distorted frame on screen, or -1 */
    int shown_is_paired;
    int dropped;        /* reference frames since the last pair */
    double paired_time; /* the time of that pair */
    int has_shown_picture;
    void *borrowed[SIDES]; /* held by the caller: the latest reference, and an unmatched frame */

    FoveaPairingStep step;
    FoveaPairingStats stats;
    Counters counters;
    Defects defects;
};

static inline int uses_pictures(const FoveaPairing *p)
{
    return p->params.align != FOVEA_ALIGN_OFF;
}

static inline QueuedFrame *frame_of(const FoveaPairing *p, FoveaSide side, int64_t number)
{
    return queued(&p->queues[side], number);
}

/* Returns whether a side has this frame. If not, and the video has not ended, asks for more. */
static inline int request_frame(FoveaPairing *p, FoveaSide side, int64_t number)
{
    p->wants[side] |= number >= p->queues[side].end && !p->queues[side].has_ended;
    return number < p->queues[side].end;
}

/* Returns the matcher's status. After FOVEA_AGAIN, asks for the frames that the matcher needs. */
static inline int matcher_result(FoveaPairing *p, int status)
{
    for (int side = 0; side < SIDES && status == FOVEA_AGAIN; side++)
        p->wants[side] |= p->matcher.wanted[side] > 0;
    return status;
}

static inline void release_frame(const FoveaPairing *p, void **frame)
{
    if (*frame && p->params.release)
        p->params.release(p->params.opaque, *frame);
    *frame = NULL;
}

/* ---- registration.c ---- */

int fovea_load_picture(const FoveaPairing *p, FoveaSide side, void *frame, FoveaPicture *picture);

/* Loads the pictures of two frames. `numbers` is indexed by FoveaSide. */
int fovea_load_pair(FoveaPairing *p, const int64_t *numbers, PicturePair *pair);

/* Returns the common area, scaled if the picture's size differs from its video's first frame. */
Area fovea_common_area(const FoveaPairing *p, FoveaSide side, const FoveaPicture *picture);

int fovea_make_thumbnail(FoveaPairing *p, FoveaSide side, int64_t number);

/* Rechecks crop, geometry and tags once a second, since the first frames may not show them. */
int fovea_registration_recheck(FoveaPairing *p, const int64_t *numbers);

/* ---- frame_rates.c ---- */

/* Sets `distorted_interval` and the registration's `drops_frames`. It can return FOVEA_AGAIN. */
int fovea_compare_frame_rates(FoveaPairing *p);

/* Returns a side's nominal or measured frame rate, or NaN. */
double fovea_frame_rate(const FoveaPairing *p, FoveaSide side);

/* Returns whether frame rate conversion dropped the next reference frame, which is unmatched. */
int fovea_is_dropped_by_conversion(const FoveaPairing *p);

/* ---- defects.c: called for the steps that are in range ---- */

void fovea_classify_pair(FoveaPairing *p, const QueuedFrame *reference);
void fovea_classify_gap(FoveaPairing *p, const QueuedFrame *reference, int is_past_end);
void fovea_classify_extra(FoveaPairing *p, const QueuedFrame *frame, int is_trailing);

/* Counts reference frames that were skipped before the first added one as lost. */
void fovea_classify_skipped_head(FoveaPairing *p, int64_t frames);

/* Checks whether a reference frame has content, rather than bars, outside the common area. */
int fovea_check_crop(FoveaPairing *p, int64_t number);

void fovea_report_defects(const FoveaPairing *p, const FoveaPairingReport *to);

/* ---- checksums.c ---- */

/* Call this before each reference frame's step. */
void fovea_take_checksums(FoveaPairing *p, double time);

/* ---- tags.c ---- */

/* Updates the registration's tags from a pair of frames. */
int fovea_infer_tags(FoveaPairing *p, const int64_t *numbers);

/* These name only the codes that fovea_infer_tags() can give. */
const char *fovea_matrix_name(int matrix);
const char *fovea_transfer_name(int transfer);

/* ---- fields.c ---- */

/*
 * Sets the registration's `fields` and `knows_fields` from the frames around a pair, up to `ends`.
 * The result is unknown if those frames have no motion.
 */
int fovea_find_deinterlacer(FoveaPairing *p, const int64_t *numbers, const int64_t *ends);

/* Guesses the deinterlacer from the interlacing flags and the frame rates alone. */
FoveaFields fovea_guess_deinterlacer(const FoveaPairing *p);

#endif
