#include "config_components.h"

#include <stdatomic.h>
#include <string.h>

#include "host.h"

static atomic_int attached, failed;

void avfilter_fovea_attach(void)
{
    attached = 1;
}

int avfilter_fovea_exit_status(int status)
{
    return status ? status : failed;
}

int ff_fovea_fail_at_exit(int error)
{
    failed = 1;
    return attached ? 0 : error;
}

int avfilter_fovea_refuse_rebuild(AVFilterGraph *graph)
{
    int ret = 0;

    for (unsigned i = 0; CONFIG_QUALITY_FILTER && graph && i < graph->nb_filters; i++) {
        if (strcmp(graph->filters[i]->filter->name, "quality") != 0)
            continue;
        av_log(
            graph->filters[i], AV_LOG_ERROR,
            "An input of this graph changed its size, format or tags, and ffmpeg would start the "
            "scoring afresh. Put -reinit_filter 0 before a video input, with a scale filter if its "
            "size changes. Filter audio in a graph of its own, with -af\n");
        ff_quality_abandon(graph->filters[i]);
        ret = AVERROR(EINVAL);
    }
    return ret;
}
