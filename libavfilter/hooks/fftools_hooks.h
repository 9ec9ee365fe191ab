/*
 * What the ffmpeg and ffprobe programs and the filters must tell each other beyond libavfilter's
 * interface. tools/add-filters.sh adds the calls to them. Other programs need none of them.
 */
#ifndef AVFILTER_FOVEA_HOOKS_FFTOOLS_HOOKS_H
#define AVFILTER_FOVEA_HOOKS_FFTOOLS_HOOKS_H

#include "libavfilter/avfilter.h"

/* The program promises to call avfilter_fovea_exit_status(). */
void avfilter_fovea_attach(void);

/* Its exit status, made non-zero if a filter has failed where it could not return an error. */
int avfilter_fovea_exit_status(int status);

/* The user has stopped the program. It can be called from a signal handler. */
void avfilter_fovea_interrupt(void);
int ff_fovea_is_interrupted(void);

/* Returns an error if replacing this graph, which may be NULL, would split a result in two. */
int avfilter_fovea_refuse_rebuild(AVFilterGraph *graph);

/* Takes off an output stream the tags that it has from its input, but which its first frame belies.
 */
void avfilter_fovea_drop_stale_tags(AVDictionary **tags, const AVDictionary *input_tags,
                                    const AVFrame *frame);

/*
 * Makes the run fail at its end. Returns 0 if the program will see to that: it can then finish its
 * outputs first. Otherwise returns `error`, for the filter to pass on if it can.
 */
int ff_fovea_fail_at_exit(int error);

/* Logs the frames that a filter has paired so far, as a run that was given up. */
void ff_fovea_scoring_abandon(AVFilterContext *ctx);

/* The same for a depth filter, if it has a log or a gate, or needs earlier frames. Returns whether
 * it does. */
int ff_fovea_depth_abandon(AVFilterContext *ctx, int needs_earlier_frames);

#endif
