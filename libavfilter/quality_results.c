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

const char *ff_fovea_rendition_note(const AVFilterContext *ctx, int rendition, int *cursor,
                                    FoveaReportNote *kind)
{
    const Notes *notes = &((const QualityContext *)ctx->priv)->scoring.notes;

    while (*cursor < notes->count) {
        const Note *note = &notes->list[(*cursor)++];

        *kind = note->kind;
        if (note->rendition == rendition || note->rendition < 0)
            return note->text;
    }
    return NULL;
}
