/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The hooks that ffmpeg calls when it opens an encoder or reconfigures a filter graph. */
#include <string.h>

#include "libavfilter/filters.h"

#include "../api/programs.h"
#include "../common/life_cycle.h"

/* With the input's stereo_mode tag, the Matroska muxer would mark a depth map as two views. */
void avfilter_fovea_drop_stale_tags(AVDictionary **tags, const AVDictionary *input_tags,
                                    const AVFrame *frame)
{
    const AVDictionaryEntry *own = av_dict_get(*tags, "stereo_mode", NULL, 0);
    const AVDictionaryEntry *inherited = av_dict_get(input_tags, "stereo_mode", NULL, 0);

    if (own && inherited && !strcmp(own->value, inherited->value) &&
        av_dict_get(frame->metadata, "lavfi.stereodepth.valid", NULL, 0) &&
        !av_frame_get_side_data(frame, AV_FRAME_DATA_STEREO3D))
        av_dict_set(tags, "stereo_mode", NULL, 0);
}

/* ffmpeg reconfigures a graph for a new pool of hardware frames even with -reinit_filter 0. */
static int takes_hardware_frames(const AVFilterGraph *graph)
{
    for (unsigned i = 0; i < graph->nb_filters; i++) {
        const AVFilterContext *source = graph->filters[i];

        if (!source->nb_inputs && source->nb_outputs &&
            ff_filter_link(source->outputs[0])->hw_frames_ctx)
            return 1;
    }
    return 0;
}

int avfilter_fovea_refuse_rebuild(AVFilterGraph *graph)
{
    int ret = 0;

    for (unsigned i = 0; graph && i < graph->nb_filters; i++) {
        if (!ff_fovea_abandon(graph->filters[i]))
            continue;
        av_log(graph->filters[i], AV_LOG_ERROR,
               "An input of this graph changed its size, format or tags, and ffmpeg would start "
               "the filter afresh. Put -reinit_filter 0 before a video input%s. Filter audio in a "
               "graph of its own, with -af\n",
               takes_hardware_frames(graph) ? ", and have it give software frames: leave out "
                                              "-hwaccel_output_format, and set the option backend"
                                            : "");
        ret = AVERROR(EINVAL);
    }
    return ret;
}
