/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "../api/quality_results.h"

#include "quality.h"

void avfilter_fovea_set_hints(AVFilterContext *ctx, int rendition, const PairingHints *hints)
{
    ((QualityContext *)ctx->priv)->pairing.hints[rendition] = *hints;
}

const FoveaPairingStats *avfilter_fovea_pairing_stats(const AVFilterContext *ctx, int rendition)
{
    const Pairing *p = &((const QualityContext *)ctx->priv)->pairing;

    return rendition < p->nb_inputs ? p->inputs[rendition].stats : NULL;
}

const FoveaRegistration *avfilter_fovea_registration(const AVFilterContext *ctx, int rendition)
{
    const Pairing *p = &((const QualityContext *)ctx->priv)->pairing;

    return rendition < p->nb_inputs ? p->inputs[rendition].registration : NULL;
}

RenditionResult avfilter_fovea_rendition_result(const AVFilterContext *ctx, int rendition)
{
    const Rendition *r = &((const QualityContext *)ctx->priv)->renditions[rendition];

    if (!r->engine)
        return (RenditionResult){ .quality = NULL };
    return (RenditionResult){
        .quality = r->engine->quality,
        .index = r->slot,
        .is_gray = r->engine->format.is_gray,
        .log2_chroma_width = r->engine->format.log2_chroma_width,
        .log2_chroma_height = r->engine->format.log2_chroma_height,
        .transfer = r->engine->format.transfer,
        .frame_rate = av_q2d(r->engine->format.frame_rate),
        .missing = r->input->stats->missing,
        .extra = r->input->stats->extra,
        .is_deinterlaced = r->input->fields.deinterlacer != FOVEA_DEINTERLACER_NONE,
    };
}

const FoveaDiagnostics *avfilter_fovea_result_diagnostics(const AVFilterContext *ctx)
{
    return ((const QualityContext *)ctx->priv)->base.diag.list;
}
