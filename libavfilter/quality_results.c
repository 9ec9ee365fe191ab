#include "quality_results.h"

#include "quality.h"

RenditionResult ff_fovea_rendition_result(const AVFilterContext *ctx, int rendition)
{
    const QualityContext *s = ctx->priv;
    const Rendition *own = &s->scoring.renditions[rendition];

    if (!own->engine)
        return (RenditionResult){ .quality = NULL };
    const Common *common = &s->groups[own->engine - s->scoring.engines].common;
    const Lane *lane = &s->pairing.lanes[rendition];

    return (RenditionResult){
        own->engine->quality,       own->index,         common->is_gray, common->log2_chroma_width,
        common->log2_chroma_height, lane_missing(lane), lane->extra
    };
}

const FoveaDiagnostics *ff_fovea_result_diagnostics(const AVFilterContext *ctx)
{
    return ((const QualityContext *)ctx->priv)->scoring.notes.list;
}
