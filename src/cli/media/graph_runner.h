/* A filter graph whose inputs are readers. These return 0, or an exit status after a message. */
#ifndef FOVEA_CLI_MEDIA_GRAPH_RUNNER_H
#define FOVEA_CLI_MEDIA_GRAPH_RUNNER_H

#include <fovea/quality.h>
#include <libavfilter/avfilter.h>

#include "cli/media/decoder.h"

enum {
    FEED_MOST_ENDS = FOVEA_MAX_RENDITIONS + 1,
    FEED_STOPPED = -2 /* a callback can end feed_run() with this, which is no error */
};

typedef struct Feed {
    /* Set by the caller, and all optional: */
    int threads;
    const char *label; /* of the bar, which follows the last reader */
    int (*take)(void *opaque, int output, AVFrame *frame);
    void *opaque;
    int (*check)(void *opaque); /* after each frame, and before an error of the graph is reported */
    int last_output;            /* from 1: the run ends with this one, and not with all */

    AVFilterGraph *graph;
    Reader *readers[FEED_MOST_ENDS];
    AVFilterContext *sources[FEED_MOST_ENDS], *sinks[FEED_MOST_ENDS];
    int source_count, sink_count;
    const Reader *culprit;    /* of an error, if it is one input's */
    int error;                /* the first AVERROR in building it */
    const Reader *bad_filter; /* the reader whose filter option caused that */
} Feed;

/* A filter, whose options are yet to be set; or NULL after an error. */
AVFilterContext *feed_add_filter(Feed *feed, const char *name);

/* Leads a reader's frames through the filter chain of its options, and then through these filters,
 * to a filter's input. Each of these has a comma after it. */
void feed_add_input(Feed *feed, Reader *reader, const char *filters, AVFilterContext *to,
                    int input);
void feed_add_output(Feed *feed, AVFilterContext *from, int output);

int feed_configure(Feed *feed);

/* Until all outputs have ended. Their frames go to `take`. */
int feed_run(Feed *feed);

void feed_free(Feed *feed);

#endif
