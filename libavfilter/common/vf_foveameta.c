/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * @file
 * Converts the SEI messages of Fovea's filters back to frame metadata after decoding.
 */
#include "libavfilter/filters.h"
#include "libavfilter/video.h"

#include "av_utils.h"
#include "sei.h"

typedef struct FoveaMetaContext {
    int warned_version, warned_invalid;
} FoveaMetaContext;

static void warn_once(AVFilterContext *ctx, int *warned, const char *problem)
{
    if (!*warned)
        av_log(ctx, AV_LOG_WARNING, "Ignoring Fovea SEI that %s\n", problem);
    *warned = 1;
}

static int filter_frame(AVFilterLink *inlink, AVFrame *frame)
{
    AVFilterContext *ctx = inlink->dst;
    FoveaMetaContext *s = ctx->priv;

    for (int i = 0; i < frame->nb_side_data; i++) {
        const int ret = ff_fovea_sei_to_metadata(frame, frame->side_data[i]);

        if (ret == AVERROR_PATCHWELCOME) {
            warn_once(ctx, &s->warned_version, "a later release wrote");
        } else if (ret == AVERROR_INVALIDDATA) {
            warn_once(ctx, &s->warned_invalid, "is damaged");
        } else if (ret < 0) {
            av_frame_free(&frame);
            return ret;
        }
    }
    return ff_filter_frame(ctx->outputs[0], frame);
}

static const AVFilterPad foveameta_inputs[] = {
    { .name = "default", .type = AVMEDIA_TYPE_VIDEO, .filter_frame = filter_frame },
};

const FOVEA_FILTER ff_vf_foveameta = {
    FOVEA_PUBLIC(name) = "foveameta",
    FOVEA_PUBLIC(description) =
        NULL_IF_CONFIG_SMALL("Convert Fovea's SEI messages to frame metadata."),
    FOVEA_PUBLIC(flags) = AVFILTER_FLAG_METADATA_ONLY,
    .priv_size = sizeof(FoveaMetaContext),
    FILTER_INPUTS(foveameta_inputs),
    FILTER_OUTPUTS(ff_video_default_filterpad),
};
