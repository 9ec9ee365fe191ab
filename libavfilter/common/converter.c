/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>
#include <string.h>

#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"

#include "../api/converter.h"
#include "av_utils.h"

/* libswscale refuses some matrices, such as ICtCp, even where it does not need them. */
static enum AVColorSpace graph_matrix(const Converter *c, enum AVColorSpace matrix)
{
    const int is_unused = c->from.matrix == c->to.matrix && avfilter_fovea_is_yuv(c->from.format) &&
                          avfilter_fovea_is_yuv(c->to.format);

    return is_unused ? AVCOL_SPC_BT709 : matrix;
}

/* Without accurate_rnd and bitexact, libswscale's SIMD code rounds differently from its C code. */
static int build_graph(Converter *c, const FrameFormat *from, const FrameFormat *to,
                       const char *method, int threads)
{
    char description[512];

    avfilter_fovea_converter_uninit(c);
    c->from = *from;
    c->to = *to;
    c->input = av_frame_alloc();
    c->output = av_frame_alloc();
    if (!c->input || !c->output)
        return AVERROR(ENOMEM);
    snprintf(description, sizeof(description),
             "buffer@in=video_size=%dx%d:pix_fmt=%d:colorspace=%d:range=%d:time_base=1,"
             "scale=%d:%d:flags=%s+accurate_rnd+bitexact:interl=-1,"
             "format=pix_fmts=%s:color_spaces=%s:color_ranges=%s,buffersink@out",
             from->width, from->height, from->format, graph_matrix(c, from->matrix), from->range,
             to->width, to->height, method, av_get_pix_fmt_name(to->format),
             av_color_space_name(graph_matrix(c, to->matrix)), av_color_range_name(to->range));
    return ff_fovea_graph_open(&c->graph, description, threads);
}

static int run_graph(Converter *c, const AVFrame *frame)
{
    /* `input` holds a reference to its buffers, so equal pointers mean the same frame. */
    if (c->output->data[0] && !memcmp(c->input->data, frame->data, sizeof(frame->data)))
        return 0;
    av_frame_unref(c->output);
    av_frame_unref(c->input);
    int ret = av_frame_ref(c->input, frame);

    if (ret < 0)
        return ret;
    c->input->colorspace = graph_matrix(c, c->from.matrix);
    c->input->color_range = c->from.range;
    c->input->pts = 0;
    ret = av_buffersrc_add_frame_flags(avfilter_graph_get_filter(c->graph, "buffer@in"), c->input,
                                       AV_BUFFERSRC_FLAG_KEEP_REF |
                                           AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);
    if (ret < 0)
        return ret;
    ret = av_buffersink_get_frame(avfilter_graph_get_filter(c->graph, "buffersink@out"), c->output);
    if (ret >= 0 && c->from.matrix == c->to.matrix && avfilter_fovea_is_yuv(c->to.format))
        c->output->colorspace = c->to.matrix;
    return ret;
}

int avfilter_fovea_convert(Converter *c, const AVFrame *frame, const FrameFormat *from,
                           const FrameFormat *to, const char *method, int threads)
{
    const int needs_graph = !c->graph || memcmp(&c->from, from, sizeof(*from)) != 0 ||
                            memcmp(&c->to, to, sizeof(*to)) != 0;
    int ret;

    if (needs_graph && (ret = build_graph(c, from, to, method, threads)) < 0)
        goto fail;
    if ((ret = run_graph(c, frame)) < 0)
        goto fail;
    return 0;

fail:
    avfilter_fovea_converter_uninit(c);
    return ret;
}

void avfilter_fovea_converter_uninit(Converter *c)
{
    av_frame_free(&c->input);
    av_frame_free(&c->output);
    avfilter_graph_free(&c->graph);
}
