/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <stdio.h>
#include <string.h>

#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"
#include "libavutil/pixdesc.h"

#include "../api/converter.h"

/* Without the two flags libswscale's vector code rounds otherwise than its C. */
static int build_graph(Converter *c, const char *method, int threads)
{
    const FrameFormat *from = &c->from, *to = &c->to;
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    char text[512];

    snprintf(text, sizeof(text),
             "buffer@in=video_size=%dx%d:pix_fmt=%d:colorspace=%d:range=%d:time_base=1,"
             "scale=%d:%d:flags=%s+accurate_rnd+bitexact:interl=-1,"
             "format=pix_fmts=%s:color_spaces=%s:color_ranges=%s,buffersink@out",
             from->width, from->height, from->format, from->matrix, from->range, to->width,
             to->height, method, av_get_pix_fmt_name(to->format), av_color_space_name(to->matrix),
             av_color_range_name(to->range));
    c->graph = avfilter_graph_alloc();
    c->input = av_frame_alloc();
    c->output = av_frame_alloc();
    if (!c->graph || !c->input || !c->output)
        return AVERROR(ENOMEM);
    c->graph->nb_threads = threads;
    const int ret = avfilter_graph_parse2(c->graph, text, &inputs, &outputs);
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    return ret < 0 ? ret : avfilter_graph_config(c->graph, NULL);
}

/* `input` keeps its pixels, so no other frame can have them. */
static int run_graph(Converter *c, const AVFrame *frame)
{
    if (c->output->data[0] && !memcmp(c->input->data, frame->data, sizeof(frame->data)))
        return 0;
    av_frame_unref(c->output);
    av_frame_unref(c->input);
    int ret = av_frame_ref(c->input, frame);
    c->input->colorspace = c->from.matrix;
    c->input->color_range = c->from.range;
    c->input->pts = 0;
    if (ret >= 0)
        ret = av_buffersrc_add_frame_flags(
            avfilter_graph_get_filter(c->graph, "buffer@in"), c->input,
            AV_BUFFERSRC_FLAG_KEEP_REF | AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);
    return ret < 0 ? ret
                   : av_buffersink_get_frame(avfilter_graph_get_filter(c->graph, "buffersink@out"),
                                             c->output);
}

int avfilter_fovea_convert(Converter *c, const AVFrame *frame, const FrameFormat *from,
                           const FrameFormat *to, const char *method, int threads)
{
    const int is_new = !c->graph || memcmp(&c->from, from, sizeof(*from)) != 0 ||
                       memcmp(&c->to, to, sizeof(*to)) != 0;
    int ret = 0;

    if (is_new) {
        avfilter_fovea_converter_uninit(c);
        c->from = *from;
        c->to = *to;
        ret = build_graph(c, method, threads);
    }
    if (ret >= 0)
        ret = run_graph(c, frame);
    if (ret < 0)
        avfilter_fovea_converter_uninit(c);
    return FFMIN(ret, 0);
}

void avfilter_fovea_converter_uninit(Converter *c)
{
    av_frame_free(&c->input);
    av_frame_free(&c->output);
    avfilter_graph_free(&c->graph);
}
