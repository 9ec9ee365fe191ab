/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one of FFmpeg's deinterlacers or its inverse telecine, in a graph of its own. */
#ifndef AVFILTER_FOVEA_COMMON_DEINTERLACER_H
#define AVFILTER_FOVEA_COMMON_DEINTERLACER_H

#include "av_utils.h"

/* A zeroed one is closed. */
typedef struct Deinterlacer {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    int width, height, format;
} Deinterlacer;

/*
 * For software frames like `first`, with the time base and the frame rate of this link. Returns
 * AVERROR_FILTER_NOT_FOUND if FFmpeg was built without a filter that it needs.
 */
int ff_fovea_deinterlacer_open(Deinterlacer *d, const FoveaFields *fields, const AVFrame *first,
                               AVFilterLink *link, int threads);

/* The frame stays the caller's. NULL ends the video. A change of size or format is an error. */
int ff_fovea_deinterlacer_send(Deinterlacer *d, const AVFrame *frame);

/* Gives a new frame in the sink's time base, AVERROR(EAGAIN) or AVERROR_EOF. */
int ff_fovea_deinterlacer_receive(Deinterlacer *d, AVFrame **frame);

void ff_fovea_deinterlacer_close(Deinterlacer *d);

#endif
