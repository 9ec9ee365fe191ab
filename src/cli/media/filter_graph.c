/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/media/filter_graph.h"

static int set_movie_file(AVDictionary **options, const char *file)
{
    const int ret = av_dict_set(options, "format_opts", "pattern_type=none", 0);

    if (ret < 0)
        return ret;
    return av_dict_set(options, "filename", file, 0);
}

int filter_graph_build(AVFilterGraph *graph, const char *description, const char *file)
{
    AVFilterGraphSegment *segment = NULL;
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    int ret = avfilter_graph_segment_parse(graph, description, 0, &segment);

    if (ret < 0)
        goto end;
    if (file && (ret = set_movie_file(&segment->chains[0]->filters[0]->opts, file)) < 0)
        goto end;
    if ((ret = avfilter_graph_segment_apply(segment, 0, &inputs, &outputs)) < 0)
        goto end;
    ret = avfilter_graph_config(graph, NULL);
end:
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    avfilter_graph_segment_free(&segment);
    return ret;
}
