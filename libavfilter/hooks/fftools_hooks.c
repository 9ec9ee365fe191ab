/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The hooks that ffmpeg calls when it opens an encoder or reconfigures a filter graph. */
#include <string.h>

#include "libavfilter/filters.h"
#include "libavutil/hwcontext.h"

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

/* Filters that process hardware frames are set up for one pool, except for Fovea's. */
static int depends_on_pool(const AVFilterContext *ctx)
{
    if (ff_fovea_is_own_filter(ctx) || ctx->filter->flags & AVFILTER_FLAG_METADATA_ONLY ||
        !ctx->nb_outputs)
        return 0;
    for (unsigned i = 0; i < ctx->nb_inputs; i++)
        if (ff_filter_link(ctx->inputs[i])->hw_frames_ctx)
            return 1;
    return 0;
}

static const AVFilterContext *find_filter(const AVFilterGraph *graph,
                                          int (*matches)(const AVFilterContext *ctx))
{
    for (unsigned i = 0; i < graph->nb_filters; i++)
        if (matches(graph->filters[i]))
            return graph->filters[i];
    return NULL;
}

int avfilter_fovea_takes_new_pool(const AVFilterGraph *graph, const AVBufferRef *old_pool,
                                  const AVBufferRef *new_pool)
{
    return graph && old_pool && new_pool &&
           ((const AVHWFramesContext *)old_pool->data)->device_ctx ==
               ((const AVHWFramesContext *)new_pool->data)->device_ctx &&
           find_filter(graph, ff_fovea_is_own_filter) && !find_filter(graph, depends_on_pool);
}

/* Packs the signs of a display matrix's linear part, which tell quarter turns and flips apart. */
static int orientation_of(const int32_t *matrix)
{
    static const int32_t upright[] = { 1, 0, 0, 0, 1 };
    const int32_t *m = matrix ? matrix : upright;

    return ((FFDIFFSIGN(m[0], 0) * 3 + FFDIFFSIGN(m[1], 0)) * 3 + FFDIFFSIGN(m[3], 0)) * 3 +
           FFDIFFSIGN(m[4], 0);
}

/* The rotating filters also assume the first frame's size, and read past a smaller frame. */
int avfilter_fovea_check_rotation(const AVFilterGraph *graph, const int32_t *matrix, int width,
                                  int height, const AVFrame *frame)
{
    const AVFrameSideData *side_data = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    const int orientation = orientation_of(side_data ? (const int32_t *)side_data->data : NULL);
    const int is_resized = frame->width != width || frame->height != height;

    if (!graph || (orientation == orientation_of(matrix) &&
                   !(is_resized && orientation != orientation_of(NULL))))
        return 0;
    const AVFilterContext *ctx = find_filter(graph, ff_fovea_is_own_filter);

    if (!ctx)
        return 0;
    av_log((void *)ctx, AV_LOG_ERROR,
           "With -reinit_filter 0, ffmpeg cannot rotate frames that differ in orientation or size. "
           "Put -noautorotate before the input too\n");
    for (unsigned i = 0; i < graph->nb_filters; i++)
        ff_fovea_abandon(graph->filters[i]);
    return AVERROR(EINVAL);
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
               find_filter(graph, depends_on_pool)
                   ? ", and pass its hardware frames to no filter that processes them"
                   : "");
        ret = AVERROR(EINVAL);
    }
    return ret;
}
