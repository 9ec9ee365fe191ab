/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Applies a container's crop and each frame's display matrix, as ffmpeg does by default. */
#ifndef FOVEA_CLI_MEDIA_AUTOROTATE_H
#define FOVEA_CLI_MEDIA_AUTOROTATE_H

#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>

enum {
    AUTOROTATE_CHAIN_SIZE = 256
};

/* Zero it before use. The graph is rebuilt whenever a frame needs different filters. */
typedef struct Autorotate {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    char chain[AUTOROTATE_CHAIN_SIZE]; /* the description that the graph was built from */
} Autorotate;

/*
 * Whether a frame needs rotating, flipping or cropping. If `frame` is NULL, only the stream is
 * checked.
 */
int autorotate_is_needed(const AVStream *stream, const AVFrame *frame);

/* Transforms a software frame in place, keeping its time stamps. Returns 0 or an AVERROR. */
int autorotate_apply(Autorotate *rotation, const AVStream *stream, AVFrame *frame, int threads);

void autorotate_free(Autorotate *rotation);

#endif
