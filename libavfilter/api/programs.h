/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What ffmpeg, ffprobe and the fovea command exchange with the filters beyond libavfilter's own
 * API. The series in patches/ adds the calls to FFmpeg's programs. Other programs need none of
 * them.
 */
#ifndef AVFILTER_FOVEA_API_PROGRAMS_H
#define AVFILTER_FOVEA_API_PROGRAMS_H

#include "libavfilter/avfilter.h"
#include "libavformat/avformat.h"

/* Tells the filters that the program will call avfilter_fovea_exit_status() before it exits. */
void avfilter_fovea_attach(void);

/* Returns `status`, or non-zero if a filter has failed where it could not return an error. */
int avfilter_fovea_exit_status(int status);

/* Tells the filters that the user has stopped the program. Safe to call from a signal handler. */
void avfilter_fovea_interrupt(void);

/* Returns an error if reconfiguring this graph, which may be NULL, would split a result in two. */
int avfilter_fovea_refuse_rebuild(AVFilterGraph *graph);

/*
 * Returns whether a graph has a Fovea filter, and can go on when an input's hardware frames come
 * from another pool, as after a decoder's restart. Either pool may be NULL.
 */
int avfilter_fovea_takes_new_pool(const AVFilterGraph *graph, const AVBufferRef *old_pool,
                                  const AVBufferRef *new_pool);

/*
 * For a graph that ffmpeg autorotates and does not reconfigure. Returns an error if it has a Fovea
 * filter, and was set up for another rotation than this frame needs. `matrix` may be NULL.
 */
int avfilter_fovea_check_rotation(const AVFilterGraph *graph, const int32_t *matrix, int width,
                                  int height, const AVFrame *frame);

/* Removes the tags that an output stream has inherited, but which its first frame contradicts. */
void avfilter_fovea_drop_stale_tags(AVDictionary **tags, const AVDictionary *input_tags,
                                    const AVFrame *frame);

/*
 * Ranks a stream: the first with the highest rank is the main video, and 0 means that it is not
 * video. Moving pictures rank above thumbnails, and thumbnails above cover art. Within each class
 * the order is that of ffmpeg's automatic stream selection.
 */
int64_t avfilter_fovea_video_rank(const AVStream *stream);

#endif
