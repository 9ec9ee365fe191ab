/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The source of a ladder, as a numbered list of progressive frames. Functions return 0, or an exit
 * status after an error message.
 */
#ifndef FOVEA_CLI_TITLE_TITLE_H
#define FOVEA_CLI_TITLE_TITLE_H

#include <libavutil/frame.h>

#include "base/arena.h"
#include "cli/media/decoder.h"
#include "cli/media/input.h"

/* The frames from `first` up to, but not including, `end`. */
typedef struct Span {
    int first, end;
} Span;

typedef struct Title {
    /* Set by the caller: */
    const char *path;
    InputOptions options; /* title_analyse() can append to the filter */
    int threads;
    int64_t memory; /* the bytes of decoded frames that may still be held */

    /* Set by title_open(): */
    VideoDecoder decoder; /* for the file's properties */
    AVFrame *first;       /* after rotation and filtering */
    int flags;            /* those that the first frame had */
    AVRational rate, time_base;
    int edits_timeline; /* the filter does, so the audio would not fit */

    /* Set by title_analyse(): */
    int frames;
    int64_t *pts;   /* of each frame, as it leaves the filter */
    int64_t *ticks; /* each frame's time in units of 1 / rate, and then the time of the end */
    int *shots;     /* each shot's first frame, and then `frames` */
    int shot_count;
    const char *added_filters; /* that deinterlace, or make the frame rate constant; or NULL */
    int can_seek, has_errors;
    double *shifts; /* the seconds that are added to time stamps: 0, and then after each jump */
    int shift_count;
    double shift;      /* while scanning, that of the current frame */
    char checksum[33]; /* of all pictures and their times */

    AVFrame **held; /* by frame number; NULL where the frame must be decoded */
    int held_count;
    Arena arena;
} Title;

/* `frame` is valid only during the call. Returns 0 or an exit status. */
typedef int (*TitleCallback)(void *opaque, int number, const AVFrame *frame);

/* Reads the first frame. Call it again after a change of the filter. */
int title_open(Title *title);

/* Decodes all frames, for title_analyse(). They are held if all of them fit in memory. */
int title_scan(Title *title, TitleCallback callback, void *opaque);

/* Gives the frames of spans that are in order. With `holds`, they stay in memory if they fit. */
int title_read(Title *title, const Span *spans, int count, int holds, TitleCallback callback,
               void *opaque);

void title_release_frames(Title *title);
void title_close(Title *title);

static inline double title_time(const Title *title, int frame)
{
    return (double)title->ticks[frame] / av_q2d(title->rate);
}

static inline double title_seconds(const Title *title, Span span)
{
    return title_time(title, span.end) - title_time(title, span.first);
}

/* The display aspect ratio. */
static inline AVRational title_shape(const Title *title)
{
    const AVFrame *frame = title->first;
    const AVRational stored = { frame->width, frame->height };

    return av_mul_q(stored, frame->sample_aspect_ratio.num > 0 ? frame->sample_aspect_ratio
                                                               : (AVRational){ 1, 1 });
}

static inline Span title_shot(const Title *title, int shot)
{
    return (Span){ title->shots[shot], title->shots[shot + 1] };
}

/* Whether the frame is the first at or after a multiple of `period` ticks. */
static inline int title_starts_period(const Title *title, int frame, int period)
{
    return !frame || title->ticks[frame] / period != title->ticks[frame - 1] / period;
}

#endif
