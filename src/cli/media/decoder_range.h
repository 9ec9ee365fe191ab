/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reads a VideoDecoder's frames: all of them, or a time range. A range has
 * exactly the frames that decoding the whole video gives there. Functions return 0, or an exit
 * status after an error message.
 */
#ifndef FOVEA_CLI_MEDIA_DECODER_RANGE_H
#define FOVEA_CLI_MEDIA_DECODER_RANGE_H

#include "cli/media/decoder.h"

/* Returns the next frame. At the end, `frame` stays empty. */
int decoder_next(VideoDecoder *decoder, AVFrame *frame);

/*
 * Seeks. decoder_next() then gives the video's first frame, a few frames before `*context`, and all
 * frames from there to a few past `end`. `*context` is at most `start`, and is lowered to the time
 * of the earliest of those few frames.
 */
int decoder_choose_range(VideoDecoder *decoder, double *context, double start, double end);

/* If it cannot, decoder_choose_range() decodes from the start. */
int decoder_can_seek(const VideoDecoder *decoder);

/*
 * The estimate is the same for every decoder of a file. If the container has no duration, the
 * packets are counted; without `may_count` the result is then NaN.
 */
int decoder_estimate_duration(VideoDecoder *decoder, int may_count, double *seconds);

#endif
