#include "config_components.h"

#include <stdatomic.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"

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

#define KEEPS_SCORES (CONFIG_QUALITY_FILTER || CONFIG_LIBVMAF_COMPAT_FILTER)

static int keeps_scores(const AVFilter *filter)
{
    return !strcmp(filter->name, "quality") ||
           (CONFIG_LIBVMAF_COMPAT_FILTER && av_match_name(filter->name, "libvmaf,libvmaf_cuda"));
}

/* ffmpeg rebuilds for a new pool of those whatever its options. */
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

    for (unsigned i = 0; KEEPS_SCORES && graph && i < graph->nb_filters; i++) {
        if (!keeps_scores(graph->filters[i]->filter))
            continue;
        av_log(graph->filters[i], AV_LOG_ERROR,
               "An input of this graph changed its size, format or tags, and ffmpeg would start "
               "the scoring afresh. Put -reinit_filter 0 before a video input%s. Filter audio in a "
               "graph of its own, with -af\n",
               takes_hardware_frames(graph) ? ", and have it give software frames: leave out "
                                              "-hwaccel_output_format, and set the option backend"
                                            : "");
        ff_fovea_scoring_abandon(graph->filters[i]);
        ret = AVERROR(EINVAL);
    }
    return ret;
}
