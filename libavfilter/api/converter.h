/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Converts a frame's size, pixel format, matrix or range. It runs the scale filter in a private
 * graph, so the result matches that filter's in every release of FFmpeg.
 */
#ifndef AVFILTER_FOVEA_API_CONVERTER_H
#define AVFILTER_FOVEA_API_CONVERTER_H

#include "libavfilter/avfilter.h"

/* The struct has no padding, so it can be compared with memcmp(). */
typedef struct FrameFormat {
    int width, height;
    enum AVPixelFormat format;
    enum AVColorSpace matrix;
    enum AVColorRange range;
} FrameFormat;

typedef struct Converter {
    AVFilterGraph *graph;
    FrameFormat from, to;
    AVFrame *input, *output; /* the latest frame, so that a held frame is converted once */
} Converter;

/* The valid scaling methods. */
#define CONVERTER_METHODS "bicubic,bilinear,lanczos,spline,area,neighbor,gauss,sinc"

/*
 * Converts a frame, treating it as `from` whatever its tags say. The result is in `output` until
 * the next call. A Converter starts zeroed. Returns 0 or an AVERROR.
 */
int avfilter_fovea_convert(Converter *converter, const AVFrame *frame, const FrameFormat *from,
                           const FrameFormat *to, const char *method, int threads);

void avfilter_fovea_converter_uninit(Converter *converter);

#endif
