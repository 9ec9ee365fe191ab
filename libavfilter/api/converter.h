/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Changes a frame's size, format, matrix or range. It runs the scale filter in a graph of its own,
 * and so gives what that filter gives in every release of FFmpeg.
 */
#ifndef AVFILTER_FOVEA_API_CONVERTER_H
#define AVFILTER_FOVEA_API_CONVERTER_H

#include "libavfilter/avfilter.h"

/* It has no padding, so memcmp() compares two. */
typedef struct FrameFormat {
    int width, height;
    enum AVPixelFormat format;
    enum AVColorSpace matrix;
    enum AVColorRange range;
} FrameFormat;

typedef struct Converter {
    AVFilterGraph *graph;
    FrameFormat from, to;
    AVFrame *input, *output; /* the latest: a frame that is held is converted once */
} Converter;

/* The methods, joined by commas. */
#define CONVERTER_METHODS "bicubic,bilinear,lanczos,spline,area,neighbor,gauss,sinc"

/*
 * Takes the frame to have the form `from`, whatever its tags. The result is in `output`. Returns 0
 * or an error.
 */
int avfilter_fovea_convert(Converter *converter, const AVFrame *frame, const FrameFormat *from,
                           const FrameFormat *to, const char *method, int threads);

void avfilter_fovea_converter_uninit(Converter *converter);

#endif
