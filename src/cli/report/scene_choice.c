/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/report/scene_choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <fovea/rows.h>
#include <libavutil/avstring.h>

#include "base/util.h"

/* A cut's motion exceeds that of the frames around it by both of these. */
#define CUT_RATIO  1.5
#define CUT_MARGIN 5.0

/* Without cuts, scenes are a fifth of the video apart, within these limits in seconds. */
#define MIN_DISTANCE 1.0
#define MAX_DISTANCE 30.0

typedef struct Frame {
    int64_t number;
    double time, motion;
    double loss; /* the score, with a sign that makes higher values worse */
    int shot;
    /* The second that starts here. The length is 0 if there is none, or it cannot be chosen. */
    int64_t length;
    double mean_loss;
} Frame;

typedef struct Frames {
    Frame *list;
    int64_t count;
} Frames;

/* Finds the difference from the previous frame, under any options, or returns -1. */
static int motion_series(const FoveaQualityInfo *info)
{
    for (int i = 0; i < info->series_count; i++) {
        const char *name = info->series[i];

        if ((strstr(name, "_motion_") && strstr(name, "_sad_score")) || !strcmp(name, "motion") ||
            av_strstart(name, "motion_", NULL))
            return i;
    }
    return -1;
}

static Frames read_frames(const EncodeResult *encode, double sign)
{
    const int lead = encode_info(encode)->lead_series, motion = motion_series(encode_info(encode));
    const int64_t rows = fovea_quality_scored(encode->result.quality, encode->result.index);
    Frames frames = { calloc(rows + 1, sizeof(Frame)), 0 };

    for (FoveaRow row = { 0 }; frames.list && frames.count < rows && encode_next_row(encode, &row);)
        if (isfinite(row.values[lead]))
            frames.list[frames.count++] =
                (Frame){ row.frame, row.time, motion < 0 ? 0 : row.values[motion],
                         .loss = sign * row.values[lead] };
    return frames;
}

/*
 * Three frames on each side cover animation that repeats its pictures. The next frame is left out,
 * since models with a window of five frames show a cut twice.
 */
static int is_cut(const Frames *frames, int64_t index)
{
    const double motion = frames->list[index].motion;
    double around = 0;

    for (int64_t i = MAX(index - 3, 0); i <= MIN(index + 4, frames->count - 1); i++)
        if (i < index || i > index + 1)
            around = fmax(around, frames->list[i].motion);
    return motion > CUT_RATIO * around && motion > around + CUT_MARGIN;
}

static void measure_seconds(Frame *shot, int64_t count, int64_t length)
{
    double sum = 0;

    for (int64_t i = 0; i < count; i++) {
        sum += shot[i].loss - (i >= length ? shot[i - length].loss : 0);
        if (i + 1 >= length) {
            shot[i + 1 - length].length = length;
            shot[i + 1 - length].mean_loss = sum / (double)length;
        }
    }
}

/* Numbers the shots and measures their seconds. Returns the number of shots. */
static int split_shots(const Frames *frames, double duration)
{
    const double rate = duration > 0 ? (double)(frames->count - 1) / duration : 1;
    int shot = 1;

    for (int64_t first = 0, end = 1; end <= frames->count; end++) {
        frames->list[end - 1].shot = shot;
        if (end < frames->count && !is_cut(frames, end))
            continue;
        measure_seconds(frames->list + first, end - first,
                        (int64_t)CLAMP(round(rate), 1, (double)(end - first)));
        first = end;
        shot++;
    }
    return shot - 1;
}

static const Frame *worst_second(const Frames *frames)
{
    const Frame *worst = NULL;

    for (const Frame *frame = frames->list; frame < frames->list + frames->count; frame++)
        if (frame->length && (!worst || frame->mean_loss > worst->mean_loss))
            worst = frame;
    return worst;
}

static const Frame *worst_frame(const Frame *second)
{
    const Frame *worst = second;

    for (const Frame *frame = second; frame < second + second->length; frame++)
        if (frame->loss > worst->loss)
            worst = frame;
    return worst;
}

/* Rules out the seconds of the chosen frame's shot that come within `distance` of it. */
static void exclude_near(const Frames *frames, const Frame *chosen, double distance)
{
    for (Frame *frame = frames->list; frame < frames->list + frames->count; frame++)
        if (frame->length && frame->shot == chosen->shot && frame->time < chosen->time + distance &&
            frame[frame->length - 1].time > chosen->time - distance)
            frame->length = 0;
}

int scenes_choose(Scene *scenes, int max_count, const EncodeResult *encode)
{
    const double sign = fovea_quality_lower_is_better(encode->result.quality) ? 1 : -1;
    const Frames frames = read_frames(encode, sign);
    const double duration =
        frames.count ? frames.list[frames.count - 1].time - frames.list->time : 0;
    const int shots = split_shots(&frames, duration);
    const Frame *second = NULL;
    int count = 0;

    while (frames.count && count < max_count && (second = worst_second(&frames))) {
        const Frame *frame = worst_frame(second);

        scenes[count++] =
            (Scene){ frame->number, frame->time, sign * frame->loss, sign * second->mean_loss,
                     frame->shot,   shots };
        exclude_near(&frames, frame,
                     shots > 1 ? INFINITY : CLAMP(duration / 5, MIN_DISTANCE, MAX_DISTANCE));
    }
    free(frames.list);
    return count;
}
