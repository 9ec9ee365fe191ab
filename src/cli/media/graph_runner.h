/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter graph whose inputs are readers. These return 0, or an exit status after a message. */
#ifndef FOVEA_CLI_MEDIA_GRAPH_RUNNER_H
#define FOVEA_CLI_MEDIA_GRAPH_RUNNER_H

#include <fovea/quality.h>
#include <libavfilter/avfilter.h>

#include "cli/media/decoder.h"

enum {
    RUNNER_MAX_PADS = FOVEA_MAX_RENDITIONS + 1,
    RUNNER_STOPPED = -2 /* a callback can end runner_run() with this, which is no error */
};

typedef struct GraphRunner {
    /* Set by the caller, and all optional: */
    int threads;
    const char *label; /* of the bar, which follows the last reader */
    int (*take)(void *opaque, int output, AVFrame *frame);
    void *opaque;
    int (*check)(void *opaque); /* after each frame, and before an error of the graph is reported */
    int last_output;            /* from 1: the run ends with this one, and not with all */

    AVFilterGraph *graph;
    VideoDecoder *decoders[RUNNER_MAX_PADS];
    AVFilterContext *sources[RUNNER_MAX_PADS], *sinks[RUNNER_MAX_PADS];
    int source_count, sink_count;
    const VideoDecoder *culprit;    /* of an error, if it is one input's */
    int error;                      /* the first AVERROR in building it */
    const VideoDecoder *bad_filter; /* the reader whose filter option caused that */
} GraphRunner;

/* A filter, whose options are yet to be set; or NULL after an error. */
AVFilterContext *runner_add_filter(GraphRunner *feed, const char *name);

/*
 * Leads a reader's frames through the filter chain of its options, and then through these filters,
 * to a filter's input. Each of these has a comma after it.
 */
void runner_add_input(GraphRunner *feed, VideoDecoder *reader, const char *filters,
                      AVFilterContext *to, int input);
void runner_add_output(GraphRunner *feed, AVFilterContext *from, int output);

int runner_configure(GraphRunner *feed);

/* Until all outputs have ended. Their frames go to `take`. */
int runner_run(GraphRunner *feed);

void runner_free(GraphRunner *feed);

#endif
