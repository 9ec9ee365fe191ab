/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Registration and pairing: works out how a distorted video relates to its reference, in time,
 * geometry, colour tags and fields, and then gives the frames back in pairs. Timestamps, sizes and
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
 * order in which their frames are added.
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

/* The most frames that are read past the other video's end, unless `reads_all` is set. */
#define FOVEA_MAX_TRAILING_FRAMES 1000

/* After a seek, add this many reference frames before `start_time`. See `checksums`. */
#define FOVEA_PAIRING_PRE_ROLL 48

/*
 * Use a pairing from one thread at a time; its callbacks run on that thread. After an error, you
 * can read its stats and diagnostics and close it, but not continue.
 */
typedef struct FoveaPairing FoveaPairing;

typedef enum FoveaSync {
    FOVEA_SYNC_AUTO,  /* each video's clock runs from its own first frame */
    FOVEA_SYNC_TIME,  /* the timestamps as they are */
    FOVEA_SYNC_INDEX, /* frame n with frame n */
} FoveaSync;

/* Whether a reference frame with no distorted frame of its own is paired with the previous one. */
typedef enum FoveaHold {
    FOVEA_HOLD_AUTO, /* unless a steady conversion of the frame rate has dropped it */
    FOVEA_HOLD_NEVER,
    FOVEA_HOLD_ALWAYS,
} FoveaHold;

enum {
    FOVEA_ALIGN_OFF = -1, /* pixels are never read */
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

/* How the two videos relate. Arrays are indexed by FoveaSide. */
typedef struct FoveaRegistration {
    /* The area that both videos show, and the sizes of their first frames, which it refers to. */
    FoveaRect areas[2], pictures[2];
    /* Tags inferred from the pictures where one is missing, or else 0. Any step can change them. */
    FoveaTags tags[2];
    /*
     * If this names a deinterlacer, the pairing cannot continue. Run the reference through that
     * deinterlacer, and give both videos to a new pairing that has no `deinterlace` callback.
     */
    FoveaFields fields;
    int knows_fields; /* the pictures have shown whether the reference needs one */
    int drops_frames; /* reference frames can go unpaired in mid-stream, and motion spans them */
} FoveaRegistration;

typedef struct FoveaPairingParams {
    size_t struct_size;
    FoveaSync sync;
    FoveaHold hold;
    /*
     * FOVEA_ALIGN_OFF, FOVEA_ALIGN_AUTO, or the longest run of lost or added frames to look for, up
     * to FOVEA_MAX_ALIGN.
     */
    int align;
    double frame_rates[2]; /* nominal, by FoveaSide; 0 if unknown */
    double offset;         /* a first guess: seconds to add to the distorted video's times */
    FoveaRect areas[2];    /* if either is not empty, no geometry is searched for */
    /*
     * Steps outside this range of reference times, in seconds, are not counted. 0 means no bound.
     */
    double start_time, end_time;
    int64_t start_frame, end_frame; /* no defects are counted outside these frames */
    int reads_all[2];               /* that side is read to its end, however long it is */
    int repeats_last; /* the last frame of the shorter video is paired with the rest of the other */
    int pairs_repeats; /* a frame that a higher frame rate has added is paired too */

    void *opaque;
    /*
     * Describes a frame's pixels, which must stay valid until the next call for that side. Returns
     * a FoveaStatus. It can be NULL with FOVEA_ALIGN_OFF.
     */
    int (*get_picture)(void *opaque, FoveaSide side, void *frame, FoveaPicture *picture);
    /* Optional. Called once for each frame that was added, or that `deinterlace` made. */
    void (*release)(void *opaque, void *frame);
    /*
     * Optional. Runs `count` consecutive reference frames through a deinterlacer, and stores up to
     * 2 * count new frames in `output`. Returns their number, 0 if that deinterlacer is not
     * available, or an error.
     */
    int (*deinterlace)(void *opaque, const FoveaFields *fields, void *const *frames, int count,
                       void **output);

    const FoveaDevice *device; /* for pictures with is_on_device; it must stay open */
    FoveaCpuLevel cpu;
    FoveaLogCallback log;
    void *log_opaque;
} FoveaPairingParams;

#define FOVEA_PAIRING_PARAMS_INIT .struct_size = sizeof(FoveaPairingParams)

typedef struct FoveaPairingFrame {
    size_t struct_size;
    void *frame;
    double start;    /* the timestamp of its video's first frame, in seconds */
    double time;     /* seconds after that; NaN if unknown */
    double duration; /* 0 if unknown */
    int width, height;
    double sample_aspect_ratio; /* 0 means 1 */
    size_t size;                /* in bytes, for FOVEA_MAX_SEARCH_MIB */
    FoveaTags tags;
    int is_interlaced, bottom_field_first;
    int is_unscored; /* for a distorted frame; copied to its steps */
    int64_t skipped; /* for a video's first frame: frames omitted before it, as `offset` allows */
} FoveaPairingFrame;

#define FOVEA_PAIRING_FRAME_INIT .struct_size = sizeof(FoveaPairingFrame)

/* A pair, or an unmatched frame. Every frame of both videos appears in a step, in order. */
typedef struct FoveaPairingStep {
    void *reference; /* NULL for an unmatched distorted frame */
    void *distorted; /* NULL for an unmatched reference frame */
    int is_held;     /* the distorted frame was in an earlier step */
    int is_repeat;   /* likewise the reference; see `repeats_last` and `pairs_repeats` */
    /* Of the reference frame: */
    int64_t number;
    double time;
    int is_in_range;
    int is_unscored; /* copied from the current distorted frame */
} FoveaPairingStep;

/* Counts cover the range from start_time to end_time, unless noted. Arrays are by FoveaSide. */
typedef struct FoveaPairingStats {
    int64_t added[2], frames[2]; /* `added` includes frames out of range */
    int is_over[2];              /* all its frames have been in a step */
    int was_cut_off[2];          /* at FOVEA_MAX_TRAILING_FRAMES */
    double starts[2];
    int64_t steps, pairs;        /* in range or not: reference frames so far, and those paired */
    int64_t missing, extra;      /* as in fovea_quality_count_unmatched() */
    int64_t past_end;            /* the missing frames that lie past the distorted video's end */
    int64_t compared, unmatched; /* pairs, and those whose pictures have nothing in common */
    int has_moved;               /* a frame was paired against its timestamp */
    int lost_start;              /* the search for the first match has failed */
    /*
     * Checksums of the state that decides the next pairs, at the start and at the end of the range.
     * If one run's end checksum equals another's start checksum, the two join as a single run
     * would.
     */
    uint32_t checksums[2];
    /*
     * Common areas that were found late, because the first frames had too little detail. The step
     * that finds them fails with FOVEA_ERROR_UNSUPPORTED and no message. Pass them to a new pairing
     * as `areas`.
     */
    FoveaRect late_areas[2];
} FoveaPairingStats;

/* Returns whether so many pairs are unmatched that the scores are meaningless. */
static inline int fovea_matches_nothing(int64_t compared, int64_t unmatched)
{
    return unmatched > compared / 2;
}

/*
 * Creates a pairing, which you free with fovea_pairing_close().
 *
 * @return FOVEA_OK; FOVEA_ERROR_INVALID for a bad parameter; FOVEA_ERROR_UNSUPPORTED for the CPU
 *     level; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_pairing_open(FoveaPairing **pairing, const FoveaPairingParams *params);

/* After FOVEA_AGAIN, returns whether the pairing needs another frame of this side. */
FOVEA_API int fovea_pairing_wants(const FoveaPairing *pairing, FoveaSide side);

/*
 * Adds a side's next frame.
 *
 * @param frame The struct is copied. The pairing owns frame->frame until it passes it to `release`,
 *     even if this call fails, provided that the struct has its struct_size.
 * @return FOVEA_OK, or:
 * - FOVEA_ERROR_INVALID for an invalid frame, picture or area, or after fovea_pairing_end();
 * - FOVEA_ERROR_UNSUPPORTED for a first frame that exceeds FOVEA_MAX_SIDE;
 * - FOVEA_ERROR_MEMORY, FOVEA_ERROR_DEVICE, or an error from `get_picture`.
 */
FOVEA_API int fovea_pairing_add(FoveaPairing *pairing, FoveaSide side,
                                const FoveaPairingFrame *frame);

/* Tells the pairing that this side has no more frames. */
FOVEA_API void fovea_pairing_end(FoveaPairing *pairing, FoveaSide side);

/*
 * Finds how the videos relate, from their first frames. fovea_pairing_next() does this too, so call
 * it only if you need the result before the first step.
 *
 * @param registration Receives a struct that is valid until the pairing is closed; or NULL without
 *     FOVEA_OK.
 * @return FOVEA_OK; FOVEA_AGAIN if more frames are needed; FOVEA_ERROR_INVALID for an invalid
 *     picture; FOVEA_ERROR_MEMORY; FOVEA_ERROR_DEVICE; or an error from a callback.
 */
FOVEA_API int fovea_pairing_register(FoveaPairing *pairing, const FoveaRegistration **registration);

/*
 * Returns the next step.
 *
 * @param step Receives the step, or NULL without FOVEA_OK. The step and its frames are valid until
 *     the next call. The pairing still owns the frames.
 * @return FOVEA_OK, or:
 * - FOVEA_AGAIN if more frames are needed, or FOVEA_END after the last step;
 * - FOVEA_ERROR_INVALID if the registration names a deinterlacer;
 * - FOVEA_ERROR_UNSUPPORTED if it has found `late_areas`;
 * - any error of fovea_pairing_register().
 */
FOVEA_API int fovea_pairing_next(FoveaPairing *pairing, const FoveaPairingStep **step);

/* Returns the pairing's counts, which stay up to date and valid until it is closed. */
FOVEA_API const FoveaPairingStats *fovea_pairing_stats(const FoveaPairing *pairing);

/* The list that diagnostics are added to, and the words that their messages use. */
typedef struct FoveaPairingReport {
    FoveaDiagnostics *list;
    int rendition;
    const char *roles[2]; /* by FoveaSide, as in "distorted" and "reference" */
    const char *action;   /* what is done with a pair, as in "scored" */
    int is_final;         /* also report the counts and the defects */
} FoveaPairingReport;

/*
 * Adds diagnostics for the corrections so far to report->list. With `is_final`, which you set once
 * after the last step, it also adds the unmatched frames, the timing and the defects.
 *
 * @return The list's status.
 */
FOVEA_API int fovea_pairing_diagnose(const FoveaPairing *pairing, const FoveaPairingReport *report);

/* Returns the static name of the FFmpeg filter, "none", or NULL past the last deinterlacer. */
FOVEA_API const char *fovea_deinterlacer_name(FoveaDeinterlacer deinterlacer);

/* Releases the frames that the pairing holds, frees it and sets *pairing to NULL. */
FOVEA_API void fovea_pairing_close(FoveaPairing **pairing);

/* ---- Offsets of any length ---- */

/*
 * Finds the first seconds of either video in the other. It keeps no pixels, and its memory use is
 * fixed. Use a locator from one thread at a time.
 */
typedef struct FoveaLocator FoveaLocator;

/*
 * Creates a locator, which you free with fovea_locator_close().
 *
 * @param log May be NULL.
 * @return FOVEA_OK or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_locator_open(FoveaLocator **locator, FoveaLogCallback log, void *log_opaque);

/*
 * Adds a side's next picture. Alternate between the two videos.
 *
 * @param picture In host memory. It is read only during the call.
 * @param time Seconds from that video's first frame.
 * @param offset With FOVEA_OK, receives a value for FoveaPairingParams.offset. It leaves about a
 *     second for the pairing to find.
 * @return FOVEA_OK once the offset is found; FOVEA_AGAIN until then; FOVEA_ERROR_INVALID for an
 *     invalid picture; or FOVEA_ERROR_MEMORY.
 */
FOVEA_API int fovea_locator_add(FoveaLocator *locator, FoveaSide side, const FoveaPicture *picture,
                                double time, double *offset);

/* Frees the locator and sets *locator to NULL. */
FOVEA_API void fovea_locator_close(FoveaLocator **locator);

#ifdef __cplusplus
}
#endif

#endif
