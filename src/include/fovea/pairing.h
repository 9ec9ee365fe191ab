/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Registration and pairing: works out how a distorted video relates to its reference, in time,
 * geometry, colour tags and fields, and then gives the frames back in pairs. Time stamps, sizes and
 * tags are the first guess, and the pictures decide.
 *
 *     while ((status = fovea_pairing_next(pairing, &step)) != FOVEA_END)
 *         if (status == FOVEA_OK)
 *             use(step);
 *         else if (status == FOVEA_AGAIN)
 *             for each side for which fovea_pairing_wants():
 *                 fovea_pairing_add() its next frame, or fovea_pairing_end()
 *
 * Frames are the caller's own pointers. The result depends only on the two videos, and not on the
 * order in which their frames are added. Use a context from one thread at a time; the callbacks run
 * on that thread. After an error it can only be closed.
 */
#ifndef FOVEA_PAIRING_H
#define FOVEA_PAIRING_H

#include <stdint.h>

#include <fovea/align.h>
#include <fovea/device.h>
#include <fovea/diagnostics.h>

#ifdef __cplusplus
extern "C" {
#endif

/* While it searches for a match, a pairing holds at most this much of each video. */
#define FOVEA_MAX_SEARCH_SECONDS 12
#define FOVEA_MAX_SEARCH_FRAMES  1536
#define FOVEA_MAX_SEARCH_MIB     6144

/* Of the longer video's frames past the other's end, so many are counted. See `reads_all`. */
#define FOVEA_MAX_TRAILING_FRAMES 1000

/* After a seek, give so many reference frames before `start_time`. See `checksums`. */
#define FOVEA_PAIRING_PRE_ROLL 48

typedef struct FoveaPairing FoveaPairing;

typedef enum FoveaSync {
    FOVEA_SYNC_AUTO,  /* each video's clock runs from its own first frame */
    FOVEA_SYNC_TIME,  /* the time stamps as they are */
    FOVEA_SYNC_INDEX, /* frame n with frame n */
} FoveaSync;

/* Whether a reference frame with no distorted frame of its own is paired with the one before. */
typedef enum FoveaHold {
    FOVEA_HOLD_AUTO, /* unless a steady conversion of the frame rate has dropped it */
    FOVEA_HOLD_NEVER,
    FOVEA_HOLD_ALWAYS,
} FoveaHold;

enum {
    FOVEA_ALIGN_OFF = -1, /* no picture is looked at */
    FOVEA_ALIGN_AUTO = 0, /* frames are moved in time only with FOVEA_SYNC_AUTO */
};

/* How the distorted video was made progressive. The names are those of FFmpeg's filters. */
typedef enum FoveaDeinterlacer {
    FOVEA_DEINTERLACER_NONE,
    FOVEA_DEINTERLACER_BWDIF,
    FOVEA_DEINTERLACER_YADIF,
    FOVEA_DEINTERLACER_W3FDIF,
    FOVEA_DEINTERLACER_ESTDIF,
    FOVEA_DEINTERLACER_FIELDMATCH,
} FoveaDeinterlacer;

typedef struct FoveaFields {
    FoveaDeinterlacer deinterlacer;
    int bottom_field_first;
    int doubles_rate; /* each field becomes a frame */
    int decimates;    /* after fieldmatch, one frame in five is dropped */
} FoveaFields;

typedef enum FoveaColorRange {
    FOVEA_RANGE_UNSPECIFIED,
    FOVEA_RANGE_LIMITED,
    FOVEA_RANGE_FULL,
} FoveaColorRange;

/* Codes of ITU-T H.273, with 0 for unspecified. */
typedef struct FoveaTags {
    int matrix, transfer;
    FoveaColorRange range;
} FoveaTags;

/* Arrays are by FoveaSide. */
typedef struct FoveaRegistration {
    /* The area that both videos show, within first frames of these sizes. */
    FoveaRect areas[2], pictures[2];
    /* What the pictures say where a tag is missing, or else 0. These can change at any step. */
    FoveaTags tags[2];
    /*
     * If it names a deinterlacer, this pairing goes no further. Put the reference through that, and
     * give both videos to a new pairing that has no `deinterlace`.
     */
    FoveaFields fields;
    int knows_fields; /* the pictures have shown whether the reference needs one */
    int drops_frames; /* reference frames can go unpaired in mid-stream, and motion spans them */
} FoveaRegistration;

typedef struct FoveaPairingParams {
    size_t struct_size;
    FoveaSync sync;
    FoveaHold hold;
    /* Or the most frames in a row that may be lost or added, up to FOVEA_MAX_ALIGN. */
    int align;
    double frame_rates[2]; /* nominal, by FoveaSide; 0 if unknown */
    double offset;         /* a first guess: seconds to add to the distorted video's times */
    FoveaRect areas[2];    /* where one is not empty, the geometry is not searched for */
    /* Steps outside this range of the reference are not counted. 0 leaves a side open. */
    double start_time, end_time;
    int64_t start_frame, end_frame; /* and outside this range they are no defects */
    int reads_all[2];               /* that side is read to its end, however long it is */
    int repeats_last; /* the last frame of the shorter video is paired with the rest of the other */
    int pairs_repeats; /* a frame that a higher frame rate has added is paired too */

    void *opaque;
    /*
     * Gives a frame's pixels, which must stay valid until the next call for that side. Returns a
     * FoveaStatus. It can be NULL with FOVEA_ALIGN_OFF.
     */
    int (*get_picture)(void *opaque, FoveaSide side, void *frame, FoveaPicture *picture);
    /* Is called once for each frame that was added or that `deinterlace` made. Optional. */
    void (*release)(void *opaque, void *frame);
    /*
     * Puts `count` consecutive reference frames through a deinterlacer, and gives at most twice as
     * many new ones. Returns how many, 0 if it lacks that deinterlacer, or an error. Optional.
     */
    int (*deinterlace)(void *opaque, const FoveaFields *fields, void *const *frames, int count,
                       void **output);

    const FoveaDevice *device; /* of the pictures that have is_on_device; it must stay open */
    FoveaCpuLevel cpu;
    FoveaLogCallback log;
    void *log_opaque;
} FoveaPairingParams;

#define FOVEA_PAIRING_PARAMS_INIT .struct_size = sizeof(FoveaPairingParams)

typedef struct FoveaPairingFrame {
    size_t struct_size;
    void *frame;
    double start;    /* the time stamp of its video's first frame, in seconds */
    double time;     /* seconds after that; NaN if unknown */
    double duration; /* 0 if unknown */
    int width, height;
    double sample_aspect_ratio; /* 0 means 1 */
    size_t size;                /* in bytes, for FOVEA_MAX_SEARCH_MIB */
    FoveaTags tags;
    int is_interlaced, bottom_field_first;
    int is_unscored; /* of a distorted frame; only handed back */
    int64_t skipped; /* of a video's first: how many were left out before it, as `offset` allows */
} FoveaPairingFrame;

#define FOVEA_PAIRING_FRAME_INIT .struct_size = sizeof(FoveaPairingFrame)

/* Each frame of either video is in a step. Their order is kept. */
typedef struct FoveaPairingStep {
    void *reference; /* NULL for a distorted frame that has no partner */
    void *distorted; /* NULL for a reference frame that has none */
    int is_held;     /* the distorted frame was in an earlier step */
    int is_repeat;   /* the reference frame was; see `repeats_last` and `pairs_repeats` */
    /* Of the reference frame: */
    int64_t number;
    double time;
    int is_in_range;
    int is_unscored; /* as the distorted frame that is on screen was added */
} FoveaPairingStep;

/* Counts are of the range, unless they say otherwise. Arrays are by FoveaSide. */
typedef struct FoveaPairingStats {
    int64_t added[2], frames[2]; /* the first is of all */
    int is_over[2];              /* all its frames have been in a step */
    int was_cut_off[2];          /* at FOVEA_MAX_TRAILING_FRAMES */
    double starts[2];
    int64_t steps, pairs;        /* of all: reference frames so far, and those with a partner */
    int64_t missing, extra;      /* as in fovea_quality_count_unmatched() */
    int64_t past_end;            /* of `missing` */
    int64_t compared, unmatched; /* pairs, and those whose pictures have nothing in common */
    int has_moved;               /* a frame is not where its time stamp puts it */
    int lost_start;              /* the search for the first match has failed */
    /*
     * Checksums of all that decides the next pairs, at the start and at the end of the range. If
     * one run's end has the checksum of another's start, the two join as a single run would.
     */
    uint32_t checksums[2];
    /*
     * Areas that the first frames were too plain to show. The step that finds them fails with
     * FOVEA_ERROR_UNSUPPORTED and no message; a new pairing can be given them.
     */
    FoveaRect late_areas[2];
} FoveaPairingStats;

/* Whether so many pairs are unmatched that the scores mean nothing. */
static inline int fovea_matches_nothing(int64_t compared, int64_t unmatched)
{
    return unmatched > compared / 2;
}

FOVEA_API int fovea_pairing_open(FoveaPairing **pairing, const FoveaPairingParams *params);

/* After FOVEA_AGAIN: whether it needs another frame of that side. */
FOVEA_API int fovea_pairing_wants(const FoveaPairing *pairing, FoveaSide side);

/* Takes the frame, even if it fails. */
FOVEA_API int fovea_pairing_add(FoveaPairing *pairing, FoveaSide side,
                                const FoveaPairingFrame *frame);

FOVEA_API void fovea_pairing_end(FoveaPairing *pairing, FoveaSide side);

/*
 * Gives the registration, which is valid until the pairing is closed; or returns FOVEA_AGAIN for
 * more frames. The first step calls it too.
 */
FOVEA_API int fovea_pairing_register(FoveaPairing *pairing, const FoveaRegistration **registration);

/* Gives a step, whose frames are valid until the next call; or FOVEA_AGAIN; or FOVEA_END. */
FOVEA_API int fovea_pairing_next(FoveaPairing *pairing, const FoveaPairingStep **step);

/* Valid until the pairing is closed, and kept up to date. */
FOVEA_API const FoveaPairingStats *fovea_pairing_stats(const FoveaPairing *pairing);

/* Where diagnostics go, and the words that they use. */
typedef struct FoveaPairingReport {
    FoveaDiagnostics *list;
    int rendition;
    const char *roles[2]; /* by FoveaSide, as in "distorted" and "reference" */
    const char *action;   /* what is done with a pair, as in "scored" */
    int is_final;         /* the counts are wanted too */
} FoveaPairingReport;

/* Adds what has been corrected, and at the end which frames had no partner, and the defects.
 * Returns the list's status. */
FOVEA_API int fovea_pairing_diagnose(const FoveaPairing *pairing, const FoveaPairingReport *report);

/* FFmpeg's name for it, or NULL past the last. */
FOVEA_API const char *fovea_deinterlacer_name(FoveaDeinterlacer deinterlacer);

/* Releases the frames that it holds, frees the context and clears the pointer. */
FOVEA_API void fovea_pairing_close(FoveaPairing **pairing);

/* ---- Offsets of any length ---- */

/* Finds one video's first seconds in the other. It keeps no pixels, and its memory is fixed. */
typedef struct FoveaLocator FoveaLocator;

FOVEA_API int fovea_locator_open(FoveaLocator **locator, FoveaLogCallback log, void *log_opaque);

/*
 * Takes the pictures of the two videos in turns. Times are seconds from each one's
 * first frame. Returns FOVEA_AGAIN until it has found them; and then FOVEA_OK, with an `offset` for
 * FoveaPairingParams that leaves about a second for the pairing to find.
 */
FOVEA_API int fovea_locator_add(FoveaLocator *locator, FoveaSide side, const FoveaPicture *picture,
                                double time, double *offset);

FOVEA_API void fovea_locator_close(FoveaLocator **locator);

#ifdef __cplusplus
}
#endif

#endif
