/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Applies a container's crop and each frame's display matrix, as ffmpeg does by default. */
#ifndef FOVEA_CLI_MEDIA_AUTOROTATE_H
#define FOVEA_CLI_MEDIA_AUTOROTATE_H

#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>

enum {
    AUTOROTATE_CHAIN_SIZE = 256
};

/* Starts as zeros. The graph is rebuilt whenever a frame needs another. */
typedef struct Autorotate {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    char chain[AUTOROTATE_CHAIN_SIZE]; /* that the graph was built from */
} Autorotate;

/* Whether a frame needs rotating, flipping or cropping. With NULL, only the stream counts. */
int autorotate_is_needed(const AVStream *stream, const AVFrame *frame);

/* Replaces a software frame's picture, and keeps its times. Returns 0 or an AVERROR. */
int autorotate_apply(Autorotate *a, const AVStream *stream, AVFrame *frame, int threads);

void autorotate_free(Autorotate *a);

#endif
