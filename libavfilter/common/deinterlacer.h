/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one of FFmpeg's deinterlacers or its inverse telecine, in a private graph. */
#ifndef AVFILTER_FOVEA_COMMON_DEINTERLACER_H
#define AVFILTER_FOVEA_COMMON_DEINTERLACER_H

#include "av_utils.h"

/* A zeroed Deinterlacer is closed. */
typedef struct Deinterlacer {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    int width, height, format;
} Deinterlacer;

/*
 * Opens a deinterlacer for software frames like `first`, with the link's time base and frame rate.
 * Returns AVERROR_FILTER_NOT_FOUND if FFmpeg was built without a filter that it needs.
 */
int ff_fovea_deinterlacer_open(Deinterlacer *d, const FoveaFields *fields, const AVFrame *first,
                               AVFilterLink *link, int threads);

/*
 * Sends a frame, which the caller still owns, or NULL for the end of the video. Returns
 * AVERROR_INPUT_CHANGED if the size or pixel format has changed.
 */
int ff_fovea_deinterlacer_send(Deinterlacer *d, const AVFrame *frame);

/* Outputs a new frame in the sink's time base, or returns AVERROR(EAGAIN) or AVERROR_EOF. */
int ff_fovea_deinterlacer_receive(Deinterlacer *d, AVFrame **frame);

void ff_fovea_deinterlacer_close(Deinterlacer *d);

#endif
