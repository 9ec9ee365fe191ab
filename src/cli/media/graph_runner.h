/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Builds and runs a filter graph whose inputs are VideoDecoders. An error while building is stored,
 * and runner_configure() reports it. Functions return 0, or an exit status after an error message.
 */
#ifndef FOVEA_CLI_MEDIA_GRAPH_RUNNER_H
#define FOVEA_CLI_MEDIA_GRAPH_RUNNER_H

#include <fovea/quality.h>
#include <libavfilter/avfilter.h>

#include "cli/media/decoder.h"

enum {
    RUNNER_MAX_PADS = FOVEA_MAX_RENDITIONS + 1,
    RUNNER_STOPPED = -2 /* a callback returns this to end runner_run() without an error */
};

typedef struct GraphRunner {
    /* Set by the caller, and all optional: */
    int threads;
    const char *label; /* of the progress bar, which follows the last decoder */
    int (*on_frame)(void *opaque, int output, AVFrame *frame);
    void *opaque;
    int (*check)(void *opaque); /* called after each frame, and before a graph error is reported */
    int last_output;            /* if set, the run ends when this output, counted from 1, does */
    /* Takes the place of the progress bar. `fraction` is NaN if it is unknown. */
    void (*on_progress)(void *progress_opaque, double fraction);
    void *progress_opaque;

    AVFilterGraph *graph;
    VideoDecoder *decoders[RUNNER_MAX_PADS];
    AVFilterContext *sources[RUNNER_MAX_PADS], *sinks[RUNNER_MAX_PADS];
    int source_count, sink_count;
    const VideoDecoder *culprit;    /* the input that caused an error, if one did */
    int error;                      /* the first AVERROR while building the graph */
    const VideoDecoder *bad_filter; /* the decoder whose filter option caused it */
} GraphRunner;

/* Adds a filter that is not yet initialised. Returns NULL after an error. */
AVFilterContext *runner_add_filter(GraphRunner *runner, const char *name);

/*
 * Links a decoder to an input of `to`, through the filter chain in its options and then `filters`.
 * Each of `filters` is followed by a comma.
 */
void runner_add_input(GraphRunner *runner, VideoDecoder *decoder, const char *filters,
                      AVFilterContext *to, int input);
void runner_add_output(GraphRunner *runner, AVFilterContext *from, int output);

/* Links a decoder to an output of its own, with filters as in runner_add_input(). */
void runner_add_chain(GraphRunner *runner, VideoDecoder *decoder, const char *filters);

int runner_configure(GraphRunner *runner);

/* Runs until all outputs have ended. Their frames go to `on_frame`. */
int runner_run(GraphRunner *runner);

void runner_free(GraphRunner *runner);

#endif
