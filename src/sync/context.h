/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of a FoveaPairing share. */
#ifndef FOVEA_SYNC_CONTEXT_H
#define FOVEA_SYNC_CONTEXT_H

#include "sync/geometry.h"
#include "sync/matcher.h"

#define SAME_RATE 0.0005 /* less than the thousandth by which the NTSC rates differ */

/* Frames of one kind, with the reference frames at which they occur. */
typedef struct FrameCount {
    int64_t count;
    FoveaFrameRange frames;
} FrameCount;

typedef struct Counters {
    /* Reference frames with no distorted frame of their own: */
    FrameCount before_start, in_gaps, past_end, converted;
    FrameCount extra; /* distorted frames with no reference frame */
    FrameCount edits; /* where the pictures have moved a frame, and so found frames that were */
    int64_t lost, added;
    FrameCount by_index, contradicted;
    int contradicted_matrix;
    int64_t trailing[SIDES]; /* past the other's end, in the range or not */
} Counters;

/* What defects.c keeps. */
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
    int64_t searched_cuts[SIDES]; /* up to this frame */
    int cuts[SIDES];
    Geometry fallback;   /* the best that was not good enough to end the search */
    int geometry_checks; /* how many are left, if the first frames were too plain to tell */
    double checked_second, checked_variance; /* the second is the most so far */
    int contradicted_matrix; /* the one that the distorted pictures have, against their tag */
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
    double distorted_interval; /* the steady time between its frames */

    int wants[SIDES];
    int64_t first_number; /* of the first reference frame that was added */
    int64_t next[SIDES];  /* the first frame that has not been on screen, or in a step */
    int64_t shown;        /* the distorted frame on screen, or -1 */
    int shown_is_paired;
    int dropped;        /* reference frames since the last pair */
    double paired_time; /* that pair's */
    int has_shown_picture;
    void *borrowed[SIDES]; /* frames to release: the latest reference, and one without a partner */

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

/* Whether a side has this frame. If not, and it may yet come, it is asked for. */
static inline int request_frame(FoveaPairing *p, FoveaSide side, int64_t number)
{
    p->wants[side] |= number >= p->queues[side].end && !p->queues[side].has_ended;
    return number < p->queues[side].end;
}

/* Passes on a result of the matcher, and asks for the frames that it lacks. */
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

/* The pictures of two frames, by their numbers. */
int fovea_load_pair(FoveaPairing *p, const int64_t *numbers, PicturePair *pair);

/* The common area in a picture, which may have another size than its video's first. */
Area fovea_common_area(const FoveaPairing *p, FoveaSide side, const FoveaPicture *picture);

int fovea_make_thumbnail(FoveaPairing *p, FoveaSide side, int64_t number);

/* Looks at a pair once a second, for what the first frames could not show. */
int fovea_registration_recheck(FoveaPairing *p, const int64_t *numbers);

/* ---- frame_rates.c ---- */

/* Sets `distorted_interval` and the registration's `drops_frames`. It can return FOVEA_AGAIN. */
int fovea_compare_frame_rates(FoveaPairing *p);

/* A side's nominal or measured frame rate, or NaN. */
double fovea_frame_rate(const FoveaPairing *p, FoveaSide side);

/* Whether the next reference frame, which has no partner, falls to a change of frame rate. */
int fovea_is_dropped_by_conversion(const FoveaPairing *p);

/* ---- defects.c. The steps in range call these. ---- */

void fovea_classify_pair(FoveaPairing *p, const QueuedFrame *reference);
void fovea_classify_gap(FoveaPairing *p, const QueuedFrame *reference, int is_past_end);
void fovea_classify_extra(FoveaPairing *p, const QueuedFrame *frame, int is_trailing);

/* For reference frames that were never added. */
void fovea_classify_skipped_head(FoveaPairing *p, int64_t frames);

/* Looks for picture outside the common area of a reference frame. */
int fovea_check_crop(FoveaPairing *p, int64_t number);

void fovea_report_defects(const FoveaPairing *p, const FoveaPairingReport *to);

/* ---- checksums.c ---- */

/* Is called before each reference frame's step. */
void fovea_take_checksums(FoveaPairing *p, double time);

/* ---- tags.c ---- */

/* Updates the registration's tags from a pair of frames. */
int fovea_infer_tags(FoveaPairing *p, const int64_t *numbers);

/* Of the codes that it can give. */
const char *fovea_matrix_name(int matrix);
const char *fovea_transfer_name(int transfer);

/* ---- fields.c ---- */

/*
 * Sets the registration's `fields` and `knows_fields` from the frames around a pair, which end at
 * `ends`. Without motion it cannot know.
 */
int fovea_find_deinterlacer(FoveaPairing *p, const int64_t *numbers, const int64_t *ends);

/* What the flags and the frame rates suggest. */
FoveaFields fovea_guess_deinterlacer(const FoveaPairing *p);

#endif
