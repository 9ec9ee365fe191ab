#include "config_components.h"

#include <stdatomic.h>
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/avstring.h"

#include "fftools_hooks.h"

static atomic_int attached, failed, interrupted;

void avfilter_fovea_interrupt(void)
{
    interrupted = 1;
}

int ff_fovea_is_interrupted(void)
{
    return interrupted;
}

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

/* Matroska's muxer would mark a map as two packed views. */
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

/* Returns whether the filter had a result that a new one could not go on with. */
static int abandon(AVFilterContext *ctx)
{
    const char *name = ctx->filter->name;

    if ((CONFIG_QUALITY_FILTER && !strcmp(name, "quality")) ||
        (CONFIG_LIBVMAF_COMPAT_FILTER && av_match_name(name, "libvmaf,libvmaf_cuda"))) {
        ff_fovea_scoring_abandon(ctx);
        return 1;
    }
    return (CONFIG_STEREODEPTH_FILTER || CONFIG_MVDEPTH_FILTER || CONFIG_LIDARCALIB_FILTER) &&
           av_match_name(name, "stereodepth,mvdepth,lidarcalib") &&
           ff_fovea_depth_abandon(ctx, strcmp(name, "stereodepth") != 0);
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

    for (unsigned i = 0; graph && i < graph->nb_filters; i++) {
        if (!abandon(graph->filters[i]))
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
