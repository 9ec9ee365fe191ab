/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/filter_chain.h"

#include <errno.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>

int filter_init_source(AVFilterContext *source, const AVFrame *first, AVRational time_base,
                       AVRational rate)
{
    AVBufferSrcParameters *p = av_buffersrc_parameters_alloc();

    if (!p)
        return AVERROR(ENOMEM);
    p->format = first->format;
    p->width = first->width;
    p->height = first->height;
    p->sample_aspect_ratio = first->sample_aspect_ratio;
    p->color_space = first->colorspace;
    p->color_range = first->color_range;
    p->hw_frames_ctx = first->hw_frames_ctx;
    p->time_base = time_base;
    p->frame_rate = rate;
    const int ret = av_buffersrc_parameters_set(source, p);

    av_free(p);
    return ret < 0 ? ret : avfilter_init_str(source, NULL);
}

int filter_add_source(AVFilterContext **source, AVFilterGraph *graph, const AVFrame *first,
                      AVRational rate)
{
    *source = avfilter_graph_alloc_filter(graph, avfilter_get_by_name("buffer"), "in");
    return *source ? filter_init_source(*source, first, av_inv_q(rate), rate) : AVERROR(ENOMEM);
}

int filter_chain_open(FilterChain *chain, const char *filters, const AVFrame *first, int threads)
{
    AVFilterInOut *input = NULL, *output = NULL;
    int ret = 0;

    if (!(chain->graph = avfilter_graph_alloc()) || !(chain->output = av_frame_alloc()))
        return AVERROR(ENOMEM);
    chain->graph->nb_threads = threads;
    if ((ret = filter_add_source(&chain->source, chain->graph, first, (AVRational){ 1, 1 })) >= 0 &&
        (ret = avfilter_graph_create_filter(&chain->sink, avfilter_get_by_name("buffersink"), "out",
                                            NULL, NULL, chain->graph)) >= 0 &&
        (ret = avfilter_graph_parse2(chain->graph, filters, &input, &output)) >= 0 &&
        (ret = avfilter_link(chain->source, 0, input->filter_ctx, 0)) >= 0 &&
        (ret = avfilter_link(output->filter_ctx, 0, chain->sink, 0)) >= 0)
        ret = avfilter_graph_config(chain->graph, NULL);
    avfilter_inout_free(&input);
    avfilter_inout_free(&output);
    return ret;
}

int filter_chain_apply(FilterChain *chain, const AVFrame *frame)
{
    const int ret = av_buffersrc_add_frame_flags(chain->source, (AVFrame *)frame,
                                                 AV_BUFFERSRC_FLAG_KEEP_REF |
                                                     AV_BUFFERSRC_FLAG_NO_CHECK_FORMAT);

    av_frame_unref(chain->output);
    return ret < 0 ? ret : av_buffersink_get_frame(chain->sink, chain->output);
}

void filter_chain_close(FilterChain *chain)
{
    avfilter_graph_free(&chain->graph);
    av_frame_free(&chain->output);
}
